"""What the operator offers, and what a visitor can never reach."""

import os
from pathlib import Path
from typing import Any

import gradio as gr

from ittsdemo.models.protocol import ModelCard
from ittsdemo.models.registry import CARDS, default_model, model_card
from ittsdemo.runtime.errors import InputError
from ittsdemo.scoring.judge import DEFAULT_JUDGE, JUDGES, check_judge


def _listed(variable: str) -> list[str]:
    return [name.strip() for name in os.environ.get(variable, "").split(",") if name.strip()]


def public_name(model: str) -> str:
    """For the files that a visitor downloads. The slash still marks it as a checkpoint's folder."""
    return f"…/{Path(model).name}" if Path(model).is_absolute() else model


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
