"""The Listen tab's controls."""

from typing import Any

import gradio as gr

from ittsdemo.ui.hosting.config import PageConfig
from ittsdemo.ui.hosting.kept_fields import AT_ONCE
from ittsdemo.ui.hosting.visitors import DEFAULT, Visitor, visitor_of
from ittsdemo.ui.listen.examples import examples
from ittsdemo.ui.listen.form import Form, default_choice, gate_view, setting_choices
from ittsdemo.ui.listen.presses import in_browser, then_speak
from ittsdemo.ui.listen.stream_sliders import StreamSliders
from ittsdemo.ui.pickers import Pickers, default_for
from ittsdemo.ui.playback import markup


class Controls:
    def __init__(self, config: PageConfig) -> None:
        self._config, first = config, Form(**examples()[0]["form"])
        card = config.card(next(iter(config.models)))
        with gr.Column(elem_id="words", min_width=0):
            self.description = gr.Textbox(first.description, label="Describe the voice", max_lines=4)
            self._gate = markup(gate_view(first.description, card, DEFAULT, Visitor()), "gate")
            self.text = gr.Textbox(first.text, label="Words to say", max_lines=4)
            self.speak = gr.Button("Speak", variant="primary", elem_id="speak")
            self.status = markup("", "listen-status")
            with gr.Row(elem_classes="examples"):
                self.examples = [gr.Button(state["description"], size="sm", min_width=0) for state in examples()]
            self.example_status = markup("", "example-status")
        with gr.Column(elem_id="options", min_width=0):
            choices, default = default_for(setting_choices, card), default_for(default_choice, card)
            self.setting = gr.Radio(choices, value=default, label="Setting", elem_id="setting")
            with gr.Row():
                self.seed = gr.Number(first.seed, label="Seed", precision=0, min_width=90)
                self.alpha = gr.Textbox(label="Exact α", placeholder="optional", min_width=90, max_lines=1)
            self._sliders = StreamSliders(config)
            with gr.Accordion("Model and judge", open=False):
                self.pickers = Pickers(config)
        self.fields: list[Any] = [self.description, self.text, self.pickers.model, self.setting, self.seed, self.alpha]
        self.fields += [self.pickers.calibration, self.pickers.judge]
        self._wire()

    def _wire(self) -> None:
        model, calibration = self.pickers.model, self.pickers.calibration

        def decide(description: str, model: str, calibration: str, request: gr.Request) -> str:
            return gate_view(description, self._config.card(model), calibration, visitor_of(request))

        def relabel(model: str, calibration: str, request: gr.Request) -> Any:
            card = self._config.card(model)
            return gr.update(choices=default_for(setting_choices, card, calibration, visitor_of(request)))

        read: list[Any] = [self.description, model, calibration]
        latest: dict[str, Any] = AT_ONCE | {"trigger_mode": "always_last"}
        gr.on([field.change for field in read], decide, read, self._gate, **latest)
        gr.on([model.change, calibration.change], relabel, [model, calibration], self.setting, **latest)
        self.pickers.keep_at_default(self.setting, default_choice)
        # A typed α overrides the setting and suits one model, so it goes when either is changed.
        in_browser(model.input, "() => ''", None, self.alpha)
        then_speak(self.setting.input(lambda: "", None, self.alpha, **latest))
        self._sliders.wire(model, self.alpha)
