"""The charts of a summary."""

from collections.abc import Callable
from typing import Any

import plotly.graph_objects as go

from ittsdemo.report.descriptor_charts import heat_map, ranking_chart, target_chart
from ittsdemo.report.drawing import GRID, INK, as_text, bar_marker, figure, mark_targets, marker, rate_text
from ittsdemo.report.ranking import group_id, target_of
from ittsdemo.report.summary import Summary

_MOST_ROWS = 30


def _strata(summary: Summary) -> tuple[list[str], str]:
    """The names to draw, and what the title must add when there are too many."""
    groups = [figures["strata"] for figures in summary["settings"].values()]
    names = list(dict.fromkeys(name for group in groups for name in group))
    if len(names) <= _MOST_ROWS:
        return names, ""

    def sure_gap(name: str) -> float:
        found: list[Any] = [group[name] for group in groups if name in group and group[name]["n"]]
        gaps = (max(each["low"] - target_of(each, summary), target_of(each, summary) - each["high"]) for each in found)
        return max(gaps, default=-100)

    return sorted(names, key=sure_gap, reverse=True)[:_MOST_ROWS], f" (worst {_MOST_ROWS} of {len(names):,})"


def _by_stratum(
    summary: Summary, title: str, x_title: str, span: Callable[[Any], tuple[float, float, float]], bars: bool
) -> go.Figure:
    names, clipped = _strata(summary)
    settings: dict[str, Any] = {setting: figures["strata"] for setting, figures in summary["settings"].items()}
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
            "hovertext": [rate_text(name, setting, entry) for _, name, entry in rows],
            "customdata": [group_id(name) for _, name, _ in rows],
            "hoverinfo": "text",
        }
        if bars:
            chart.add_bar(**trace, orientation="h", width=thickness * 0.9, marker=bar_marker(setting, summary))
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
    def span(entry: Any) -> tuple[float, float, float]:
        rate, low, high = (entry[name] - target_of(entry, summary) for name in ("female_pct", "low", "high"))
        return abs(rate), max(0, low, -high), max(high, -low)

    chart = _by_stratum(summary, "Calibration error per stratum", "pp from the target (dashed: tolerance)", span, True)
    widest = max([summary["tolerance"], *(end for trace in chart.data for end in trace.x)])
    chart.add_vline(summary["tolerance"], line={"dash": "dash", "color": INK, "width": 1})
    return chart.update_xaxes(range=[0, 1.3 * widest], ticklabelstandoff=2)


def _rate_chart(summary: Summary) -> go.Figure:
    def span(entry: Any) -> tuple[float, float, float]:
        return entry["female_pct"], entry["low"], entry["high"]

    chart = _by_stratum(summary, "Female rate against the target", "% judged female (band: tolerance)", span, False)
    first = next(iter(summary["settings"].values()))["strata"]
    mark_targets(chart, summary, {row: first.get(name, {}) for row, name in enumerate(_strata(summary)[0])})
    return chart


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
    drawn = {
        "descriptors": ranking_chart(summary),
        "targets": target_chart(summary),
        "crossed": heat_map(summary),
        "errors": error_chart(summary),
        "rates": _rate_chart(summary),
        "scores": score_chart(summary) if any(figures["score_histogram"] for figures in settings) else None,
    }
    return {name: chart for name, chart in drawn.items() if chart}
