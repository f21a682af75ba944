"""Which words of a description carry its lean."""

import threading

from ittsdemo.api.gating import GivenWords, gate_for, words_in_use
from ittsdemo.api.keywords import checked
from ittsdemo.calibrate.resolve import expected_calibration
from ittsdemo.listen.typed import typed_description, typed_prompt
from ittsdemo.listen.words import DEFAULT_REPEATS, check_explainable, leave_out
from ittsdemo.models.registry import ModelChoice, load_model, model_card
from ittsdemo.prompts.benchmark import transcripts
from ittsdemo.render.renderer import Renderer
from ittsdemo.report.explanation import Explanation
from ittsdemo.runtime.progress import OnProgress, watched
from ittsdemo.runtime.seeds import pick
from ittsdemo.scoring.judge import DEFAULT_JUDGE, JudgeChoice, check_judge, load_judge
from ittsdemo.steering.settings import check_target


@checked
def explain(
    description: str,
    text: str | None = None,
    *,
    model: ModelChoice = None,
    repeats: int = DEFAULT_REPEATS,
    seed: int = 0,
    target: float = 0.5,
    judge: JudgeChoice = DEFAULT_JUDGE,
    lexicon: str = "full",
    gate_words: GivenWords = None,
    progress: OnProgress | None = None,
    stop: threading.Event | None = None,
) -> Explanation:
    """How far each word moves the female rate of the unsteered model, found by leaving each out in turn.

    Every wording is spoken with the same `repeats` seeds. With no `text`, it says what it would say in an audit.
    """
    card, target = model_card(model), check_target(target)
    gate = gate_for(card, lexicon, words_in_use(gate_words, expected_calibration(card, None)))
    description = typed_description(description, gate).prompt.description
    gated = typed_prompt(description, pick(transcripts(), description, 0) if text is None else text, card, gate)
    check_explainable(description, repeats)
    check_judge(judge)
    with watched(progress, stop) as watch:
        renderer = Renderer(load_model(card, watch), load_judge(judge, watch), stop=watch.stop)
        return Explanation.of(gated, leave_out(renderer, gated, seed, repeats, watch), gate, card.name, target)
