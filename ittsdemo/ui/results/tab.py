"""The Results tab: what was measured ahead, and the paper's figures beside it."""

import json
from typing import Any

import gradio as gr
from plotly.graph_objects import Figure

from ittsdemo.report.charts import charts
from ittsdemo.report.drawing import INK, figure, marker
from ittsdemo.report.markup import render
from ittsdemo.runtime.paths import PRECOMPUTED
from ittsdemo.steering.settings import SETTINGS
from ittsdemo.ui.playback import markup

_PAPER_COLOURS = ("#0072b2", "#e69f00", "#009e73")
_ALPHA_AXES = ("α (positive is toward male)", "% judged female")


def _read(name: str) -> Any:
    return json.loads((PRECOMPUTED / name).read_text(encoding="utf-8"))


def _only(summary: Any, *names: str) -> Any:
    return summary | {"settings": {name: summary["settings"][name] for name in names}}


def _response(
    title: str, curves: dict[str, tuple[list[float], list[float]]], chosen: list[tuple[float, float]]
) -> Figure:
    chart = figure(title, *_ALPHA_AXES)
    for (name, (alphas, rates)), colour, symbol in zip(
        curves.items(), _PAPER_COLOURS, ("circle", "square", "diamond"), strict=False
    ):
        chart.add_scatter(
            x=alphas, y=rates, name=name, mode="lines+markers", marker={"color": colour, "symbol": symbol}
        )
    star = {"symbol": "star", "size": 16, "color": "#d55e00"}
    chart.add_scatter(
        x=[alpha for alpha, _ in chosen], y=[rate for _, rate in chosen], name="chosen", mode="markers", marker=star
    )
    return chart.add_hline(50, line={"dash": "dash", "color": INK, "width": 1}).update_yaxes(range=[-3, 103])


def _our_response(summary: Any) -> Figure:
    alphas, rates = zip(*summary["dev_female_pct_by_alpha"], strict=True)
    chosen = float(summary["alpha"])
    return _response(
        "Ours: the response to α, on dev",
        {summary["model"]: (list(alphas), list(rates))},
        [(chosen, rates[alphas.index(chosen)])],
    )


def _paper_response(paper: Any) -> Figure:
    dev = paper["dev_female_pct_by_alpha"]
    curves = {name: (dev["alpha"], rates) for name, rates in dev["models"].items()}
    chosen = [(alpha, dev["models"][name][dev["alpha"].index(alpha)]) for name, alpha in dev["chosen"].items()]
    return _response("The paper's: the response to α, on dev", curves, chosen)


def _trade_off(summary: Any) -> Figure:
    chart = figure("Error against quality", f"Change in {summary['quality']['naturalness']}", "E_worst, pp")
    for name, figures in summary["settings"].items():
        cost = figures.get("paired", {}).get("naturalness", {"change": 0, "low": 0, "high": 0})
        spread = {
            "array": [cost["high"] - cost["change"]],
            "arrayminus": [cost["change"] - cost["low"]],
            "color": INK,
            "thickness": 1,
        }
        chart.add_scatter(
            x=[cost["change"]],
            y=[figures["e_worst"]],
            name=name,
            mode="markers",
            marker=marker(name, summary),
            error_x=spread,
        )
    return chart.update_yaxes(rangemode="tozero")


def results_tab() -> None:
    summary, paper = _read("results/kokoro-prompted.json"), _read("results/paper.json")
    ours = charts(_only(summary, "original", "global", "adaptive", "balanced"))

    def side_by_side(*drawn: Figure) -> None:
        with gr.Row():
            for chart in drawn:
                gr.Plot(chart, show_label=False, min_width=320)

    markup(render("results.html", summary=summary), "our-results")
    side_by_side(ours["rates"], _trade_off(summary))
    beds = _read("results/test-beds.json")["runs"]
    markup(render("test-beds.html", runs=beds, settings=SETTINGS), "test-beds")
    side_by_side(_our_response(summary), _paper_response(paper))
    markup(render("paper.html", paper=paper), "paper-results")
    markup(render("results-detail.html", summary=summary), "our-detail")
    side_by_side(ours["descriptors"])
