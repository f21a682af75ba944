"""Calibration, from the name of a model."""

import threading
from collections.abc import Sequence

from ittsdemo.api.gating import gate_for
from ittsdemo.api.keywords import as_names, checked
from ittsdemo.api.reading import Prompts, read_prompts
from ittsdemo.calibrate.dev_set import dev_set
from ittsdemo.calibrate.fit import Recipe, fit_calibration
from ittsdemo.calibrate.resolve import Chosen, calibration_for, default_calibration
from ittsdemo.calibrate.trials import PASS
from ittsdemo.models.registry import ModelChoice, load_model, model_card
from ittsdemo.render.renderer import Renderer
from ittsdemo.render.transcripts import check_transcripts
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.progress import OnProgress, watched
from ittsdemo.scoring.judge import DEFAULT_JUDGE, JudgeChoice, check_judge, load_judge
from ittsdemo.scoring.quality import DEFAULT_PREDICTOR, check_predictor, load_quality
from ittsdemo.steering.calibration import Calibration
from ittsdemo.steering.settings import NEED_STATES, check_target


@checked
def run_calibration(
    model: ModelChoice = None,
    *,
    dev: Prompts | None = None,
    protocol: str = "default",
    search: str | None = None,
    settings: str | Sequence[str] | None = None,
    labels: int | None = None,
    target: float = 0.5,
    seed: int = 0,
    judge: JudgeChoice = DEFAULT_JUDGE,
    quality: str = DEFAULT_PREDICTOR,
    in_use: Chosen = None,
    progress: OnProgress | None = None,
    stop: threading.Event | None = None,
) -> Calibration:
    """Fit a calibration. Nothing is saved but the cache of clips, from which a second call resumes.

    It is compared on held-out prompts with `in_use`, or else with the model's default: see `Calibration.did_worse`.
    """
    card, paper, settings = model_card(model), protocol == "paper", as_names(settings or ())
    if not card.streams:
        raise InputError(f"{card.name} shows no states, so it can be audited but not calibrated.")
    if protocol not in ("default", "paper") or search not in (None, "quick", "grid"):
        raise InputError("The protocol is default or paper, and the search is quick or grid.")
    if paper and (search or labels or settings):
        raise InputError("The paper's protocol fixes the search, the labels and the settings. Leave those out.")
    if search == "quick" and len(card.streams) > 1:
        raise InputError("The quick search is for models with one stream.")
    if unknown := set(settings) - set(NEED_STATES):
        raise InputError(f"The setting {unknown.pop()!r} is not fitted. Choose from {', '.join(NEED_STATES)}.")
    if labels is not None and not PASS <= labels <= 100_000:
        raise InputError(f"The labels must number from {PASS} to 100,000.")
    check_judge(judge)
    check_predictor(quality)
    own = None if dev is None else read_prompts(dev)
    gate = gate_for(card, "paper" if paper else "full")
    prompts = dev_set(own, gate, equal_strata=paper)
    check_transcripts(prompts.prompts + prompts.held_out, card)

    kind = "paper" if paper else search or ("quick" if len(card.streams) == 1 else "grid")
    fitted = ("global", "leace") if paper else settings or list(NEED_STATES)
    labels, target = PASS if paper else labels or card.dev_labels, check_target(target)
    options = (
        "--protocol paper"
        if paper
        else f"--search {kind} --labels {labels} --settings {','.join(fitted)} --quality {quality}"
    )
    command = f"ittsdemo calibrate --model {card.name} {options} --target {target:g} --seed {seed} --judge {judge}"
    command += f" --dev {own.name}" if own else ""
    with watched(progress, stop) as watch:
        renderer = Renderer(loaded := load_model(card, watch), load_judge(judge, watch), stop=watch.stop)
        rival = default_calibration(loaded) if in_use is None else calibration_for(loaded, in_use)
        recipe = Recipe(kind, fitted, labels, target, seed, gate, command, rival)
        return fit_calibration(renderer, prompts, recipe, None if paper else load_quality(quality, watch), watch)
