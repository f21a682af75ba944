"""The settings by name. A new one is a file beside this one, and an entry in `_CLASSES`."""

from collections.abc import Sequence

from ittsdemo.runtime.errors import InputError
from ittsdemo.steering.calibration import Calibration
from ittsdemo.steering.settings import adaptive, balanced, global_alpha, leace, neutral, original, rewrite
from ittsdemo.steering.settings.base import Alpha, Calibrated, Setting

_CLASSES: tuple[type[Setting], ...] = (
    original.Original,
    global_alpha.Global,
    adaptive.Adaptive,
    balanced.Balanced,
    neutral.Neutral,
    leace.Leace,
    rewrite.Rewrite,
)
SETTINGS = {kind.name: kind for kind in _CLASSES}
NEED_STATES = {name: kind for name, kind in SETTINGS.items() if issubclass(kind, Calibrated)}
ORIGINAL = original.Original()
RECOMMENDED = "recommended"  # Stands for `default_setting`.


def make_setting(
    name: str, calibration: Calibration | None, alpha: Alpha | None = None, target: float = 0.5
) -> Setting:
    """A setting that is known to work, or an error that says what it lacks."""
    name = default_setting(calibration) if name == RECOMMENDED else name
    check_request([name], None, list(calibration.directions) if calibration else ())
    return SETTINGS[name].make(calibration, alpha, target)


def available_settings(calibration: Calibration) -> list[str]:
    return [name for name, kind in SETTINGS.items() if kind.is_fitted_in(calibration)]


def default_setting(calibration: Calibration | None, alpha: Alpha | None = None) -> str:
    """An α means `global`. Otherwise it is what the calibration recommends, or else the safest that there is."""
    if alpha is not None or not calibration:
        return "global"
    return calibration.recommended or ("balanced" if calibration.balanced else "global")


def usual_settings(calibration: Calibration | None, alpha: Alpha | None = None) -> list[str]:
    """What an audit runs unasked: the untouched model, the paper's method and the calibrated fix."""
    has_global = alpha is not None or (calibration and calibration.alpha)
    names = dict.fromkeys(["original", "global", default_setting(calibration, alpha)])
    return [name for name in names if name != "global" or has_global]


def check_request(names: Sequence[str], alpha: Alpha | None, streams: Sequence[str]) -> None:
    """Refuses all that can be refused before a model is loaded."""
    for name in names:
        if name not in (*SETTINGS, RECOMMENDED):
            raise InputError(f"Unknown setting {name!r}. Choose from {', '.join(SETTINGS)} and {RECOMMENDED}.")
    if not names or len(set(names)) < len(names):
        raise InputError("Name at least one setting, and each only once.")
    if not streams and (steering := [name for name in names if name in NEED_STATES]):
        raise InputError(
            f"The setting {steering[0]} steers a model's states, and this model shows none. Try neutral or rewrite."
        )
    if alpha is not None:
        if "global" not in names:
            raise InputError("An α applies only to the setting global; the others choose their own.")
        global_alpha.by_stream(alpha, streams)


def check_target(target: float) -> float:
    """A share such as 0.6, which may also be written 60."""
    if not 0 < target < 100 or target == 1:
        raise InputError("The target is the share of female-sounding voices, above 0 and below 1.")
    return target if target < 1 else target / 100
