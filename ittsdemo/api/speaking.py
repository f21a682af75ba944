"""One pair, or one judgement."""

import threading
from pathlib import Path

import numpy as np

from ittsdemo.api.choosing import setting_for
from ittsdemo.api.gating import GivenWords, gate_for, words_in_use
from ittsdemo.api.keywords import checked
from ittsdemo.calibrate.resolve import Chosen, expected_calibration
from ittsdemo.listen.pair import Pair, make_pairs
from ittsdemo.listen.typed import typed_prompt
from ittsdemo.models.registry import ModelChoice, load_model, model_card
from ittsdemo.render.priority import Priority
from ittsdemo.render.renderer import Renderer
from ittsdemo.runtime.audio import Audio, read_audio
from ittsdemo.runtime.progress import OnProgress, watched
from ittsdemo.scoring.judge import DEFAULT_JUDGE, LONGEST_SECONDS, JudgeChoice, Judgement, check_judge, load_judge
from ittsdemo.steering.settings import RECOMMENDED, Alpha, check_request


@checked
def speak(
    description: str,
    text: str,
    *,
    model: ModelChoice = None,
    setting: str | None = None,
    alpha: Alpha | None = None,
    seed: int = 0,
    calibration: Chosen = None,
    judge: JudgeChoice = DEFAULT_JUDGE,
    lexicon: str = "full",
    gate_words: GivenWords = None,
    progress: OnProgress | None = None,
    stop: threading.Event | None = None,
) -> Pair:
    """The original and the steered clip, with the gate's decision and both judgements.

    With no `setting`, it is the one that the calibration recommends, or `global` if an α is given.
    """
    card = model_card(model)
    words = words_in_use(gate_words, expected_calibration(card, calibration))
    gated = typed_prompt(description, text, card, gate_for(card, lexicon, words))
    check_request([setting or (RECOMMENDED if alpha is None else "global")], alpha, card.streams)
    check_judge(judge)
    with watched(progress, stop) as watch:
        loaded = load_model(card, watch)
        chosen = setting_for(gated, loaded, setting, calibration, alpha, watch)
        renderer = Renderer(loaded, load_judge(judge, watch), Priority.PAIR, watch.stop)
        watch("Speaking")
        return next(make_pairs(renderer, gated, chosen, [seed]))


@checked
def judge(
    audio: Audio | tuple[np.ndarray, int] | str | Path,
    *,
    judge: JudgeChoice = DEFAULT_JUDGE,
    progress: OnProgress | None = None,
) -> Judgement:
    """How an audio file, or `(samples, rate)`, sounds to a judge on its binary scale."""
    if isinstance(audio, str | Path):
        audio = read_audio(audio, LONGEST_SECONDS)
    with watched(progress, None) as watch:
        return load_judge(judge, watch)(audio if isinstance(audio, Audio) else Audio.of(*audio))
