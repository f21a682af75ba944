"""From the names of settings, or none, to the settings themselves for a loaded model."""

from collections.abc import Sequence

from ittsdemo.calibrate.resolve import Chosen, calibration_for, default_calibration, expected_calibration
from ittsdemo.models.protocol import Model, ModelCard
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.progress import Progress
from ittsdemo.steering.calibration import Calibration
from ittsdemo.steering.gated_prompt import GatedPrompt
from ittsdemo.steering.settings import (
    NEED_STATES,
    RECOMMENDED,
    Alpha,
    Setting,
    default_setting,
    make_setting,
    usual_settings,
)
from ittsdemo.steering.settings.original import Bypassed


def resolved(name: str | None, card: ModelCard, calibration: Calibration | None, alpha: Alpha | None = None) -> str:
    """The setting that `recommended`, or no name at all, stands for. Only with no name does an α mean `global`."""
    if name not in (None, RECOMMENDED):
        return str(name)
    return default_setting(calibration, None if name else alpha) if calibration or card.streams else "rewrite"


def setting_for(
    gated: GatedPrompt, model: Model, name: str | None, chosen: Chosen, alpha: Alpha | None, progress: Progress
) -> Setting:
    """The named setting, or else the default one. For a gated prompt, no direction is fitted."""
    if not gated.steerable:
        return Bypassed(resolved(name, model.card, expected_calibration(model.card, chosen), alpha))
    name = name or (RECOMMENDED if alpha is None else "global")
    return settings_for(model, [name], chosen, alpha, None, progress)[0][0]


def settings_for(
    model: Model,
    names: Sequence[str] | None,
    chosen: Chosen,
    alpha: Alpha | None,
    target: float | None,
    progress: Progress,
) -> tuple[list[Setting], float]:
    """The named settings, or else the usual ones, and the target that they aim at."""
    if chosen is not None or names is None or {RECOMMENDED, *NEED_STATES} & {*names}:
        calibration = calibration_for(model, chosen, progress)
    else:  # Changing the wording needs no direction, so none is fitted for it.
        calibration = default_calibration(model) if "rewrite" in names else None
    if names is None:
        names = usual_settings(calibration, alpha)
    names = list(dict.fromkeys(resolved(name, model.card, calibration) for name in names))
    aimed = calibration.target if calibration else 0.5
    if target not in (None, aimed) and {*NEED_STATES} & {*names} - ({"global"} if alpha is not None else set()):
        raise InputError(
            f"The calibration aims at {aimed:.0%} female, not {target:.0%}. Calibrate to that target first."
        )
    return [make_setting(name, calibration, alpha, target or aimed) for name in names], target or aimed
