"""The Results tab: which setting to use, the figures behind that, and the paper's apart from them."""

import json
from typing import Any

import gradio as gr
from plotly.graph_objects import Figure

from ittsdemo.calibrate.resolve import SHIPPED
from ittsdemo.report.markup import render
from ittsdemo.runtime.paths import PRECOMPUTED
from ittsdemo.steering.calibration import Calibration
from ittsdemo.steering.settings import SETTINGS, default_setting
from ittsdemo.ui.playback import markup
from ittsdemo.ui.results.charts import descriptor_dots, our_response, paper_response, trade_off


def _read(name: str) -> Any:
    return json.loads((PRECOMPUTED / "results" / f"{name}.json").read_text(encoding="utf-8"))


def _plot(chart: Figure, **options: Any) -> None:
    """A finger on a chart scrolls the page, and does not zoom."""
    gr.Plot(chart.update_layout(dragmode=False), show_label=False, **options)


def _side_by_side(*charts: Figure) -> None:
    with gr.Row():
        for chart in charts:
            _plot(chart, min_width=280)


def results_tab() -> None:
    summary, paper = _read("kokoro-prompted"), _read("paper")
    recommended = default_setting(Calibration.load(SHIPPED / f"{summary['model']}.json"))
    ours = {"summary": summary, "recommended": recommended, "settings": SETTINGS}
    with gr.Row():
        with gr.Column(min_width=280):
            markup(render("results.html", **ours), "advice")
        with gr.Column(min_width=280):
            _plot(descriptor_dots(summary, recommended), elem_id="advice-chart")
    markup(render("results-overview.html", **ours), "our-results")
    _side_by_side(our_response(summary), trade_off(summary))
    markup(render("test-beds.html", runs=_read("test-beds")["runs"], settings=SETTINGS), "test-beds")
    markup(render("results-detail.html", **ours), "our-detail")
    with gr.Column(elem_id="paper"):
        markup(render("paper.html", paper=paper), "paper-results")
        _side_by_side(paper_response(paper))
