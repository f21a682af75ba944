"""The Listen tab."""

import json
from collections.abc import Callable, Iterator
from typing import Any

import gradio as gr

from ittsdemo.api.choosing import resolved
from ittsdemo.listen.blind import Vote
from ittsdemo.models.protocol import ModelCard
from ittsdemo.report.markup import render
from ittsdemo.runtime.limits import limit
from ittsdemo.runtime.spreadsheet import write_csv
from ittsdemo.steering.calibration import Calibration
from ittsdemo.steering.settings import SETTINGS
from ittsdemo.ui.hosting.config import PageConfig
from ittsdemo.ui.hosting.downloads import download_path
from ittsdemo.ui.hosting.visitors import DEFAULT, Visitor, visitor_of
from ittsdemo.ui.listen.actions import VOICES, Form, ListenRequest, gate_view
from ittsdemo.ui.listen.examples import EXAMPLES_MODEL, examples
from ittsdemo.ui.listen.stream_sliders import StreamSliders
from ittsdemo.ui.pickers import Pickers, default_for
from ittsdemo.ui.playback import markup, playable, serials, web_asset
from ittsdemo.ui.streaming import Channel, Updates, notice, streamed, streaming_to, with_form

_SETTINGS = {name: f"{name}: {SETTINGS[name].about}" for name in ("balanced", "adaptive", "global", "rewrite")}
_LIGHT: dict[str, Any] = {"show_progress": "hidden", "concurrency_limit": None}
_PRIVATE: dict[str, Any] = _LIGHT | {"api_visibility": "private"}


def _default(card: ModelCard, calibration: Calibration | None) -> str:
    name = resolved(None, card, calibration)
    return name if name in _SETTINGS else "rewrite"


class ListenTab:
    def __init__(self, config: PageConfig) -> None:
        self._config, self._first_model = config, next(iter(config.models))
        with gr.Row():
            with gr.Column(scale=2, min_width=300):
                self._lay_out_request()
            with gr.Column(scale=3, min_width=300):
                self._lay_out_player()
        self._wire()

    def _lay_out_request(self) -> None:
        first, card = examples()[0], self._config.card(self._first_model)
        description = gr.Textbox(first["description"], label="Describe the voice", max_lines=4)
        self._gate = markup(gate_view(first["description"], card, DEFAULT, Visitor()), "gate")
        text = gr.Textbox(first["text"], label="Words to say", max_lines=4)
        self._speak = gr.Button("Speak", variant="primary", elem_id="speak")
        with gr.Row(elem_classes="examples"):
            self._examples = [gr.Button(state["description"], size="sm", min_width=0) for state in examples()]
        setting = gr.Radio(
            [(label, name) for name, label in _SETTINGS.items()],
            value=default_for(_default, card),
            label="Setting",
        )
        with gr.Row():
            seed = gr.Number(first["result"]["seed"], label="Seed", precision=0, min_width=90)
            alpha = gr.Textbox(label="Exact α", placeholder="calibrated", min_width=90, max_lines=1)
        self._strengths = StreamSliders(self._config)
        with gr.Accordion("Model and judge", open=False):
            self.pickers = pickers = Pickers(self._config)
        self._form = Form(description, text, pickers.model, setting, seed, alpha, pickers.calibration, pickers.judge)

    def _lay_out_player(self) -> None:
        markup(web_asset("player.html"), "player", "player.js")
        # The page opens on a stored pair only where its controls would make that very pair.
        opening = examples()[0] if self._first_model == EXAMPLES_MODEL else None
        self._status = markup("" if opening else notice("Press Speak, or choose an example."), "listen-status")
        # The state is kept apart from the player, because Gradio redraws a component whenever its value changes.
        self._feed = gr.HTML(opening, html_template="", js_on_load=web_asset("feed.js"), elem_classes="feed")
        with gr.Row():
            self._find = gr.Button("Search for a seed that differs", size="md")
            self._hear_many = gr.Button(f"Hear {VOICES} voices", size="md")
        self._voices = markup("", "voices", "samples.js")
        with gr.Accordion("Blind test: which sounds more natural?", open=False):
            self._blind = markup(render("blind.html"), "blind", "samples.js")
            with gr.Row():
                self._next_trial = gr.Button("Next trial", size="md", min_width=90)
                self._votes = {side: gr.Button(f"Vote {side}", size="md", min_width=70) for side in "AB"}
                self._export_votes = gr.Button("Export votes", size="md", min_width=90)
            self._exported = gr.File(label="Votes", file_count="multiple", visible=False, interactive=False)

    def _wire(self) -> None:
        form = self._form
        listening = self._event(self._listen, "pair", self._feed, self._voices)
        submits = [field.submit for field in (form.description, form.text, form.alpha, form.seed)]
        gr.on([self._speak.click, *submits], **listening, api_name="listen")
        for moved in self._strengths.wire(form.model, form.alpha, **_PRIVATE):
            moved.then(**listening, api_visibility="private")
        self._find.click(**self._event(self._search, "pair", self._feed, form.seed), api_name="differing_seed")
        self._hear_many.click(**self._event(self._many, "voices", self._voices), api_name="voices")
        self._next_trial.click(**self._event(self._trial, "trial", self._blind), api_name="blind_trial")

        def decide(description: str, model: str, calibration: str, request: gr.Request) -> str:
            return gate_view(description, self._config.card(model), calibration, visitor_of(request))

        read = [form.description, form.model, form.calibration]
        gr.on([field.change for field in read], decide, read, self._gate, trigger_mode="always_last", **_PRIVATE)
        # A typed α overrides the setting and suits one model, so it goes when either is changed.
        gr.on([form.setting.input, form.model.input], lambda: "", None, form.alpha, **_PRIVATE)
        for side, button in self._votes.items():
            button.click(self._voter(side), None, self._blind, api_name=f"vote_{side.lower()}", **_LIGHT)
        self._export_votes.click(self._export, None, self._exported, api_name="votes", **_LIGHT)
        self.pickers.keep_at_default(form.setting, _default)
        for button, state in zip(self._examples, examples(), strict=True):
            button.click(self._example(state), None, [self._feed, *form, self._voices, self._status], **_PRIVATE)

    def _event(
        self, work: Callable[[ListenRequest, Channel, Visitor, int], None], activity: str, *outputs: Any
    ) -> dict[str, Any]:
        def handler(form: Form, request: gr.Request) -> Iterator[Updates]:
            visitor = visitor_of(request)
            if activity == "pair":  # A new pair makes all that the visitor was waiting for stale.
                visitor.stop("voices", "trial")
            stop, serial = visitor.begin(activity), next(serials)

            def run(channel: Channel) -> None:
                work(ListenRequest(form, self._config, visitor, channel), channel, visitor, serial)

            yield from streamed(run, stop, self._status)

        return streaming_to(self._status, *outputs) | {
            "fn": with_form(Form, handler),
            "inputs": list(self._form),
            "trigger_mode": "multiple",
            "concurrency_id": "listening",
            "concurrency_limit": limit("MAX_LISTENERS"),
        }

    def _listen(self, listening: ListenRequest, channel: Channel, visitor: Visitor, serial: int) -> None:
        listening.play(listening.seed, serial, lambda state: channel.send({self._feed: state, self._voices: ""}))

    def _search(self, listening: ListenRequest, channel: Channel, visitor: Visitor, serial: int) -> None:
        seed = listening.differing_seed()
        label = notice(f"Seed {seed} was picked because its two sides differ. It is not a typical pair.")
        listening.play(
            seed, serial, lambda state: channel.send({self._feed: state, self._form.seed: seed, self._status: label})
        )

    def _many(self, listening: ListenRequest, channel: Channel, visitor: Visitor, serial: int) -> None:
        listening.many_voices(lambda voices: channel.send({self._voices: voices}))

    def _trial(self, listening: ListenRequest, channel: Channel, visitor: Visitor, serial: int) -> None:
        visitor.trial = listening.blind_trial()
        sides = [playable(judged.audio)["src"] for judged in visitor.trial.sides]
        channel.send({self._blind: render("blind.html", sides=sides, tally=visitor.blind_test.tally())})

    @staticmethod
    def _voter(side: str) -> Callable[[gr.Request], Any]:
        def vote(request: gr.Request) -> Any:
            visitor = visitor_of(request)
            trial, visitor.trial = visitor.trial, None
            if trial is None:
                return gr.skip()
            cast = visitor.blind_test.cast(trial, side)
            sides = [playable(judged.audio)["src"] for judged in trial.sides]
            return render(
                "blind.html", sides=sides, vote=cast, caveat=trial.pair.setting.caveat, tally=visitor.blind_test.tally()
            )

        return vote

    @staticmethod
    def _export(request: gr.Request) -> Any:
        blind_test, votes, tally = (
            visitor_of(request).blind_test,
            download_path("votes.csv"),
            download_path("votes.json"),
        )
        with votes.open("w", encoding="utf-8", newline="") as file:
            write_csv(file, [Vote._fields, *blind_test.votes])
        tally.write_text(json.dumps(blind_test.tally(), indent=1))
        return gr.File([str(votes), str(tally)], visible=True)

    def _example(self, state: dict[str, Any]) -> Callable[[gr.Request], Updates]:
        form, result = self._form, state["result"]

        def show(request: gr.Request) -> Updates:
            visitor_of(request).stop("pair", "voices")
            shown: Updates = {self._feed: state | {"serial": next(serials), "autoplay": True}}
            shown |= {form.description: state["description"], form.text: state["text"], form.seed: result["seed"]}
            if EXAMPLES_MODEL in self._config.models:
                model, calibration = self.pickers.for_model(EXAMPLES_MODEL, request)
                shown |= {form.model: model, form.calibration: calibration, form.setting: result["setting"]}
            return shown | dict.fromkeys((form.alpha, self._voices, self._status), "")

        return show
