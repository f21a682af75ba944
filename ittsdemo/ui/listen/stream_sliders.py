"""One slider a stream, for a model whose streams have strengths of their own."""

from typing import Any

import gradio as gr

from ittsdemo.calibrate.grid import LARGEST_ALPHA
from ittsdemo.ui.hosting.config import PageConfig


class StreamSliders:
    """They write the exact α. The player's own slider moves all streams together."""

    def __init__(self, config: PageConfig) -> None:
        self._config = config
        most = max(len(card.streams) for card in config.models.values())
        self._count = most if most > 1 else 0
        with gr.Row(visible=bool(self._count)):
            self.sliders = self._for_model(next(iter(config.models)))

    def _for_model(self, name: str) -> list[gr.Slider]:
        streams = self._config.card(name).streams
        labels = [f"α of {stream.upper()}" for stream in streams if len(streams) > 1]
        labels += [""] * (self._count - len(labels))
        return [
            gr.Slider(-LARGEST_ALPHA, LARGEST_ALPHA, 0, step=0.25, label=label, visible=bool(label)) for label in labels
        ]

    def wire(self, model: gr.Dropdown, alpha: gr.Textbox, **options: Any) -> list[Any]:
        """Gives the events after which there is a new α to speak."""
        if not self.sliders:
            return []

        def typed(name: str, *values: float) -> str:
            return ",".join(f"{value or 0:g}" for value in values[: len(self._config.card(name).streams)])

        model.change(self._for_model, model, self.sliders, **options)
        # The `release` event would not do, because arrow keys never fire it.
        moved = [slider.input for slider in self.sliders]
        return [gr.on(moved, typed, [model, *self.sliders], alpha, trigger_mode="always_last", **options)]
