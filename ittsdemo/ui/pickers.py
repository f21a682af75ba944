"""The choice of model, calibration and judge, which two tabs share."""

from collections.abc import Callable
from typing import Any

import gradio as gr

from ittsdemo.calibrate.resolve import expected_calibration
from ittsdemo.models.protocol import ModelCard
from ittsdemo.runtime.errors import UserError
from ittsdemo.scoring.judge import JUDGES
from ittsdemo.steering.calibration import Calibration
from ittsdemo.ui.hosting.config import PageConfig
from ittsdemo.ui.hosting.visitors import DEFAULT, Visitor, visitor_of

_QUIET: dict[str, Any] = {"show_progress": "hidden", "api_visibility": "private", "concurrency_limit": None}
Default = Callable[[ModelCard, Calibration | None], Any]


def _about_judge(name: str) -> str:
    return JUDGES.get(name, "A judge that the operator added.")


def default_for(default: Default, card: ModelCard, choice: str = DEFAULT, visitor: Visitor | None = None) -> Any:
    try:
        calibration = expected_calibration(card, (visitor or Visitor()).chosen_calibration(choice, card))
    except UserError:  # Whoever goes on to use that calibration is told what is wrong with it.
        calibration = None
    return default(card, calibration)


class Pickers:
    def __init__(self, config: PageConfig) -> None:
        self._config = config
        names = list(config.models)
        card, judge = config.card(names[0]), config.judges[0]
        self.model = gr.Dropdown(names, value=names[0], label="Model", info=card.about)
        # Choices differ by visitor, and `Visitor.chosen_calibration` is what checks them.
        choices = Visitor().calibration_choices(card)
        self.calibration = gr.Dropdown(choices, value=DEFAULT, label="Calibration", allow_custom_value=True)
        self.judge = gr.Dropdown(config.judges, value=judge, label="Judge", info=_about_judge(judge))
        self.model.input(self.for_model, self.model, [self.model, self.calibration], **_QUIET)
        self.judge.input(lambda name: gr.Dropdown(info=_about_judge(name)), self.judge, self.judge, **_QUIET)

    def keep_at_default(self, control: Any, default: Default) -> None:
        """The control follows the chosen model's and calibration's default, until the visitor sets it otherwise."""

        def follow(name: str, choice: str, value: Any, earlier: Any, request: gr.Request) -> tuple[Any, Any]:
            now = default_for(default, self._config.card(name), choice, visitor_of(request))
            return now if value == earlier else gr.skip(), now

        latest, pickers = gr.State(control.value), [self.model, self.calibration]
        changes = [picker.change for picker in pickers]
        gr.on(changes, follow, [*pickers, control, latest], [control, latest], trigger_mode="always_last", **_QUIET)

    def described(self, model: str, judge: str, request: gr.Request) -> dict[Any, Any]:
        """Updates that suit the captions and choices to values which the visitor did not pick just now."""
        card = self._config.card(model)
        return {
            self.model: gr.update(info=card.about),
            self.calibration: gr.update(choices=visitor_of(request).calibration_choices(card)),
            self.judge: gr.update(info=_about_judge(judge)),
        }

    def for_model(self, name: str, request: gr.Request) -> tuple[gr.Dropdown, gr.Dropdown]:
        card = self._config.card(name)
        choices = visitor_of(request).calibration_choices(card)
        return gr.Dropdown(value=name, info=card.about), gr.Dropdown(choices, value=DEFAULT)
