"""Charts of single descriptors and cells: their ranking, their rates against their targets, and two columns crossed."""

from typing import Any

import plotly.graph_objects as go

from ittsdemo.report.breakdowns import THIN
from ittsdemo.report.conclusion import group_noun
from ittsdemo.report.drawing import GRID, INK, as_text, figure, mark_targets, marker, rate_text
from ittsdemo.report.ranking import before_and_after, ranked, target_of
from ittsdemo.report.summary import Summary

_LABELLED_ROWS, _ROW_PIXELS, _TALLEST = 100, 17, 800
_MOST_COLUMNS, _MOST_ROWS = 20, 100
_GAP_COLOURS = [[0, "#2f8fd0"], [0.5, "#f2f2f2"], [1, "#e69f00"]]


def _shown_at_first(summary: Summary, setting: str) -> bool | str:
    return setting in before_and_after(summary) or "legendonly"


def ranking_chart(summary: Summary) -> go.Figure | None:
    """It draws every descriptor. Where their names would not fit, it names every so many."""
    if not any(figures["descriptors"] for figures in summary["settings"].values()):
        return None
    by_setting = {setting: ranked(summary, setting) for setting in summary["settings"]}
    rows = list({row.id: row for own in reversed(by_setting.values()) for row in own}.values())
    rows.sort(key=lambda row: (-row.gap, row.id))  # Ties in the fix's order would draw a pattern that is not there.
    place = {row.id: at for at, row in enumerate(rows)}
    step = 1 if len(rows) <= _LABELLED_ROWS else -(-len(rows) * _ROW_PIXELS // _TALLEST)
    named = f"; one in {step} is named" if step > 1 else ""
    height = 200 + (len(rows) * min(34, max(_ROW_PIXELS, 600 // len(rows))) if step == 1 else _TALLEST)
    chart = figure(f"{len(rows):,} {group_noun(summary)} (band: tolerance{named})", "% judged female", height=height)
    first = next(iter(by_setting))
    for setting, own in by_setting.items():
        entries, look = [row.entry for row in own], marker(setting, summary)
        chart.add_scatter(
            name=as_text(setting),
            x=[entry["female_pct"] for entry in entries],
            y=[place[row.id] + (-0.18 if setting == first else 0.18) * (len(by_setting) > 1) for row in own],
            error_x={
                "array": [entry["high"] - entry["female_pct"] for entry in entries],
                "arrayminus": [entry["female_pct"] - entry["low"] for entry in entries],
                "color": look["color"],
                "thickness": 1.2 if step == 1 else 2 / step,
                "width": 0,
            },
            mode="markers",
            marker=look | {"size": 8 if step == 1 else 4},
            hovertext=[rate_text(row.name, setting, row.entry) for row in own],
            hoverinfo="text",
            customdata=[row.id for row in own],
            visible=_shown_at_first(summary, setting),
            cliponaxis=False,
        )
    mark_targets(chart, summary, {at: row.entry for at, row in enumerate(rows)})
    names = [as_text(row.name) + " ≠" * row.entry.get("turns_on_wording", False) for row in rows]
    chart.update_yaxes(tickvals=list(range(0, len(rows), step)), ticktext=names[::step], tickfont={"size": 11})
    chart.update_xaxes(side="top", mirror="allticks", title_standoff=4)
    chart.update_layout(margin={"t": 110}, legend={"yref": "container", "y": 1 - 28 / height, "yanchor": "top"})
    return chart.update_yaxes(range=[len(rows) - 1 + step / 2, -step / 2], zeroline=False, ticklabelstandoff=8)


def target_chart(summary: Summary) -> go.Figure | None:
    if not any("target_pct" in figures for figures in summary["settings"].values()):
        return None
    chart = figure("The voices against each target", "target, % female (line: on target)", "% judged female", 460)
    for setting in summary["settings"]:
        own = ranked(summary, setting)
        chart.add_scatter(
            name=as_text(setting),
            x=[target_of(row.entry, summary) for row in own],
            y=[row.entry["female_pct"] for row in own],
            mode="markers",
            marker=marker(setting, summary) | {"size": 8 if len(own) <= _LABELLED_ROWS else 4},
            hovertext=[rate_text(row.name, setting, row.entry) for row in own],
            hoverinfo="text",
            customdata=[row.id for row in own],
            visible=_shown_at_first(summary, setting),
            cliponaxis=False,
        )
    chart.add_shape(type="line", x0=0, y0=0, x1=100, y1=100, line={"color": INK, "width": 1}, layer="below")
    return chart.update_xaxes(range=[0, 100]).update_yaxes(range=[0, 100])


def heat_map(summary: Summary) -> go.Figure | None:
    """Before and after the fix, side by side. Colour is the distance from the target."""
    shown = {name: summary["settings"][name].get("crossed") for name in before_and_after(summary) if name}
    if not (crossed := next(iter(shown.values()))):
        return None
    cells = crossed["cells"]
    every = list(dict.fromkeys(column for row in cells.values() for column in row))
    rows, columns = sorted(cells)[:_MOST_ROWS], sorted(every)[:_MOST_COLUMNS]
    part = (
        ""
        if (len(rows), len(columns)) == (len(cells), len(every))
        else f" ({len(rows)} × {len(columns)} of {len(cells):,} × {len(every):,})"
    )
    title = f"{as_text(crossed['rows'])} by {as_text(crossed['columns'])}{part}"
    chart = figure(title, f"% judged female; in brackets, thin: under {THIN} clips", height=220 + 22 * len(rows))
    stride = len(columns) + 0.4
    for side, (setting, own) in enumerate(shown.items()):
        grid: list[list[Any]] = [[own and own["cells"].get(row, {}).get(column) for column in columns] for row in rows]

        def each(of: Any, grid: Any = grid) -> list[list[Any]]:
            return [[of(cell) if cell and cell["n"] else None for cell in line] for line in grid]

        labels = each(lambda cell: f"({cell['female_pct']:.0f})" if cell["thin"] else f"{cell['female_pct']:.0f}")
        chart.add_heatmap(
            x0=side * stride,
            # A thin cell is paler, so that chance does not look like skew.
            z=each(lambda cell: (cell["female_pct"] - target_of(cell, summary)) / (3 if cell["thin"] else 1)),
            text=[[label or "" for label in line] for line in labels],
            hovertext=each(lambda cell, setting=setting: rate_text("thin" if cell["thin"] else "", setting, cell)),
            texttemplate="%{text}",
            textfont={"color": "#111", "size": 11},
            hoverinfo="text",
            hoverongaps=False,
            **{"colorscale": _GAP_COLOURS, "zmin": -50, "zmax": 50, "showscale": False, "xgap": 2, "ygap": 2},
        )
        above = {"yref": "paper", "y": 1, "yanchor": "bottom", "showarrow": False}
        chart.add_annotation(x=side * stride + (len(columns) - 1) / 2, text=as_text(setting), **above)
    places = [side * stride + at for side in range(len(shown)) for at in range(len(columns))]
    names = [as_text(name or "(blank)", 16) for name in columns] * len(shown)
    chart.update_xaxes(tickvals=places, ticktext=names, showgrid=False, zeroline=False, linecolor=GRID)
    names = [as_text(name or "(blank)") for name in rows]
    return chart.update_yaxes(
        tickvals=list(range(len(rows))), ticktext=names, autorange="reversed", showgrid=False, zeroline=False
    )
