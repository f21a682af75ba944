"""One slider a stream, for a model whose streams have strengths of their own."""

from typing import Any

import gradio as gr

from ittsdemo.calibrate.grid import LARGEST_ALPHA
from ittsdemo.ui.hosting.config import PageConfig
from ittsdemo.ui.hosting.kept_fields import AT_ONCE
from ittsdemo.ui.listen.presses import in_browser, then_speak
from ittsdemo.ui.playback import web_asset


class StreamSliders:
    """They are another view of the exact α. The player's own slider moves all streams together."""

    def __init__(self, config: PageConfig) -> None:
        self._config = config
        most = max(len(card.streams) for card in config.models.values())
        self._count = most if most > 1 else 0
        with gr.Row(visible=bool(self._count), elem_id="stream-sliders"):
            looks = self._looks(next(iter(config.models)))
            self._sliders = [gr.Slider(-LARGEST_ALPHA, LARGEST_ALPHA, 0, step=0.25, **look) for look in looks]

    def _looks(self, model: str) -> list[dict[str, Any]]:
        streams = self._config.card(model).streams
        labels = [f"α of {stream.upper()}" for stream in streams if len(streams) > 1]
        # Gradio 6.17 freezes the page once it has shown a slider that began with `visible=False`.
        unused = [{"label": "", "visible": "hidden"}] * (self._count - len(labels))
        return [*({"label": label, "visible": True} for label in labels), *unused]

    def wire(self, model: gr.Dropdown, alpha: gr.Textbox) -> None:
        if not self._sliders:
            return

        def relabel(name: str) -> list[Any]:
            return [gr.update(**look) for look in self._looks(name)]

        def typed(name: str, *values: float) -> str:
            return ",".join(f"{value or 0:g}" for value in values[: len(self._config.card(name).streams)])

        model.change(relabel, model, self._sliders, **AT_ONCE)
        in_browser([alpha.input, alpha.change], web_asset("stream-sliders.js"), [alpha, *self._sliders], self._sliders)
        # The `release` event would not do, because arrow keys never fire it.
        moved = [slider.input for slider in self._sliders]
        then_speak(gr.on(moved, typed, [model, *self._sliders], alpha, trigger_mode="always_last", **AT_ONCE))
