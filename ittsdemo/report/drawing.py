"""What all charts share. Colours are Okabe and Ito's, and shapes or patterns repeat what they say."""

import html
from collections.abc import Mapping
from typing import Any

import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from ittsdemo.report.summary import Summary
from ittsdemo.steering.settings import SETTINGS

_COLOURS = ("#8c8c8c", "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00")
_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "cross", "x", "star")
_PATTERNS = ("", "/", ".", "\\", "x", "-", "+")
INK, GRID = "#7d8590", "rgba(128,128,128,0.25)"  # These are legible on both the light and the dark theme.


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
            "pad": {"t": 8, "l": 8},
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


def embedded(charts: Mapping[str, go.Figure]) -> dict[str, Any]:
    """For the template of a page that opens offline: the markup of its `charts` by id, and `plotly`, their script."""
    options = {"displaylogo": False, "responsive": True}
    drawn = {
        name: chart.to_html(options, full_html=False, include_plotlyjs=False, div_id=name)
        for name, chart in charts.items()
    }
    return {"charts": drawn, "plotly": get_plotlyjs()}


def bar_marker(setting: str, summary: Summary) -> dict[str, Any]:
    at = _style(setting, summary)
    return {"color": _COLOURS[at], "pattern": {"shape": _PATTERNS[at], "fillmode": "overlay"}}


def rate_text(name: str, setting: str, entry: Any) -> str:
    """For a hover label."""
    verdict = f"<br>{entry['verdict']}" if "verdict" in entry else ""
    return (
        f"{as_text(name, 80)}<br>{as_text(setting)}: {entry['female_pct']:.1f}% female "
        f"({entry['low']:.1f} to {entry['high']:.1f})<br>"
        f"n = {entry['n']:,} from {entry['recordings']:,} recordings{verdict}"
    )


def mark_targets(chart: go.Figure, summary: Summary, rows: dict[int, Any]) -> None:
    """On a chart of rates with a row for each of these entries."""
    own = {row: entry["target_pct"] for row, entry in rows.items() if entry.get("target_pct") is not None}
    tolerance = summary["tolerance"]
    if own:
        band = {"type": "constant", "value": tolerance, "color": GRID, "thickness": 8, "width": 0}
        tick = {"symbol": "line-ns-open", "color": INK, "size": 12}
        chart.add_scatter(
            x=[*own.values()], y=[*own], name="target", mode="markers", marker=tick, error_x=band, hoverinfo="skip"
        )
    else:
        target = 100 * summary["target"]
        chart.add_vrect(target - tolerance, target + tolerance, fillcolor=GRID, line_width=0, layer="below")
        chart.add_vline(target, line={"color": INK, "width": 1})
    chart.update_xaxes(range=[-1, 101])
