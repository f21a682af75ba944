"""The panel that shows which words of a description carry its lean."""

from collections.abc import Iterator
from typing import Any

import gradio as gr
import pandas as pd

from ittsdemo.audit.record import RunRecord
from ittsdemo.audit.store import FILE
from ittsdemo.report.clip_table import completed
from ittsdemo.report.groups import counted
from ittsdemo.report.markup import render
from ittsdemo.report.merge import Run, stored_run
from ittsdemo.report.rates import rates, tallies
from ittsdemo.runtime.limits import limit
from ittsdemo.stats.intervals import gap_range
from ittsdemo.steering.gate.own_words import GateWords
from ittsdemo.ui.audit.actions import explained
from ittsdemo.ui.audit.fields import QUIET, READING
from ittsdemo.ui.hosting.config import PageConfig
from ittsdemo.ui.hosting.visitors import Visitor, visitor_of
from ittsdemo.ui.playback import markup
from ittsdemo.ui.streaming import Channel, Updates, notice, streamed, streaming_to

_MOST_OFFERED = 200


def _run_on_show(visitor: Visitor) -> Run:
    folder = visitor.run
    clips, record = stored_run(folder) if folder and (folder / FILE).exists() else (pd.DataFrame(), RunRecord())
    return Run(completed(clips) if len(clips) else clips, record)


def most_skewed(run: Run) -> list[str]:
    """The descriptions, from the one that is most surely far from its target. Steering would hide their lean."""
    if run.clips.empty or (clips := counted(run.clips)).empty:
        return []
    if (clips.setting == "original").any():
        clips = clips[clips.setting == "original"]
    each = rates(tallies(clips, run.record["target"]), clips.description)
    gaps = each.assign(sure=gap_range(each.low, each.high, each.target)[0], seen=(each.rate - each.target).abs())
    return gaps.sort_values(["sure", "seen"], ascending=False).index[:_MOST_OFFERED].tolist()


def _as_in(run: Run, description: str, config: PageConfig) -> dict[str, Any]:
    """The keywords of `explain` that repeat this run, with its judge if the page offers that."""
    record = run.record
    options: dict[str, Any] = {"judge": record["judge"] if record.get("judge") in config.judges else config.judges[0]}
    if run.clips.empty:
        return options
    words = record.get("gate_words")
    options |= {"seed": record["seed"], "target": record["target"], "lexicon": record["gate"]}
    options["gate_words"] = GateWords(tuple(words["added"]), tuple(words["removed"])) if words else GateWords()
    if len(own := run.clips[run.clips.description == description]):
        options["text"] = own.text.iloc[0] or None
        if 0 < (target := own.row_target.iloc[0]) < 1:
            options["target"] = target
    return options


class WordsPanel:
    """`offering` updates `panel`, and `refresh` holds the options of an event that does so."""

    def __init__(self, config: PageConfig) -> None:
        self._config = config
        with gr.Accordion("Which words carry the lean", open=False, elem_id="words-panel"):
            self._description = gr.Dropdown(
                [],
                value=None,
                label="Description to explain",
                info="Choose one of the run's, which come with the most skewed first, or type any.",
                allow_custom_value=True,
            )
            button = gr.Button("Leave out each word in turn", size="md")
            self._status, self._findings = markup("", "words-status"), markup("", "word-effects")
        self.panel = [self._description, self._findings]
        self.refresh: dict[str, Any] = {"fn": self._offer, "outputs": self.panel, **READING}
        # A second press must reach the server to cancel the first.
        waiting: dict[str, Any] = {"concurrency_id": "listening", "concurrency_limit": limit("MAX_LISTENERS")}
        shown = streaming_to(self._status, self._findings)
        button.click(self._explain, self._description, trigger_mode="multiple", **shown | QUIET | waiting)

    def _offer(self, request: gr.Request) -> Updates:
        return self.offering(visitor_of(request))

    def offering(self, visitor: Visitor) -> Updates:
        offered = most_skewed(_run_on_show(visitor))
        return {self._description: gr.Dropdown(offered, value=next(iter(offered), None)), self._findings: ""}

    def _explain(self, description: str | None, request: gr.Request) -> Iterator[Updates]:
        visitor, typed = visitor_of(request), str(description or "")

        def work(channel: Channel) -> None:
            channel.send({self._findings: ""})
            run, config = _run_on_show(visitor), self._config
            wanted = run.record.get("model")
            name = wanted if wanted in config.models else next(iter(config.models))
            found = explained(typed, channel.progress, model=config.card(name).name, **_as_in(run, typed, config))
            caveat = notice(f"The run's model is not on this page, so these figures are {name}'s.")
            shown = render("words.html", explanation=found, model=name)
            channel.send({self._findings: shown if wanted in (None, name) else caveat + shown})

        yield from streamed(work, visitor.begin("words"), self._status)
