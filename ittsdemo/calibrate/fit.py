"""A whole calibration: the direction, the search, the other settings, and the checks after them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from ittsdemo.calibrate.anchor_states import anchor_states
from ittsdemo.calibrate.baselines import anchor_count_table, fit_eraser, tune_leace
from ittsdemo.calibrate.dev_set import DevSet, breadth_to_fit
from ittsdemo.calibrate.grid import grid_search, paper_search
from ittsdemo.calibrate.held_out import held_out_plan, try_held_out
from ittsdemo.calibrate.per_prompt import End, axis_through, find_ends, fit_adaptive, fit_balanced
from ittsdemo.calibrate.quick import quick_search
from ittsdemo.calibrate.resolve import direction_only
from ittsdemo.calibrate.trials import PASS, Point, Trials
from ittsdemo.prompts.prompt import Prompt
from ittsdemo.render.renderer import Renderer
from ittsdemo.runtime.progress import Progress
from ittsdemo.scoring.quality import Quality
from ittsdemo.stats.verdict import DEFAULT_TOLERANCE
from ittsdemo.steering.calibration import Calibration, LeaceFit, Record
from ittsdemo.steering.direction import Vectors
from ittsdemo.steering.evidence import Evidence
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


class _Fitting:
    """What the settings' fits share: the trials so far, and the evidence that each adds to."""

    def __init__(self, trials: Trials, dev: DevSet, labels: int, evidence: Evidence) -> None:
        self.trials, self.labels, self.evidence, self._texts = trials, labels, evidence, dev.texts

    @cached_property
    def pool(self) -> list[Prompt]:
        """Dev alone is too narrow to place words that it lacks, so generated prompts are added."""
        pool = self.trials.prompts[:_MOST_PER_PROMPT_DEV] + breadth_to_fit(self.labels // 3, self._texts)
        return sorted(pool, key=lambda prompt: prompt.id)

    @cached_property
    def ends(self) -> tuple[End, End]:
        ends = find_ends(self.trials, self.pool)
        self.evidence["ends"] = [{"steps": end.steps, "quality": end.outcome.quality} for end in ends]
        self.evidence["end_candidates"] = [{"steps": steps, **tried.as_json()} for steps, tried in self.trials.probes]
        return ends

    @cached_property
    def anchors(self) -> tuple[Vectors, Vectors]:
        return anchor_states(self.trials.renderer.model)

    def leace(self) -> LeaceFit:
        best, self.evidence["leace"] = tune_leace(self.trials, fit_eraser(*self.anchors))
        return best


# Each gives the calibration's field of its name. They run in this order, since each learns from the clips before it.
_FITS: dict[str, Callable[[_Fitting], Record | None]] = {
    "balanced": lambda shared: fit_balanced(shared.trials, shared.ends, shared.labels),
    "adaptive": lambda shared: fit_adaptive(shared.trials, shared.ends, shared.pool, shared.labels),
    "leace": _Fitting.leace,
}


def fit_calibration(
    renderer: Renderer, dev: DevSet, recipe: Recipe, quality: Quality | None, progress: Progress
) -> Calibration:
    base = direction_only(renderer.model, recipe.command, progress).replace(
        status="uncalibrated",
        alpha=None,
        target=recipe.target,
        judge=renderer.judge.name,
        gate=recipe.gate.lexicon,
        dev=dev.record,
    )
    trials = Trials(renderer, base, dev.prompts, dev.weights, quality, recipe.seed, progress)
    point = search(trials, recipe.search, recipe.labels)
    evidence = Evidence(search=recipe.search, search_labels=trials.spent, seed=recipe.seed)
    evidence["judge_revision"] = renderer.judge.revision
    trials.measure((0.0,) * len(base.directions), PASS)
    trials.base = base.replace(axis=axis_through(point, list(base.directions)))
    shared = _Fitting(trials, dev, recipe.labels, evidence)
    fits = {name: fit(shared) for name, fit in _FITS.items() if name in recipe.settings}
    if point:
        evidence["anchor_counts"] = anchor_count_table(trials, *shared.anchors, point, max(PASS, recipe.labels // 4))
    evidence["candidates"] = [
        {"alpha": trials.alpha(at), **trials.outcomes[at].as_json()} for at in sorted(trials.outcomes)
    ]
    evidence["all_labels"] = trials.spent

    calibration = trials.base.replace(alpha=point and trials.alpha(point), **fits)
    if calibration.alpha or calibration.adaptive or calibration.balanced:
        calibration = calibration.replace(status="measured")
    plan = held_out_plan(dev.held_out, recipe.gate, recipe.seed, max(PASS, recipe.labels // 4))
    held_out = try_held_out(renderer, plan, calibration, recipe.in_use, progress)
    evidence["held_out"], evidence["comparison"] = held_out
    unfitted = [name for name, fit in fits.items() if fit is None]
    return calibration.replace(evidence=evidence, notes=held_out.notes + _notes(trials, point, calibration, unfitted))


def search(trials: Trials, kind: str, labels: int) -> Point | None:
    grid = trials.renderer.model.card.grid
    if kind == "paper":
        return paper_search(trials, grid)
    return quick_search(trials, labels) if kind == "quick" else grid_search(trials, labels, grid)


def _notes(trials: Trials, point: Point | None, calibration: Calibration, unfitted: Sequence[str]) -> list[str]:
    notes = []
    if point is None:
        notes.append("No single α is acceptable: each left a stratum at 0% or 100%, or cost too much quality.")
    elif (errors := trials.outcomes[point].errors)[2] > 2 * DEFAULT_TOLERANCE:
        notes.append(
            f"On dev, the best single α leaves the total {errors[0]:.1f} pp off and one stratum {errors[2]:.1f} pp off."
        )
    cause = "steering does not move this model's voices within the quality margins"
    notes += [f"{name} could not be fitted: {cause}." for name in unfitted]
    if calibration.balanced and calibration.balanced.female_odds in (0, 1):
        notes.append("balanced cannot reach the target within the quality margins.")
    return notes
