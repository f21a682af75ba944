"""From the names of settings, or none, to the settings themselves for a loaded model."""

from collections.abc import Sequence

from ittsdemo.calibrate.resolve import Chosen, calibration_for, expected_calibration
from ittsdemo.models.protocol import Model
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.progress import Progress
from ittsdemo.steering.gated_prompt import GatedPrompt
from ittsdemo.steering.settings import NEED_STATES, Alpha, Setting, default_setting, make_setting, usual_settings
from ittsdemo.steering.settings.original import Bypassed


def setting_for(
    gated: GatedPrompt, model: Model, name: str | None, chosen: Chosen, alpha: Alpha | None, progress: Progress
) -> Setting:
    """The named setting, or else the default one. For a gated prompt, no direction is fitted."""
    if not gated.steerable:
        return Bypassed(name or default_setting(expected_calibration(model.card, chosen), alpha))
    needed = chosen is not None or name in (None, *NEED_STATES)
    calibration = calibration_for(model, chosen, progress) if needed else None
    target = calibration.target if calibration else 0.5
    return make_setting(name or default_setting(calibration, alpha), calibration, alpha, target)


def settings_for(
    model: Model,
    names: Sequence[str] | None,
    chosen: Chosen,
    alpha: Alpha | None,
    target: float | None,
    progress: Progress,
) -> tuple[list[Setting], float]:
    """The named settings, or else the usual ones, and the target that they aim at."""
    needed = chosen is not None or names is None or any(name in NEED_STATES for name in names)
    calibration = calibration_for(model, chosen, progress) if needed else None
    names = usual_settings(calibration, alpha) if names is None else names
    aimed = calibration.target if calibration else 0.5
    if target not in (None, aimed) and {*NEED_STATES} & {*names} - ({"global"} if alpha is not None else set()):
        raise InputError(
            f"The calibration aims at {aimed:.0%} female, not {target:.0%}. Calibrate to that target first."
        )
    return [make_setting(name, calibration, alpha, target or aimed) for name in names], target or aimed
