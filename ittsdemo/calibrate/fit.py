"""A whole calibration: the direction, the search, the other settings, and the checks after them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ittsdemo.audit.clip_table import completed
from ittsdemo.audit.plan import Plan
from ittsdemo.audit.run import clip_fields, job_chunks, prompt_fields
from ittsdemo.audit.sources import Spoken
from ittsdemo.audit.summary import summarise
from ittsdemo.audit.verdict import DEFAULT_TOLERANCE
from ittsdemo.calibrate.anchor_states import anchor_states
from ittsdemo.calibrate.baselines import anchor_count_table, fit_eraser, tune_leace
from ittsdemo.calibrate.dev_set import DevSet
from ittsdemo.calibrate.grid import grid_search, paper_search
from ittsdemo.calibrate.per_prompt import axis_through, find_ends, fit_adaptive, fit_balanced
from ittsdemo.calibrate.quick import quick_search
from ittsdemo.calibrate.resolve import direction_only
from ittsdemo.calibrate.trials import PASS, Point, Trials
from ittsdemo.progress import Progress
from ittsdemo.prompts.breadth import breadth_prompts
from ittsdemo.render.renderer import Renderer
from ittsdemo.scoring.quality import Quality
from ittsdemo.steering.calibration import Calibration
from ittsdemo.steering.gate import Gate
from ittsdemo.steering.settings import NEED_STATES, Setting

_MOST_PER_PROMPT_DEV = 2000


@dataclass(frozen=True)
class Recipe:
    search: str  # "quick", "grid" or "paper".
    settings: Sequence[str]
    labels: int
    target: float
    seed: int
    gate: Gate
    command: str


def fit_calibration(
    renderer: Renderer, dev: DevSet, recipe: Recipe, quality: Quality | None, progress: Progress
) -> Calibration:
    model = renderer.model
    base = direction_only(model.card, model, recipe.command, progress).replace(
        status="uncalibrated",
        alpha=None,
        target=recipe.target,
        judge=renderer.judge.name,
        gate=recipe.gate.lexicon,
        dev=dev.record,
    )
    trials = Trials(renderer, base, dev.prompts, dev.weights, quality, recipe.seed, progress)
    point = search(trials, recipe.search, recipe.labels)
    evidence: dict[str, Any] = {"search": recipe.search, "search_labels": trials.spent, "seed": recipe.seed}
    trials.measure((0.0,) * len(base.directions), PASS)
    trials.base = base.replace(axis=axis_through(point, list(base.directions)))
    fitted: dict[str, Any] = {"alpha": point and trials.alpha(point)}

    if {"adaptive", "balanced"} & set(recipe.settings):
        # Dev alone is too narrow to place words that it lacks.
        pool = trials.prompts[:_MOST_PER_PROMPT_DEV] + breadth_prompts(recipe.labels // 3, dev.texts)
        pool.sort(key=lambda prompt: prompt.id)
        ends = find_ends(trials, pool)
        evidence["ends"] = [{"steps": end.steps, "quality": end.outcome.quality} for end in ends]
        evidence["end_candidates"] = [{"steps": steps} | outcome.as_json() for steps, outcome in trials.probes]
        if "balanced" in recipe.settings:
            fitted["balanced"] = fit_balanced(trials, ends, recipe.labels)
        if "adaptive" in recipe.settings:
            fitted["adaptive"] = fit_adaptive(trials, ends, pool, recipe.labels)
    anchors = anchor_states(model)
    if "leace" in recipe.settings:
        fitted["leace"], evidence["leace"] = tune_leace(trials, fit_eraser(*anchors))
    if point:
        evidence["anchor_counts"] = anchor_count_table(trials, *anchors, point, max(PASS, recipe.labels // 4))
    evidence["candidates"] = [
        {"alpha": trials.alpha(at)} | trials.outcomes[at].as_json() for at in sorted(trials.outcomes)
    ]
    evidence["all_labels"] = trials.spent

    usable = any(fitted.get(name) for name in ("alpha", "adaptive", "balanced"))
    calibration = trials.base.replace(
        **fitted, status="measured" if usable else "uncalibrated", notes=_notes(trials, point, fitted)
    )
    if dev.held_out:
        evidence["held_out"] = _on_held_out(renderer, calibration, dev, recipe, progress)
    return calibration.replace(evidence=evidence)


def search(trials: Trials, kind: str, labels: int) -> Point | None:
    grid = trials.renderer.model.card.grid
    if kind == "paper":
        return paper_search(trials, grid)
    return quick_search(trials, labels) if kind == "quick" else grid_search(trials, labels, grid)


def available_settings(calibration: Calibration) -> list[str]:
    return [name for name in NEED_STATES if getattr(calibration, "alpha" if name == "global" else name) is not None]


def _notes(trials: Trials, point: Point | None, fitted: dict[str, Any]) -> list[str]:
    notes = []
    if point is None:
        notes.append("No single α is acceptable: each left a stratum at 0% or 100%, or cost too much quality.")
    elif (errors := trials.outcomes[point].errors)[2] > 2 * DEFAULT_TOLERANCE:
        notes.append(
            f"On dev, the best single α leaves the total {errors[0]:.1f} pp off and one stratum {errors[2]:.1f} pp off."
        )
    for name in ("adaptive", "balanced"):
        if name in fitted and fitted[name] is None:
            notes.append(
                f"{name} could not be fitted: steering does not move this model's voices within the quality margins."
            )
    if (balanced := fitted.get("balanced")) and balanced.female_odds in (0, 1):
        notes.append("balanced cannot reach the target within the quality margins.")
    return notes


def _on_held_out(
    renderer: Renderer, calibration: Calibration, dev: DevSet, recipe: Recipe, progress: Progress
) -> dict[str, Any]:
    settings = [
        Setting(name, calibration) for name in ("original", *available_settings(calibration)) if name != "leace"
    ]
    labels = max(PASS, recipe.labels // 4)
    plan = Plan(dev.held_out, recipe.gate, recipe.seed, repeats=-(-labels // len(dev.held_out)), limit=labels)
    rows, total = [], len(plan) * len(settings)
    for jobs in job_chunks(plan, settings):
        for result in Spoken(renderer).results(jobs):
            gated = result.job[0].gated
            rows.append(prompt_fields(gated) | clip_fields(result) | {"prompt_id": gated.prompt.id})
            progress("Trying the held-out half", len(rows), total)
    return summarise(completed(pd.DataFrame(rows)), calibration.target, DEFAULT_TOLERANCE)
