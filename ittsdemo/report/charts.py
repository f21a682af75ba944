"""Plotly charts of a summary. Colours are Okabe and Ito's, and shapes or patterns repeat what they say."""

import html
from collections.abc import Callable
from typing import Any, Literal

import plotly.graph_objects as go

from ittsdemo.report.summary import Summary
from ittsdemo.steering.settings import SETTINGS

_COLOURS = ("#8c8c8c", "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00")
_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "cross", "x", "star")
_PATTERNS = ("", "/", ".", "\\", "x", "-", "+")
INK, GRID = "#7d8590", "rgba(128,128,128,0.25)"  # These are legible on both the light and the dark theme.
_MOST_ROWS = 30
Part = Literal["strata", "by_descriptor"]


def _style(setting: str, summary: Summary) -> int:
    others = [name for name in summary["settings"] if name not in SETTINGS]
    return (list(SETTINGS).index(setting) if setting in SETTINGS else 1 + others.index(setting)) % len(_COLOURS)


def marker(setting: str, summary: Summary) -> dict[str, Any]:
    at = _style(setting, summary)
    return {"color": _COLOURS[at], "symbol": _SYMBOLS[at], "size": 9}


def as_text(label: str, longest: int = 28) -> str:
    """Plotly reads a little HTML in every label."""
    return html.escape(
        label if len(label) <= longest else f"{label[: longest // 2]}…{label[1 - longest // 2 :]}", quote=False
    )


def figure(title: str, x_title: str, y_title: str = "", height: int = 380) -> go.Figure:
    axis = {"gridcolor": GRID, "zerolinecolor": GRID, "automargin": True}
    layout = {
        "template": "none",
        "title": {
            "text": title,
            "x": 0,
            "xanchor": "left",
            "y": 1,
            "yanchor": "top",
            "pad": {"t": 8},
            "font": {"size": 15},
        },
        "height": height,
        "font": {"color": INK, "family": "system-ui, sans-serif"},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "margin": {"l": 10, "r": 20, "t": 80, "b": 40},
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        "showlegend": True,
        "xaxis": axis | {"title": {"text": x_title}},
        "yaxis": axis | {"title": {"text": y_title}},
    }
    return go.Figure(layout=layout)


def _groups(summary: Summary, part: Part) -> dict[str, Any]:
    return {setting: figures[part] for setting, figures in summary["settings"].items()}


def _rows(summary: Summary, part: Part) -> tuple[list[str], str]:
    """The names to draw, and what the title must add when there are too many."""
    groups = _groups(summary, part).values()
    names = list(dict.fromkeys(name for group in groups for name in group))
    if len(names) <= _MOST_ROWS:
        return names, ""
    target = 100 * summary["target"]

    def sure_gap(name: str) -> float:
        found = [group[name] for group in groups if name in group and group[name]["n"]]
        return max((max(entry["low"] - target, target - entry["high"]) for entry in found), default=-100)

    return sorted(names, key=sure_gap, reverse=True)[:_MOST_ROWS], f" (worst {_MOST_ROWS} of {len(names):,})"


def _by_row(
    summary: Summary,
    part: Part,
    title: str,
    x_title: str,
    span: Callable[[Any], tuple[float, float, float]],
    bars: bool,
) -> go.Figure:
    names, clipped = _rows(summary, part)
    settings = _groups(summary, part)
    if part == "by_descriptor":
        first = next(iter(settings.values()))
        names.sort(key=lambda name: -(first.get(name, {}).get("female_pct") or 0))
    thickness = 0.8 / len(settings)
    chart = figure(title + clipped, x_title, height=150 + len(names) * (10 + len(settings) * (17 if bars else 8)))
    for at, (setting, group) in enumerate(settings.items()):
        rows = [(row, name, group[name]) for row, name in enumerate(names) if group.get(name, {}).get("n")]
        spans = [span(entry) for _, _, entry in rows]
        trace: dict[str, Any] = {
            "name": as_text(setting),
            "x": [value for value, _, _ in spans],
            "y": [row - 0.4 + thickness * (at + 0.5) for row, _, _ in rows],
            "error_x": {
                "array": [high - value for value, _, high in spans],
                "arrayminus": [value - low for value, low, _ in spans],
                "color": INK,
                "thickness": 1.2,
                "width": 2,
            },
            "hovertext": [
                f"{as_text(name, 80)}<br>{as_text(setting)}: {entry['female_pct']:.1f}% female "
                f"({entry['low']:.1f} to {entry['high']:.1f}), "
                f"n = {entry['n']:,} from {entry['recordings']:,} recordings"
                for _, name, entry in rows
            ],
            "hoverinfo": "text",
        }
        if bars:
            look = {
                "color": marker(setting, summary)["color"],
                "pattern": {"shape": _PATTERNS[_style(setting, summary)], "fillmode": "overlay"},
            }
            chart.add_bar(**trace, orientation="h", width=thickness * 0.9, marker=look)
            sizes = [f" n = {entry['n']:,}" for _, _, entry in rows]
            ends = [high for _, _, high in spans]
            label = {"mode": "text", "textposition": "middle right", "textfont": {"size": 10}, "cliponaxis": False}
            chart.add_scatter(x=ends, y=trace["y"], text=sizes, showlegend=False, hoverinfo="skip", **label)
        else:
            chart.add_scatter(**trace, mode="markers", marker=marker(setting, summary), cliponaxis=False)
    has_clips = {name for group in settings.values() for name, entry in group.items() if entry["n"]}
    # Rows are numbers with labels, or Plotly would take a stratum named "2020" for a quantity.
    ticks = [as_text(name) + ("" if name in has_clips else " (empty)") for name in names]
    lines = {"tickvals": [row + 0.5 for row in range(len(names) - 1)], "showgrid": True, "gridcolor": GRID}
    rows_axis = {"tickvals": list(range(len(names))), "ticktext": ticks, "range": [len(names) - 0.5, -0.5]}
    return chart.update_yaxes(
        **rows_axis, showgrid=False, zeroline=False, ticklabelstandoff=8, minor=lines
    ).update_layout(barmode="overlay")


def error_chart(summary: Summary) -> go.Figure:
    target = 100 * summary["target"]

    def span(entry: Any) -> tuple[float, float, float]:
        low, high = entry["low"] - target, entry["high"] - target
        return abs(entry["female_pct"] - target), max(0, low, -high), max(high, -low)

    chart = _by_row(
        summary, "strata", "Calibration error per stratum", f"pp from {target:g}% (dashed: tolerance)", span, True
    )
    widest = max([summary["tolerance"], *(end for trace in chart.data for end in trace.x)])
    chart.add_vline(summary["tolerance"], line={"dash": "dash", "color": INK, "width": 1})
    return chart.update_xaxes(range=[0, 1.3 * widest], ticklabelstandoff=2)


def _rate_chart(summary: Summary, part: Part, title: str) -> go.Figure:
    def span(entry: Any) -> tuple[float, float, float]:
        return entry["female_pct"], entry["low"], entry["high"]

    chart = _by_row(summary, part, title, "% judged female (band: tolerance)", span, False)
    target, tolerance = 100 * summary["target"], summary["tolerance"]
    chart.add_vrect(target - tolerance, target + tolerance, fillcolor=GRID, line_width=0, layer="below")
    chart.add_vline(target, line={"color": INK, "width": 1})
    return chart.update_xaxes(range=[0, 100])


def score_chart(summary: Summary) -> go.Figure:
    chart = figure("The judge's scores", "0 sounds male, 1 sounds female", "clips")
    for setting, figures in summary["settings"].items():
        if counts := figures["score_histogram"]:
            centres = [(at + 0.5) / len(counts) for at in range(len(counts))]
            chart.add_scatter(
                x=centres, y=counts, name=as_text(setting), mode="lines+markers", marker=marker(setting, summary)
            )
    return chart.update_xaxes(range=[0, 1])


def charts(summary: Summary) -> dict[str, go.Figure]:
    """Those that this summary has the data for."""
    settings = summary["settings"].values()
    if not any(figures["n"] for figures in settings):
        return {}
    drawn = {"errors": error_chart(summary), "rates": _rate_chart(summary, "strata", "Female rate against the target")}
    if any(figures["by_descriptor"] for figures in settings):
        drawn["descriptors"] = _rate_chart(summary, "by_descriptor", "Descriptors")
    if any(figures["score_histogram"] for figures in settings):
        drawn["scores"] = score_chart(summary)
    return drawn
