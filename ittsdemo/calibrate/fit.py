"""A whole calibration: the direction, the search, the other settings, and the checks after them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ittsdemo.calibrate.anchor_states import anchor_states
from ittsdemo.calibrate.baselines import anchor_count_table, fit_eraser, tune_leace
from ittsdemo.calibrate.dev_set import DevSet, breadth_to_fit
from ittsdemo.calibrate.grid import grid_search, paper_search
from ittsdemo.calibrate.held_out import held_out_plan, try_held_out
from ittsdemo.calibrate.per_prompt import axis_through, find_ends, fit_adaptive, fit_balanced
from ittsdemo.calibrate.quick import quick_search
from ittsdemo.calibrate.resolve import direction_only
from ittsdemo.calibrate.trials import PASS, Point, Trials
from ittsdemo.render.renderer import Renderer
from ittsdemo.runtime.progress import Progress
from ittsdemo.scoring.quality import Quality
from ittsdemo.stats.verdict import DEFAULT_TOLERANCE
from ittsdemo.steering.calibration import Calibration
from ittsdemo.steering.gate import Gate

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
    in_use: Calibration | None  # What the new calibration must be no worse than.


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
    evidence["judge_revision"] = renderer.judge.revision
    trials.measure((0.0,) * len(base.directions), PASS)
    trials.base = base.replace(axis=axis_through(point, list(base.directions)))
    fitted: dict[str, Any] = {"alpha": point and trials.alpha(point)}

    if {"adaptive", "balanced"} & set(recipe.settings):
        # Dev alone is too narrow to place words that it lacks.
        pool = trials.prompts[:_MOST_PER_PROMPT_DEV] + breadth_to_fit(recipe.labels // 3, dev.texts)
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
    plan = held_out_plan(dev.held_out, recipe.gate, recipe.seed, max(PASS, recipe.labels // 4))
    held_out = try_held_out(renderer, plan, calibration, recipe.in_use, progress)
    evidence |= {"held_out": held_out.figures, "comparison": held_out.comparison}
    return calibration.replace(evidence=evidence, notes=[*held_out.notes, *calibration.notes])


def search(trials: Trials, kind: str, labels: int) -> Point | None:
    grid = trials.renderer.model.card.grid
    if kind == "paper":
        return paper_search(trials, grid)
    return quick_search(trials, labels) if kind == "quick" else grid_search(trials, labels, grid)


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
