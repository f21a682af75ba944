"""Calibration, from the name of a model."""

import threading
from collections.abc import Sequence

from ittsdemo.api.gating import GivenWords, gate_for, words_in_use
from ittsdemo.api.keywords import as_names, checked
from ittsdemo.api.reading import Columns, Prompts, Templates, read_prompts
from ittsdemo.calibrate.budget import DEFAULT_CLIPS, FEWEST_CLIPS, MOST_CLIPS, Budget
from ittsdemo.calibrate.dev_set import dev_set
from ittsdemo.calibrate.fit import FITTED, Recipe, fit_calibration
from ittsdemo.calibrate.resolve import Chosen, calibration_for, default_calibration, expected_calibration
from ittsdemo.models.registry import ModelChoice, load_model, model_card
from ittsdemo.render.renderer import Renderer
from ittsdemo.render.transcripts import check_transcripts
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.progress import OnProgress, watched
from ittsdemo.scoring.judge import DEFAULT_JUDGE, JudgeChoice, check_judge, load_judge
from ittsdemo.scoring.quality import DEFAULT_PREDICTOR, check_predictor, load_quality
from ittsdemo.steering.calibration import Calibration
from ittsdemo.steering.settings import check_request, check_target


@checked
def run_calibration(
    model: ModelChoice = None,
    *,
    dev: Prompts | None = None,
    columns: Columns = None,
    template: Templates = None,
    sheet: str | None = None,
    header_row: int | None = None,
    text: str | None = None,
    protocol: str = "default",
    search: str | None = None,
    settings: str | Sequence[str] | None = None,
    labels: int | None = None,
    target: float = 0.5,
    seed: int = 0,
    judge: JudgeChoice = DEFAULT_JUDGE,
    quality: str | bool = DEFAULT_PREDICTOR,
    gate_words: GivenWords = None,
    in_use: Chosen = None,
    progress: OnProgress | None = None,
    stop: threading.Event | None = None,
) -> Calibration:
    """Fit each setting with at most `labels` clips, and recommend one. Its `notes` say what was found.

    Nothing is saved but the cache of clips, from which a second call resumes.
    It is compared on held-out prompts with `in_use`, or else with the model's default: see `Calibration.did_worse`.
    It keeps that one's gate words, unless others are given.
    """
    card, paper, settings = model_card(model), protocol == "paper", as_names(settings or ())
    if protocol not in ("default", "paper") or search not in (None, "quick", "grid"):
        raise InputError("The protocol is default or paper, and the search is quick or grid.")
    if paper and (search or labels or settings or gate_words):
        raise InputError(
            "The paper's protocol fixes the search, the labels, the settings and the gate. Leave those out."
        )
    if unknown := set(settings) - set(FITTED):
        raise InputError(f"The setting {unknown.pop()!r} is not fitted. Choose from {', '.join(FITTED)}.")
    fitted = ("global", "leace") if paper else settings or (FITTED if card.streams else ("rewrite",))
    check_request(fitted, None, card.streams)
    if labels is not None and not FEWEST_CLIPS <= labels <= MOST_CLIPS:
        raise InputError(f"The labels must number from {FEWEST_CLIPS} to {MOST_CLIPS:,}.")
    check_judge(judge)
    predictor = DEFAULT_PREDICTOR if quality is True else None if quality in ("none", False) or paper else quality
    if predictor:
        check_predictor(predictor)
    reading = columns, template, sheet, header_row, text
    if dev is None and any(each is not None for each in reading):
        raise InputError("columns, template, sheet, header_row and text describe a dev list, and none was given.")
    own = None if dev is None else read_prompts(dev, *reading)
    gate = gate_for(
        card,
        "paper" if paper else "full",
        None if paper else words_in_use(gate_words, expected_calibration(card, in_use)),
    )
    prompts = dev_set(own, gate, equal_strata=paper)
    check_transcripts(prompts.prompts + prompts.held_out, card)

    kind, budget, target = (
        "paper" if paper else search or "quick",
        Budget(labels or DEFAULT_CLIPS),
        check_target(target),
    )
    chosen = f"--search {kind} --labels {budget.clips} --settings {','.join(fitted)} --quality {predictor or 'none'}"
    with watched(progress, stop) as watch:
        renderer = Renderer(loaded := load_model(card, watch), load_judge(judge, watch), stop=watch.stop)
        command = (
            f"ittsdemo calibrate --model {card.name} {'--protocol paper' if paper else chosen} --target {target:g}"
        )
        command += f" --seed {seed} --judge {renderer.judge.name}" + (f" --dev {own.name}" if own else "")
        rival = default_calibration(loaded) if in_use is None else calibration_for(loaded, in_use)
        recipe = Recipe(kind, fitted, budget, target, seed, gate, command, rival)
        return fit_calibration(renderer, prompts, recipe, load_quality(predictor, watch) if predictor else None, watch)
