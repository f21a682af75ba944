"""The choice of model, calibration and judge, which two tabs share."""

from typing import Any

import gradio as gr

from ittsdemo.scoring.judge import JUDGES
from ittsdemo.ui.hosting import Offer
from ittsdemo.ui.visitors import DEFAULT, Visitor, visitor_of


class Pickers:
    def __init__(self, offer: Offer, steerable_only: bool = False) -> None:
        self._offer = offer
        names = [name for name, card in offer.models.items() if card.streams or not steerable_only] or list(
            offer.models
        )
        card, judge = offer.card(names[0]), offer.judges[0]
        self.model = gr.Dropdown(names, value=names[0], label="Model", info=card.about)
        # Choices differ by visitor, and `Visitor.chosen_calibration` is what checks them.
        choices = Visitor().calibration_choices(card)
        self.calibration = gr.Dropdown(choices, value=DEFAULT, label="Calibration", allow_custom_value=True)
        self.judge = gr.Dropdown(offer.judges, value=judge, label="Judge", info=JUDGES[judge])
        quiet: dict[str, Any] = {"show_progress": "hidden", "api_visibility": "private", "concurrency_limit": None}
        self.model.input(self._on_model, self.model, [self.model, self.calibration], **quiet)
        self.judge.input(lambda name: gr.Dropdown(info=JUDGES[name]), self.judge, self.judge, **quiet)

    def _on_model(self, name: str, request: gr.Request) -> tuple[gr.Dropdown, gr.Dropdown]:
        card = self._offer.card(name)
        return gr.Dropdown(info=card.about), gr.Dropdown(visitor_of(request).calibration_choices(card), value=DEFAULT)
