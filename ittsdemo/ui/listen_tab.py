"""The Listen tab."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import gradio as gr

from ittsdemo.limits import limit
from ittsdemo.listen.blind import Vote
from ittsdemo.markup import render
from ittsdemo.spreadsheet import write_csv
from ittsdemo.ui.downloads import download_path
from ittsdemo.ui.examples import examples
from ittsdemo.ui.hosting import Offer
from ittsdemo.ui.listening import VOICES, Booth, Form, gate_view
from ittsdemo.ui.pickers import Pickers
from ittsdemo.ui.playback import playable, serials, web_asset, with_samples
from ittsdemo.ui.streaming import Channel, Updates, notice, streamed, with_form
from ittsdemo.ui.visitors import Visitor, visitor_of

_SETTINGS = [
    ("global: one α for all", "global"),
    ("adaptive: α by prompt", "adaptive"),
    ("balanced: a fair draw", "balanced"),
]


class ListenTab:
    def __init__(self, offer: Offer) -> None:
        self._offer = offer
        first = examples()[0]
        with gr.Row():
            with gr.Column(scale=2, min_width=300):
                description = gr.Textbox(
                    first["description"], label="Describe the voice", elem_id="description", max_lines=4
                )
                self._gate = gr.HTML(
                    gate_view(first["description"], next(iter(offer.models)), offer),
                    elem_id="gate",
                    apply_default_css=False,
                )
                text = gr.Textbox(first["text"], label="Words to say", elem_id="text", max_lines=4)
                speak = gr.Button("Speak", variant="primary", elem_id="speak")
                with gr.Row(elem_classes="examples"):
                    shortcuts = [gr.Button(state["description"], size="sm", min_width=0) for state in examples()]
                setting = gr.Radio(_SETTINGS, value="global", label="Setting", elem_id="setting")
                with gr.Row():
                    seed = gr.Number(first["result"]["seed"], label="Seed", precision=0, min_width=90, elem_id="seed")
                    alpha = gr.Textbox(
                        label="Exact α", placeholder="calibrated", min_width=90, elem_id="alpha", max_lines=1
                    )
                with gr.Accordion("Model and judge", open=False):
                    self.pickers = Pickers(offer, steerable_only=True)
            with gr.Column(scale=3, min_width=300):
                self._status = gr.HTML(elem_id="listen-status", apply_default_css=False)
                gr.HTML(
                    web_asset("player.html"),
                    js_on_load=web_asset("player.js"),
                    elem_id="player",
                    apply_default_css=False,
                )
                # Kept apart from the player, because Gradio redraws a component whenever its value changes.
                self._feed = gr.HTML(first, html_template="", js_on_load=web_asset("feed.js"), elem_classes="feed")
                with gr.Row():
                    search = gr.Button("Search for a seed that differs", size="md")
                    many = gr.Button(f"Hear {VOICES} voices", size="md")
                self._voices = with_samples(elem_id="voices")
                with gr.Accordion("Blind test: which sounds more natural?", open=False):
                    self._blind = with_samples(value=render("blind.html"), elem_id="blind")
                    with gr.Row():
                        trial = gr.Button("Next trial", size="md", min_width=90)
                        votes = {side: gr.Button(f"Vote {side}", size="md", min_width=70) for side in "AB"}
                        export = gr.Button("Export votes", size="md", min_width=90)
                    exported = gr.File(label="Votes", file_count="multiple", visible=False, interactive=False)
        self._seed, model = seed, self.pickers.model
        form = list(Form(description, text, model, setting, seed, alpha, self.pickers.calibration, self.pickers.judge))
        public: dict[str, Any] = {"show_progress": "hidden", "concurrency_limit": None}
        light: dict[str, Any] = public | {"api_visibility": "private"}

        def on(triggers: list[Any], name: str, work: Callable[..., None], activity: str, outputs: list[Any]) -> None:
            def handler(form: Form, request: gr.Request) -> Iterator[Updates]:
                visitor = visitor_of(request)
                # A new pair makes all that the visitor was waiting for stale.
                visitor.stop(*({"pair", "voices", "trial"} if activity == "pair" else {activity}))
                stop, serial = visitor.begin(activity), next(serials)
                yield from streamed(
                    lambda channel: work(Booth(form, offer, visitor, channel), channel, visitor, serial),
                    stop,
                    self._status,
                )

            pool: dict[str, Any] = {"concurrency_id": "listening", "concurrency_limit": 2 * limit("MAX_LISTENERS")}
            gr.on(
                triggers,
                with_form(Form, handler),
                form,
                [*outputs, self._status],
                api_name=name,
                trigger_mode="multiple",
                show_progress="hidden",
                **pool,
            )

        on(
            [speak.click, description.submit, text.submit, alpha.submit, seed.submit],
            "listen",
            self._listen,
            "pair",
            [self._feed, self._voices],
        )
        on([search.click], "differing_seed", self._search, "pair", [self._feed, seed])
        on([many.click], "voices", self._many, "voices", [self._voices])
        on([trial.click], "blind_trial", self._trial, "trial", [self._blind])
        gr.on(
            [description.change, model.change],
            partial(gate_view, offer=offer),
            [description, model],
            self._gate,
            trigger_mode="always_last",
            **light,
        )
        setting.input(lambda: "", None, alpha, **light)
        for side, button in votes.items():
            button.click(
                self._voter(side),
                None,
                self._blind,
                api_name=f"vote_{side.lower()}",
                **public,
            )
        export.click(self._export, None, exported, api_name="votes", **public)
        for button, state in zip(shortcuts, examples(), strict=True):
            button.click(
                self._example(state),
                None,
                [self._feed, description, text, seed, setting, alpha, self._voices, self._status],
                **light,
            )

    def _listen(self, booth: Booth, channel: Channel, visitor: Visitor, serial: int) -> None:
        booth.play(booth.seed, serial, lambda state: channel.send({self._feed: state, self._voices: ""}))

    def _search(self, booth: Booth, channel: Channel, visitor: Visitor, serial: int) -> None:
        seed = booth.differing_seed()
        label = notice(f"Seed {seed} was picked because its two sides differ. It is not a typical pair.")
        booth.play(seed, serial, lambda state: channel.send({self._feed: state, self._seed: seed, self._status: label}))

    def _many(self, booth: Booth, channel: Channel, visitor: Visitor, serial: int) -> None:
        booth.many_voices(lambda markup: channel.send({self._voices: markup}))

    def _trial(self, booth: Booth, channel: Channel, visitor: Visitor, serial: int) -> None:
        visitor.trial = booth.blind_trial()
        sides = [playable(heard.audio)["src"] for heard in visitor.trial.sides]
        channel.send({self._blind: render("blind.html", sides=sides, tally=visitor.ballot.tally())})

    @staticmethod
    def _voter(side: str) -> Callable[[gr.Request], Any]:
        def vote(request: gr.Request) -> Any:
            visitor = visitor_of(request)
            trial, visitor.trial = visitor.trial, None
            if trial is None:
                return gr.skip()
            cast = visitor.ballot.cast(trial, side)
            sides = [playable(heard.audio)["src"] for heard in trial.sides]
            return render(
                "blind.html", sides=sides, vote=cast, caveat=trial.pair.setting.caveat, tally=visitor.ballot.tally()
            )

        return vote

    @staticmethod
    def _export(request: gr.Request) -> Any:
        ballot, votes, tally = visitor_of(request).ballot, download_path("votes.csv"), download_path("votes.json")
        with votes.open("w", encoding="utf-8", newline="") as file:
            write_csv(file, [Vote._fields, *ballot.votes])
        tally.write_text(json.dumps(ballot.tally(), indent=1))
        return gr.File([str(votes), str(tally)], visible=True)

    @staticmethod
    def _example(state: dict[str, Any]) -> Callable[[gr.Request], tuple[Any, ...]]:
        def show(request: gr.Request) -> tuple[Any, ...]:
            visitor_of(request).stop("pair", "voices")
            playing = state | {"serial": next(serials), "autoplay": True}
            return (
                playing,
                state["description"],
                state["text"],
                state["result"]["seed"],
                state["result"]["setting"],
                "",
                "",
                "",
            )

        return show
