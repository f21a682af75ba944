"""The Listen tab's controls as values, and what they say before any model is loaded."""

from typing import NamedTuple

from ittsdemo.api.choosing import resolved
from ittsdemo.api.gating import gate_for, words_in_use
from ittsdemo.calibrate.resolve import expected_calibration
from ittsdemo.listen.typed import typed_description
from ittsdemo.models.protocol import ModelCard
from ittsdemo.report.markup import render
from ittsdemo.runtime.errors import InputError
from ittsdemo.steering.calibration import Calibration
from ittsdemo.steering.gate import Gate
from ittsdemo.steering.settings import NEED_STATES, SETTINGS
from ittsdemo.ui.hosting.visitors import DEFAULT, Visitor
from ittsdemo.ui.streaming import notice

_OFFERED = ("balanced", "adaptive", "global", "rewrite")


class Form(NamedTuple):
    description: str | None
    text: str | None
    model: str
    setting: str
    seed: float | None
    alpha: str | None = ""
    calibration: str = DEFAULT
    judge: str = ""


def default_choice(card: ModelCard, calibration: Calibration | None) -> str:
    name = resolved(None, card, calibration)
    return name if name in _OFFERED else "rewrite"


def setting_choices(card: ModelCard, calibration: Calibration | None) -> list[tuple[str, str]]:
    """Every setting stays in the list, so that one which cannot be used says why."""

    def remark(name: str) -> str:
        if name in NEED_STATES and not card.streams:
            return " (not for this model)"
        fitted = SETTINGS[name].is_fitted_in(calibration) if calibration else name == "global" and card.paper_alpha
        if name in NEED_STATES and not fitted:
            return " (needs a calibration)"
        return " (recommended)" if name == resolved(None, card, calibration) else ""

    return [(f"{name}{remark(name)}: {SETTINGS[name].about}", name) for name in _OFFERED]


def page_gate(card: ModelCard, chosen: Calibration | None) -> Gate:
    return gate_for(card, words=words_in_use(None, expected_calibration(card, chosen)))


def gate_view(description: str | None, card: ModelCard, calibration: str, visitor: Visitor) -> str:
    try:
        gated = typed_description(description or "", page_gate(card, visitor.chosen_calibration(calibration, card)))
    except InputError as error:
        return notice(str(error))
    text, pieces, at = gated.prompt.description, [], 0
    for match in gated.decision.matches:
        pieces += [(text[at : match.start], False), (match.text, True)]
        at = match.end
    return render("gate.html", gated=gated, pieces=[*pieces, (text[at:], False)])
