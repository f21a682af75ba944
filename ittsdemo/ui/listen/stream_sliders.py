"""One slider a stream, for a model whose streams have strengths of their own."""

import json
from typing import Any

import gradio as gr

from ittsdemo.calibrate.grid import LARGEST_ALPHA
from ittsdemo.ui.hosting.config import PageConfig
from ittsdemo.ui.listen.presses import QUICK, in_browser, then_speak


class StreamSliders:
    """They are another view of the exact α. The player's own slider moves all streams together."""

    def __init__(self, config: PageConfig) -> None:
        self._config = config
        most = max(len(card.streams) for card in config.models.values())
        self._count = most if most > 1 else 0
        with gr.Row(visible=bool(self._count)):
            self._sliders = [
                gr.Slider(-LARGEST_ALPHA, LARGEST_ALPHA, 0, step=0.25, label=label, visible=bool(label))
                for label in self._labels(next(iter(config.models)))
            ]

    def _labels(self, model: str) -> list[str]:
        streams = self._config.card(model).streams
        labels = [f"α of {stream.upper()}" for stream in streams if len(streams) > 1]
        return labels + [""] * (self._count - len(labels))

    def wire(self, model: gr.Dropdown, alpha: gr.Textbox) -> None:
        if not self._sliders:
            return

        def relabel(name: str) -> list[Any]:
            return [gr.update(label=label, visible=bool(label)) for label in self._labels(name)]

        model.change(relabel, model, self._sliders, **QUICK)
        read = "(text, ...old) => old.map((_, at) => Number(text?.replaceAll('−', '-').split(',')[at]) || 0)"
        in_browser([alpha.input, alpha.change], read, [alpha, *self._sliders], self._sliders)
        counts = json.dumps({name: len(card.streams) for name, card in self._config.models.items()})
        write = f"(model, ...values) => values.slice(0, {counts}[model]).map((value) => value ?? 0).join(',')"
        # The `release` event would not do, because arrow keys never fire it.
        then_speak(in_browser([slider.input for slider in self._sliders], write, [model, *self._sliders], alpha))
