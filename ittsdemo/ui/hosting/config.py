"""What the operator offers, and what a visitor can never reach."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr
from gradio_client.utils import is_http_url_like

from ittsdemo.models.protocol import ModelCard
from ittsdemo.models.registry import CARDS, default_model, model_card
from ittsdemo.runtime.errors import InputError
from ittsdemo.scoring.judge import DEFAULT_JUDGE, JUDGES, check_judge


def _listed(variable: str) -> list[str]:
    return [name.strip() for name in os.environ.get(variable, "").split(",") if name.strip()]


class PageConfig:
    """The models and judges on the page. The first of each is the default."""

    def __init__(self) -> None:
        # On a Space, any visitor could otherwise fill the memory with the largest model.
        shared = "SPACE_ID" in os.environ
        names = _listed("ITTSDEMO_MODELS") or [
            default_model(),
            *(name for name, card in CARDS.items() if card.is_set_up() and not shared),
        ]
        # A folder is shown by its last part alone, so that visitors do not see the server's paths.
        cards = map(model_card, names)
        self.models = {Path(card.name).name if Path(card.name).is_absolute() else card.name: card for card in cards}
        self.judges = _listed("ITTSDEMO_JUDGES") or ([DEFAULT_JUDGE] if shared else list(JUDGES))
        for name in self.judges:
            check_judge(name)

    def card(self, name: str) -> ModelCard:
        if name not in self.models:
            raise InputError(f"Choose one of these models: {', '.join(self.models)}.")
        return self.models[name]

    def judge(self, name: str) -> str:
        if name not in self.judges:
            raise InputError(f"Choose one of these judges: {', '.join(self.judges)}.")
        return name


def upload(label: str, **options: Any) -> gr.File:
    """Gradio's own preprocessing leaves an empty temporary file behind on every event, for ever."""
    file: Any = gr.File(label=label, **options)
    file.preprocess = lambda payload: payload and payload.path
    return file


def refuse_urls(page: gr.Blocks) -> None:
    """Gradio downloads any URL that a client sends in the shape of a file, to any input."""

    async def only_local(move: Callable[[Any], Any], path: Any) -> Any:
        if is_http_url_like(str(path)):
            raise gr.Error("Upload the file. This page does not fetch addresses.", print_exception=False)
        return await move(path)

    for block in page.blocks.values():
        block.async_move_resource_to_block_cache = partial(only_local, block.async_move_resource_to_block_cache)  # type: ignore[method-assign]
