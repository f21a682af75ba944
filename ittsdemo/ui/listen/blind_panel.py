"""The blind test, below the player."""

import io
import json
from collections.abc import Iterator
from typing import Any

import gradio as gr

from ittsdemo.listen.blind import Vote
from ittsdemo.report.markup import render
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.spreadsheet import write_csv
from ittsdemo.ui.hosting.config import PageConfig
from ittsdemo.ui.hosting.kept_fields import AT_ONCE
from ittsdemo.ui.hosting.visitors import Visitor, visitor_of
from ittsdemo.ui.listen.actions import ListenRequest, blind_test_of, changing_blind_test
from ittsdemo.ui.listen.form import Form
from ittsdemo.ui.listen.presses import in_browser, on_press, with_a_model
from ittsdemo.ui.playback import data_url, markup, playable, web_asset
from ittsdemo.ui.streaming import Channel, Updates, notice, streamed, with_form


class BlindPanel:
    """page.css hides the player for as long as a trial is shown."""

    def __init__(self, config: PageConfig) -> None:
        self._config = config
        markup(web_asset("blind-about.html"), "blind-about")
        self._trial = markup("", "trial", "blind.js")
        with gr.Row(elem_classes="buttons"):
            self._next = gr.Button("New trial", size="md", min_width=90)
            self._end = gr.Button("End the test", size="md", min_width=90, elem_id="end-trial")
            self._export = gr.Button("Export votes", size="md", min_width=90)
        self._status = markup("", "blind-status")
        self.tally = markup("", "tally")

    def wire(self, form: list[Any], ending: list[Any]) -> None:
        """`ending` are the other triggers that bring the player back."""
        trial, status = self._trial, self._status
        in_browser(self._next.click, "() => void dispatchEvent(new CustomEvent('itts:hush'))")
        dealing = with_a_model(with_form(Form, self._deal), "page_trial")
        on_press([self._next.click], status, [trial], inputs=form, **dealing)
        on_press([trial.select], status, [self.tally], fn=self._vote, **AT_ONCE)
        exported = on_press([self._export.click], status, [self.tally], fn=self._files, **AT_ONCE)
        exported.success(None, status, js=web_asset("save.js"))
        in_browser([self._end.click, *ending], "() => ['', '']", None, [trial, status])
        self._end.click(self._cancel, **AT_ONCE)

    @staticmethod
    def _cancel(request: gr.Request) -> None:
        visitor_of(request).stop("trial")

    @staticmethod
    def tally_view(visitor: Visitor) -> str:
        return render("blind-tally.html", tally=blind_test_of(visitor).tally())

    def _deal(self, form: Form, request: gr.Request) -> Iterator[Updates]:
        visitor = visitor_of(request)

        def work(channel: Channel) -> None:
            trial, caveat = ListenRequest(form, self._config, visitor, channel.progress).blind_trial()
            sounds = [playable(side.audio)["src"] for side in trial.sides]
            channel.send({self._trial: render("blind.html", id=trial.id, sounds=sounds, caveat=caveat)})

        yield from streamed(work, visitor.begin("trial"), self._status)

    def _vote(self, event: gr.EventData, request: gr.Request) -> Updates:
        visitor = visitor_of(request)
        try:
            with changing_blind_test(visitor) as blind_test:
                answer = render("blind-vote.html", vote=blind_test.cast(str(event.trial), event.side))
        except InputError as error:
            answer = notice(str(error), "error")
        return {self._status: answer, self.tally: self.tally_view(visitor)}

    def _files(self, request: gr.Request) -> Updates:
        """The files are made at each press, so they hold every vote of every tab."""
        visitor, table = visitor_of(request), io.StringIO()
        blind_test = blind_test_of(visitor)
        if not blind_test.votes:
            return {self._status: notice("There are no votes yet. Press New trial.")}
        write_csv(table, [Vote._fields, *blind_test.votes])
        votes = data_url("text/csv", table.getvalue().encode())
        tally = data_url("application/json", json.dumps(blind_test.tally(), indent=1).encode())
        saved = render("blind-export.html", count=len(blind_test.votes), votes=votes, tally=tally)
        return {self._status: saved, self.tally: self.tally_view(visitor)}
