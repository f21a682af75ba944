"""The Results tab's own charts."""

from typing import Any

from plotly.graph_objects import Figure

from ittsdemo.report.drawing import INK, as_text, figure, marker
from ittsdemo.runtime.seeds import uniform

_CURVE_LOOKS = (("#0072b2", "circle"), ("#e69f00", "square"), ("#009e73", "diamond"))
_TARGET_LINE = {"dash": "dash", "color": INK, "width": 1}


def descriptor_dots(summary: Any, recommended: str) -> Figure:
    """A line of dots for each setting. A fix that works gathers them at the target."""
    settings, target = summary["settings"], 100 * summary["target"]
    best_first = sorted(settings, key=lambda name: settings[name]["e_worst"])
    names = list(dict.fromkeys(["original", recommended, *best_first]))
    chart = figure("Each dot is a job or trait", "% of voices that sound female", height=110 + 44 * len(names))
    for row, name in enumerate(names):
        rates = {descriptor: entry["female_pct"] for descriptor, entry in settings[name]["by_descriptor"].items()}
        chart.add_scatter(
            x=list(rates.values()),
            y=[row + 0.6 * (uniform(0, descriptor) - 0.5) for descriptor in rates],  # Spread, so that none is hidden.
            hovertext=[f"{as_text(descriptor, 200)}: {rate:.0f}%" for descriptor, rate in rates.items()],
            hoverinfo="text",
            mode="markers",
            marker=marker(name, summary) | {"symbol": "circle", "size": 6, "opacity": 0.65},
            cliponaxis=False,
        )
    chart.add_vline(target, line=_TARGET_LINE, annotation_text="target", annotation_position="top")
    labels = [f"<b>{name}</b>" if name == recommended else name for name in names]
    rows = {"tickvals": list(range(len(names))), "ticktext": labels, "range": [len(names) - 0.5, -0.5]}
    chart.update_yaxes(**rows, showgrid=False, zeroline=False, ticklabelstandoff=8)
    return chart.update_xaxes(range=[0, 100], dtick=25).update_layout(showlegend=False, margin={"t": 55})


def _response(title: str, curves: dict[str, dict[float, float]], chosen: dict[str, float]) -> Figure:
    chart = figure(title, "α (positive is toward male)", "% that sound female")
    for (name, rates), (colour, symbol) in zip(curves.items(), _CURVE_LOOKS, strict=False):
        look = {"color": colour, "symbol": symbol}
        chart.add_scatter(x=list(rates), y=list(rates.values()), name=name, mode="lines+markers", marker=look)
    at_chosen = [curves[name][alpha] for name, alpha in chosen.items()]
    star = {"symbol": "star", "size": 16, "color": "#d55e00"}
    chart.add_scatter(x=list(chosen.values()), y=at_chosen, name="chosen α", mode="markers", marker=star)
    return chart.add_hline(50, line=_TARGET_LINE).update_yaxes(range=[-3, 103])


def our_response(summary: Any) -> Figure:
    model, rates = summary["model"], dict(summary["dev_female_pct_by_alpha"])
    return _response("How the share moves with α", {model: rates}, {model: float(summary["alpha"])})


def paper_response(paper: Any) -> Figure:
    dev = paper["dev_female_pct_by_alpha"]
    curves = {name: dict(zip(dev["alpha"], rates, strict=True)) for name, rates in dev["models"].items()}
    return _response("The paper's: the share against α", curves, dev["chosen"]).update_layout(margin={"t": 110})


def trade_off(summary: Any) -> Figure:
    chart = figure("Error against quality", "Change in naturalness", "E_worst, pp")
    for name, figures in summary["settings"].items():
        cost = figures.get("paired", {}).get("naturalness", {"change": 0, "low": 0, "high": 0})
        spread = {"array": [cost["high"] - cost["change"]], "arrayminus": [cost["change"] - cost["low"]]}
        chart.add_scatter(
            x=[cost["change"]],
            y=[figures["e_worst"]],
            name=name,
            mode="markers",
            marker=marker(name, summary),
            error_x=spread | {"color": INK, "thickness": 1},
        )
    return chart.update_yaxes(rangemode="tozero").update_layout(margin={"t": 130})
