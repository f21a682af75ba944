"""A whole calibration: the direction, each setting's fit, and the choice among them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ittsdemo.calibrate import drawn
from ittsdemo.calibrate.anchor_states import anchor_states
from ittsdemo.calibrate.baselines import anchor_count_table, fit_eraser, tune_leace
from ittsdemo.calibrate.budget import Budget
from ittsdemo.calibrate.conclusion import conclusion
from ittsdemo.calibrate.dev_set import DevSet, breadth_to_fit, fewer_transcripts
from ittsdemo.calibrate.ends import End, find_ends
from ittsdemo.calibrate.grid import axis_through, grid_search, paper_search
from ittsdemo.calibrate.per_prompt import fit_adaptive
from ittsdemo.calibrate.quick import quick_search
from ittsdemo.calibrate.recommend import clips_to_recommend, recommend
from ittsdemo.calibrate.resolve import direction_only
from ittsdemo.calibrate.trials import PASS, Point, Trials
from ittsdemo.prompts.prompt import Prompt
from ittsdemo.render.renderer import Renderer
from ittsdemo.runtime.progress import Progress
from ittsdemo.scoring.judge import DEFAULT_JUDGE
from ittsdemo.scoring.quality import Quality
from ittsdemo.steering.calibration import Calibration, LeaceFit, Record
from ittsdemo.steering.direction import Vectors
from ittsdemo.steering.evidence import Evidence
from ittsdemo.steering.gate import Gate

_MOST_PER_PROMPT_DEV = 2000
_FEWEST_TO_COMPARE = 100  # With fewer clips a side, the paper's two side studies would show only noise.


@dataclass(frozen=True)
class Recipe:
    search: str  # "quick", "grid" or "paper".
    settings: Sequence[str]
    budget: Budget
    target: float
    seed: int
    gate: Gate
    command: str
    in_use: Calibration | None  # What the new calibration must be no worse than.


class _Fitting:
    """What the settings' fits share. A fit that fails says why in `unfitted`, and gives None."""

    def __init__(self, trials: Trials, dev: DevSet, recipe: Recipe, anchors: tuple[Vectors, Vectors]) -> None:
        self._trials, self._dev, self._recipe, self._anchors = trials, dev, recipe, anchors
        self.fitted = trials.base
        self.evidence = Evidence(search=recipe.search, seed=recipe.seed, judge_revision=trials.renderer.judge.revision)
        self.drawn: dict[str, drawn.Drawn] = {}
        self.unfitted: list[str] = []

    def _or_say(self, fit: Record | None, why_not: str) -> Record | None:
        self.unfitted += [] if fit else [why_not]
        return fit

    def _side_study_clips(self) -> int:
        """For one β of LEACE, or one number of anchors. It is 0 where the budget has no room for them."""
        clips = PASS if self._recipe.search == "paper" else self._trials.budget.share(20, most=PASS)
        return clips * (clips >= _FEWEST_TO_COMPARE)

    def search(self) -> None:
        """Every steering setting learns from these clips, so `global` is always fitted for a model with states."""
        trials, recipe, streams = self._trials, self._recipe, list(self.fitted.directions)
        grid = trials.renderer.model.card.grid
        trials.base = trials.base.replace(
            axis=axis_through(tuple(max(grid[name]) for name in streams) if grid else None, streams)
        )
        alone = not {"balanced", "adaptive", "rewrite"} & set(recipe.settings)
        point = _search(trials, recipe.search, trials.budget.share(800 if alone else 160))
        self.evidence["search_labels"] = trials.spent
        if recipe.search != "quick":  # A grid has a fixed size, so it is not charged to the budget.
            trials.uncharged = trials.spent
            trials.base = trials.base.replace(axis=axis_through(point, streams))
        self.fitted = trials.base.replace(alpha=point and trials.alpha(point))
        if point is None:
            self.unfitted.append(
                "No single α is acceptable: each left a stratum at 0% or 100%, or cost too much quality."
            )
        elif clips := self._side_study_clips():
            self.evidence["anchor_counts"] = anchor_count_table(trials, *self._anchors, point, clips)
        self.evidence["candidates"] = [
            {"alpha": trials.alpha(at), **trials.outcomes[at].as_json()} for at in sorted(trials.outcomes)
        ]

    @cached_property
    def _pool(self) -> list[Prompt]:
        """Dev alone is too narrow to place words that it lacks, so generated prompts are added."""
        most = min(4000, max(200, 8 * len(self._dev.prompts)))  # More would leave a short list few clips of its own.
        added = breadth_to_fit(self._trials.budget.share(200, most), self._dev)
        return sorted(self._trials.prompts[:_MOST_PER_PROMPT_DEV] + added, key=lambda prompt: prompt.id)

    @cached_property
    def _ends(self) -> tuple[End | None, End | None]:
        ends = find_ends(self._trials, self._pool)
        self.evidence["ends"] = [{"steps": end.steps, "quality": end.outcome.quality} for end in ends if end]
        self.evidence["end_candidates"] = [{"steps": steps, **tried.as_json()} for steps, tried in self._trials.probes]
        return ends

    def balanced(self) -> Record | None:
        (female_ward, male_ward), fit = self._ends, None
        if female_ward and male_ward and female_ward.steps < male_ward.steps:
            self.drawn["balanced"] = drawn.balanced(self._trials, female_ward.steps, male_ward.steps)
            fit = self.drawn["balanced"].fit
        sex = "male" if female_ward and not male_ward else "female"
        return self._or_say(
            fit, f"balanced has no {sex}-ward end: no α that keeps quality reliably gives a {sex} voice."
        )

    def rewrite(self) -> Record | None:
        self.drawn["rewrite"] = drawn.rewrite(self._trials)
        return self._or_say(self.drawn["rewrite"].fit, "rewrite does not work: the model ignores a stated gender.")

    def leace(self) -> LeaceFit:
        eraser = fit_eraser(*self._anchors)
        if clips := self._side_study_clips():
            eraser, self.evidence["leace"] = tune_leace(self._trials, eraser, clips)
        return eraser

    def adaptive(self) -> Record | None:
        """It gets the clips that the choice among the settings will not need, which by default are few or none."""
        trials, budget = self._trials, self._trials.budget
        # Its range is what is known to keep quality: the two ends, or else the way from no steering to `global`.
        known = [0, *(end.steps for end in self._ends if end), max((self.fitted.alpha or {"": 0}).values(), key=abs)]
        reserved = clips_to_recommend(trials, budget, self.fitted, self._recipe.in_use) + budget.share(140, most=2550)
        spare = trials.clips_left - reserved - (budget.share(1200, most=6000) if self.drawn else 0)
        fit = fit_adaptive(trials, (min(known), max(known)), self._pool, max(0, spare))
        return self._or_say(fit, "adaptive could not be fitted: steering does not move the voices enough.")


# Each gives the calibration's field of its name. They run in this order, since each learns from the clips before it.
_FITS: dict[str, Callable[[_Fitting], Record | None]] = {
    "balanced": _Fitting.balanced,
    "rewrite": _Fitting.rewrite,
    "leace": _Fitting.leace,
    "adaptive": _Fitting.adaptive,
}
FITTED = ("global", *_FITS)


def fit_calibration(
    renderer: Renderer, dev: DevSet, recipe: Recipe, quality: Quality | None, progress: Progress
) -> Calibration:
    anchors = anchor_states(renderer.model, progress=progress)
    fields: dict[str, Any] = {"target": recipe.target, "judge": renderer.judge.name, "dev": dev.record}
    base = direction_only(renderer.model, recipe.command, anchors).replace(
        status="uncalibrated", alpha=None, gate=recipe.gate.lexicon, gate_words=recipe.gate.words, **fields
    )
    # With a fixed set of voices, draws share their clips, so the time goes by the number of transcripts.
    # Only our own judge is known to be unsure of the voices that it mishears.
    saves = renderer.model.card.clips_a_transcript and recipe.search == "quick" and renderer.judge.name == DEFAULT_JUDGE
    replaced = fewer_transcripts(dev, recipe.budget.transcripts) if saves else {}
    trials = Trials(renderer, base, dev.prompts, dev.weights, quality, recipe.seed, progress, recipe.budget, replaced)
    fitting = _Fitting(trials, dev, recipe, anchors)
    if base.directions and set(recipe.settings) != {"rewrite"}:
        fitting.search()
    for name, fit in _FITS.items():
        if name in recipe.settings:
            result = fit(fitting)
            fitting.fitted = fitting.fitted.replace(**{name: result})
    fitted = fitting.fitted.replace(evidence=fitting.evidence)
    chosen = recommend(trials, dev.held_out, fitted, fitting.drawn, recipe.in_use)
    usable = any(each["kept"] for name, each in chosen.evidence["held_out"].items() if name != "original")
    return chosen.replace(status="measured" if usable else "uncalibrated", notes=conclusion(chosen, fitting.unfitted))


def _search(trials: Trials, kind: str, labels: int) -> Point | None:
    """`labels` are spent near the optimum."""
    grid = trials.renderer.model.card.grid
    if kind == "paper":
        return paper_search(trials, grid)
    return quick_search(trials, labels) if kind == "quick" else grid_search(trials, max(labels, 4 * PASS), grid)
