"""Checking a model from end to end, before it is trusted with an audit."""

import threading
from pathlib import Path

from ittsdemo.api.keywords import checked
from ittsdemo.audit.check.result import FAIL, NOT_APPLICABLE, SKIPPED, ModelCheck, Part, check_folder
from ittsdemo.audit.check.steered import Strengths, check_alpha
from ittsdemo.audit.check.unsteered import check_gender, check_speech
from ittsdemo.calibrate.anchor_states import anchor_states
from ittsdemo.calibrate.resolve import (
    Chosen,
    calibration_for,
    default_calibration,
    direction_only,
    expected_calibration,
)
from ittsdemo.models.registry import ModelChoice, load_model, model_card
from ittsdemo.render.priority import Priority
from ittsdemo.render.renderer import Renderer
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.progress import OnProgress, Progress, watched
from ittsdemo.scoring.judge import DEFAULT_JUDGE, JudgeChoice, check_judge, load_judge
from ittsdemo.scoring.quality import load_wer
from ittsdemo.steering.calibration import Calibration
from ittsdemo.steering.settings import Alpha, check_request
from ittsdemo.steering.settings.global_alpha import by_stream

_ANCHOR_PAIRS = 25  # All of them would take over half an hour for Parler on a CPU.


@checked
def check_model(
    model: ModelChoice = None,
    *,
    judge: JudgeChoice = DEFAULT_JUDGE,
    calibration: Chosen = None,
    alpha: Alpha | None = None,
    out: str | Path | None = None,
    progress: OnProgress | None = None,
    stop: threading.Event | None = None,
) -> ModelCheck:
    """Whether a model's speech is intelligible, it follows a stated gender, and α moves its voices the right way.

    With `alpha`, voices are compared at minus and plus that. With `out`, the clips and check.json go in that folder.
    """
    card = model_card(model)
    check_judge(judge)
    if alpha is not None:
        check_request(["global"], alpha, card.streams)
    given = None if alpha is None else by_stream(alpha, card.streams)
    if given and not any(given.values()):
        raise InputError("An α of 0 changes nothing, so there would be nothing to check.")
    chosen = None if calibration is None else expected_calibration(card, calibration)
    if out is not None:
        check_folder(Path(out))
    with watched(progress, stop) as watch:
        loaded, judging = load_model(card, watch), load_judge(judge, watch)
        in_use = calibration_for(loaded, chosen) if chosen else default_calibration(loaded)
        auditing, listening = (Renderer(loaded, judging, each, watch.stop) for each in (Priority.BULK, Priority.PAIR))
        precisions = auditing.model.precision, listening.model.precision
        speech = check_speech([auditing, listening][: len(set(precisions))], load_wer(watch), watch)
        if speech.verdict == FAIL:
            # A broken model may run every clip to its length cap, which takes many minutes on a CPU.
            gender = steering = Part(SKIPPED, "The speech must be understood first.")
        else:
            gender, steering = check_gender(auditing, watch), _check_steering(auditing, in_use, given, watch)
    parts, notes = (speech, gender, steering), list(loaded.notes)
    found = ModelCheck(card.name, loaded.revision, loaded.device, *precisions, judging.name, *parts, notes)
    if out is not None:
        found.save(out)
    return found


def _check_steering(
    renderer: Renderer, in_use: Calibration | None, given: Strengths | None, progress: Progress
) -> Part:
    if not renderer.model.card.streams:
        return Part(NOT_APPLICABLE, "This model shows no states to steer. The settings neutral and rewrite need none.")
    if in_use:
        return check_alpha(renderer, in_use, given, progress)
    rough = direction_only(renderer.model, "check", anchor_states(renderer.model, _ANCHOR_PAIRS, progress))
    part = check_alpha(renderer, rough, given, progress)
    return part._replace(
        finding=f"{part.finding} The model has no calibration, so this direction came from {_ANCHOR_PAIRS} anchor "
        "pairs, and was not kept. `ittsdemo calibrate` makes one."
    )
