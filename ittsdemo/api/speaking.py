"""One pair, or one judgement, from the names of a model and a judge."""

from collections.abc import Sequence
from pathlib import Path

from ittsdemo.api.gating import gate_for
from ittsdemo.calibrate.resolve import Chosen, calibration_for, expected_calibration
from ittsdemo.listen.line import read_line
from ittsdemo.listen.pair import Pair, make_pairs
from ittsdemo.models.protocol import Model
from ittsdemo.models.registry import load_model, model_card
from ittsdemo.render.priority import Priority
from ittsdemo.render.renderer import Renderer
from ittsdemo.runtime.audio import Audio, read_audio
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.progress import Progress, silent
from ittsdemo.scoring.judge import DEFAULT_JUDGE, LONGEST_SECONDS, Judgement, check_judge_name, load_judge
from ittsdemo.steering.settings import (
    NEED_STATES,
    Alpha,
    Setting,
    check_request,
    default_setting,
    make_setting,
    usual_settings,
)


def speak(
    description: str,
    text: str,
    *,
    model: str | None = None,
    setting: str | None = None,
    alpha: Alpha | None = None,
    seed: int = 0,
    calibration: Chosen = None,
    judge: str = DEFAULT_JUDGE,
    lexicon: str = "full",
    progress: Progress = silent,
) -> Pair:
    """The original and the steered clip, with the gate's decision and both judgements.

    With no `setting`, it is `balanced` where the calibration has it and no α is given, and otherwise `global`.
    """
    card = model_card(model)
    line = read_line(description, text, card, gate_for(card.name, lexicon))
    check_request([setting or "global"], alpha, card.streams)
    check_judge_name(judge)
    loaded = load_model(card.name, progress)
    # A line that the gate keeps unsteered needs no calibration.
    chosen = (
        settings_for(loaded, [setting], calibration, alpha, None, progress)[0][0]
        if line.steerable
        else Setting(setting or default_setting(expected_calibration(card, calibration), alpha))
    )
    renderer = Renderer(loaded, load_judge(judge, progress), Priority.PAIR)
    progress("Speaking", 0, 0)
    return next(make_pairs(renderer, line, chosen, [seed]))


def settings_for(
    model: Model,
    names: Sequence[str | None] | None,
    chosen: Chosen,
    alpha: Alpha | None,
    target: float | None,
    progress: Progress,
) -> tuple[list[Setting], float]:
    """The named settings, or else the usual ones, and the target that they aim at. A name of None is the default."""
    needed = chosen is not None or names is None or any(name in (None, *NEED_STATES) for name in names)
    calibration = calibration_for(model, chosen, progress) if needed else None
    default = default_setting(calibration, alpha)
    resolved = usual_settings(calibration, alpha) if names is None else [name or default for name in names]
    aimed = calibration.target if calibration else 0.5
    if target not in (None, aimed) and {*NEED_STATES} & {*resolved} - ({"global"} if alpha is not None else set()):
        raise InputError(
            f"The calibration aims at {aimed:.0%} female, not {target:.0%}. Calibrate to that target first."
        )
    return [make_setting(name, calibration, alpha, target or aimed) for name in resolved], target or aimed


def judge(audio: Audio | str | Path, *, judge: str = DEFAULT_JUDGE, progress: Progress = silent) -> Judgement:
    """How a clip or audio file sounds to a judge, on its binary scale."""
    clip = audio if isinstance(audio, Audio) else read_audio(audio, LONGEST_SECONDS)
    return load_judge(judge, progress)(clip)
