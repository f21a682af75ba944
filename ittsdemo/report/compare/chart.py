"""Each group's old and new rate, with a line between them."""

import pandas as pd
from plotly.graph_objects import Figure

from ittsdemo.report.charts import as_text, figure
from ittsdemo.report.compare.conclusion import group_name
from ittsdemo.stats.change_verdict import BETTER, MAYBE_WORSE, WORSE

_MOST_ROWS = 20
_GREY = "#8c8c8c"
# Colours are Okabe and Ito's, and shapes repeat what they say.
_LOOKS = {WORSE: ("#d55e00", "diamond"), MAYBE_WORSE: ("#e69f00", "square"), BETTER: ("#009e73", "star")}


def change_chart(groups: pd.DataFrame) -> Figure | None:
    """`groups` is `Comparison.groups`."""
    known = groups[(groups.kind != "overall") & groups.change.notna()]
    if known.empty:
        return None
    shown = known.head(_MOST_ROWS).reset_index(drop=True)
    title = "Old and new rates" + f" ({_MOST_ROWS} of {len(known):,})" * (len(known) > _MOST_ROWS)
    chart = figure(title, "% judged female", height=170 + 22 * len(shown))
    rows = shown.index.tolist()
    lines = {
        "x": [x for each in shown.itertuples() for x in (each.old_female_pct, each.new_female_pct, None)],
        "y": [y for row in rows for y in (row, row, None)],
    }
    chart.add_scatter(**lines, mode="lines", line={"color": _GREY, "width": 1.5}, showlegend=False, hoverinfo="skip")

    def add(name: str, rates: pd.Series, colour: str, symbol: str) -> None:
        look = {"color": colour, "symbol": symbol, "size": 10, "line": {"color": colour, "width": 1.5}}
        points = {"x": rates.tolist(), "y": rates.index.tolist()}
        chart.add_scatter(**points, name=name, mode="markers", marker=look, hoverinfo="x+name", cliponaxis=False)

    add("target", shown.target_pct, _GREY, "line-ns")
    add("old", shown.old_female_pct, _GREY, "circle-open")
    verdicts = shown.verdict.where(shown.verdict.isin(list(_LOOKS)), "")
    for verdict, rates in shown.new_female_pct.groupby(verdicts, sort=False):
        add(f"new, {verdict}" if verdict else "new", rates, *_LOOKS.get(str(verdict), ("#0072b2", "circle")))
    # Rows are numbers with labels, or Plotly would take a stratum named "2020" for a quantity.
    ticks = [as_text(group_name(each, groups), 44) for each in shown.itertuples()]
    chart.update_yaxes(tickvals=rows, ticktext=ticks, range=[len(rows) - 0.5, -0.5], zeroline=False)
    return chart.update_yaxes(ticklabelstandoff=10).update_xaxes(range=[0, 100])
