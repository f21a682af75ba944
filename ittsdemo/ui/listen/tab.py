"""The Listen tab."""

from collections.abc import Callable, Iterator
from typing import Any

import gradio as gr
from pydantic import TypeAdapter

from ittsdemo.listen.row import only_when_asked
from ittsdemo.ui.hosting.config import PageConfig
from ittsdemo.ui.hosting.kept_fields import AT_ONCE, keep_fields
from ittsdemo.ui.hosting.visitors import Visitor, visitor_of
from ittsdemo.ui.listen.actions import ListenRequest
from ittsdemo.ui.listen.blind_panel import BlindPanel
from ittsdemo.ui.listen.controls import Controls
from ittsdemo.ui.listen.examples import EXAMPLES_MODEL, examples
from ittsdemo.ui.listen.form import Form
from ittsdemo.ui.listen.presses import answered, in_browser, on_press, with_a_model
from ittsdemo.ui.playback import markup, serials, web_asset
from ittsdemo.ui.streaming import Channel, Updates, notice, streamed, with_form

_SHOWN = "listening"  # The name under which a visitor keeps the form of what the player last showed.


class ListenTab:
    def __init__(self, config: PageConfig) -> None:
        self._config = config
        with gr.Row(elem_id="listen"):
            with gr.Column(scale=2, min_width=0, elem_classes="half"):
                self._controls = Controls(config)
            with gr.Column(scale=3, min_width=0, elem_classes="half"):
                with gr.Column(elem_id="heard", min_width=0):
                    self._player = markup(web_asset("player.html"), "player", "sound.js", "row.js", "player.js")
                    self._row_status = markup("", "row-status")
                with gr.Column(elem_id="blind", min_width=0):
                    self._blind = BlindPanel(config)
        # The state is kept apart from the player, because Gradio redraws a component whenever its value changes.
        self._feed = gr.HTML(None, html_template="", js_on_load=web_asset("feed.js"), elem_classes="feed")
        self.pickers = self._controls.pickers
        self._wire()

    def _wire(self) -> None:
        controls, feed, status = self._controls, self._feed, self._controls.status
        typed = (controls.description, controls.text, controls.alpha, controls.seed)
        pressed = [controls.speak.click, *(field.submit for field in typed)]
        chosen = [button.click for button in controls.examples]
        statuses = [status, controls.example_status, self._row_status]
        in_browser([*pressed, *chosen], "() => void dispatchEvent(new Event('itts:pressed'))")
        # Each of these cancels the others, whose progress would otherwise stay.
        in_browser([*pressed, *chosen, self._player.submit], "() => ['', '', '']", None, statuses)
        self._blind.wire(controls.fields, [*pressed, *chosen])
        speaking = with_a_model(with_form(Form, self._speak), "page_speak")
        on_press(pressed, status, [feed], inputs=controls.fields, **speaking)
        on_press([self._player.submit], self._row_status, [feed], **with_a_model(self._fill_row, "page_row"))
        for trigger, state in zip(chosen, examples(), strict=True):
            on_press([trigger], controls.example_status, [feed, *controls.fields], fn=self._example(state), **AT_ONCE)

        restored = keep_fields("listen-fields", dict(zip(Form._fields, controls.fields, strict=True)))
        pickers = [self.pickers.model, self.pickers.judge, self.pickers.calibration]
        restored.then(self.pickers.described, pickers[:2], pickers, **AT_ONCE)
        reopening = with_a_model(self._reopen, "page_reopen") | {"inputs": self.pickers.model}
        answered(restored.then, self._row_status, [feed, self._blind.tally], **reopening)

    def _playing(
        self, form: Form, visitor: Visitor, status: gr.HTML, autoplay: bool = False, row_asked_for: bool = False
    ) -> Iterator[Updates]:
        stop, request = visitor.begin("pair"), {"serial": next(serials), "autoplay": autoplay}

        def work(channel: Channel) -> None:
            def show(state: dict[str, Any]) -> None:
                with visitor.lock:  # A newer request may be about to keep its own.
                    if not stop.is_set():
                        visitor.keep(_SHOWN, state["form"])
                channel.send({self._feed: state | request, status: ""})

            ListenRequest(form, self._config, visitor, channel.progress).play(show, row_asked_for)

        return streamed(work, stop, status)

    def _speak(self, form: Form, request: gr.Request) -> Iterator[Updates]:
        visitor = visitor_of(request)
        visitor.stop("trial")
        yield from self._playing(form, visitor, self._controls.status, autoplay=True)

    def _fill_row(self, event: gr.EventData, request: gr.Request) -> Iterator[Updates]:
        """The row belongs to the pair that is shown, whatever the controls say by now."""
        form = TypeAdapter(Form).validate_python(event.form)
        yield from self._playing(form, visitor_of(request), self._row_status, row_asked_for=True)

    def _reopen(self, model: str, request: gr.Request) -> Iterator[Updates]:
        """Shows again what this browser last heard, where that costs nothing. A first visit gets an example."""
        visitor, status = visitor_of(request), self._row_status
        # The page opens on a stored row only where its controls would make that very row.
        last = visitor.kept(_SHOWN, examples()[0]["form"] if model == EXAMPLES_MODEL else None)
        shown = {self._blind.tally: self._blind.tally_view(visitor), status: ""}
        if stored := next((state for state in examples() if state["form"] == last), None):
            # Its serial number is the lowest, so it never replaces what an early press has brought.
            yield shown | {self._feed: stored | {"serial": 0, "autoplay": False}}
        elif last and last["model"] == model and not only_when_asked(self._config.card(model)):
            yield shown
            yield from self._playing(Form(**last), visitor, status)
        else:
            yield shown | {status: notice("Press Speak, or choose an example.")}

    def _example(self, state: dict[str, Any]) -> Callable[[gr.Request], Updates]:
        controls, form = self._controls, Form(**state["form"])

        def show(request: gr.Request) -> Updates:
            visitor = visitor_of(request)
            visitor.stop("pair", "trial")
            visitor.keep(_SHOWN, state["form"])
            shown: Updates = {self._feed: state | {"serial": next(serials), "autoplay": True}}
            shown |= {controls.description: form.description, controls.text: form.text, controls.seed: form.seed}
            if form.model in self._config.models:
                model, calibration = self.pickers.for_model(form.model, request)
                shown |= {self.pickers.model: model, self.pickers.calibration: calibration}
                shown |= {controls.setting: form.setting}
            return shown | dict.fromkeys((controls.alpha, controls.example_status), "")

        return show
