"""Choosing the setting to recommend, and comparing it with what is in use."""

from collections.abc import Mapping, Sequence

from ittsdemo.calibrate.budget import Budget
from ittsdemo.calibrate.drawn import Drawn
from ittsdemo.calibrate.held_out import HeldOut, clips_a_side
from ittsdemo.calibrate.trials import Trials
from ittsdemo.prompts.prompt import Prompt
from ittsdemo.steering.calibration import Calibration
from ittsdemo.steering.evidence import Evidence, HeldOutFigures
from ittsdemo.steering.settings import ORIGINAL, Setting, available_settings, make_setting, usual_settings

_NOT_RECOMMENDED = ("leace",)  # It is the paper's baseline, and is fitted only to be compared with.
# Scores this close, in pp, differ by chance, and then `balanced` wins: it holds without changing the user's words.
_BALANCED_PREFERRED_BY = 2
_MOST_FAILED = 0.1  # A setting may leave this share of its clips without a voice, beyond the untouched model's.


def _candidates(calibration: Calibration) -> dict[str, Setting]:
    names = [name for name in available_settings(calibration) if name not in _NOT_RECOMMENDED]
    return {name: make_setting(name, calibration, target=calibration.target) for name in ("original", *names)}


def _in_use(calibration: Calibration | None) -> Setting:
    return (
        make_setting(usual_settings(calibration)[-1], calibration, target=calibration.target)
        if calibration
        else ORIGINAL
    )


def clips_to_recommend(trials: Trials, budget: Budget, calibration: Calibration, in_use: Calibration | None) -> int:
    """The most that `recommend` needs, apart from what it spends on the winner's odds."""
    counts = [len(setting.sides()) for setting in {*_candidates(calibration).values(), _in_use(in_use)}]
    held_out = sum(sides * clips_a_side(budget, sides) for sides in counts)
    return held_out + trials.quality_clips_wanted(_candidates(calibration).values())


def recommend(
    trials: Trials,
    prompts: Sequence[Prompt],
    fitted: Calibration,
    drawn: Mapping[str, Drawn],
    in_use: Calibration | None,
) -> Calibration:
    """The winner is the setting with the smallest held-out error among those that keep quality."""
    # A search that needed many tries leaves fewer clips for this.
    budgets = (Budget(trials.budget.clips * tenths // 10) for tenths in range(10, 0, -1))
    fitting = (each for each in budgets if clips_to_recommend(trials, each, fitted, in_use) <= trials.clips_left)
    held_out = HeldOut(trials, prompts, next(fitting, Budget(0)))
    settings, rival = _candidates(fitted), _in_use(in_use)
    tried = {name: held_out.measure(setting) for name, setting in settings.items()}
    rival_tried = held_out.measure(rival)
    scores = {name: held_out.best_score(each) for name, each in tried.items()}
    failed = {name: each.failed / each.clips for name, each in tried.items()}
    quality = {name: trials.quality(setting) for name, setting in settings.items() if name != "original"}
    kept = [
        name
        for name in settings
        if failed[name] <= failed["original"] + _MOST_FAILED
        and not ((check := quality.get(name)) and not check["kept"])
    ]
    winner = min(kept, key=lambda name: scores[name] - _BALANCED_PREFERRED_BY * (name == "balanced"))
    if winner in drawn:
        drawn[winner].refine(trials.clips_left)
        fitted = fitted.replace(**{winner: drawn[winner].fit or getattr(fitted, winner)})
        settings = _candidates(fitted)
        quality[winner] = trials.quality(settings[winner])

    figures: dict[str, HeldOutFigures] = {
        name: {**held_out.figures(setting, tried[name]), "quality": quality.get(name), "kept": name in kept}
        for name, setting in settings.items()
    }
    old = held_out.figures(rival, rival_tried)
    evidence = Evidence(held_out=figures, all_labels=trials.spent)
    evidence["comparison"] = {
        "new": {"setting": winner, "error": figures[winner]["worst_descriptors"]},
        "in_use": {"hash": in_use.hash if in_use else None, "setting": rival.name, "error": old["worst_descriptors"]},
        "worse": held_out.errors(settings[winner], tried[winner]).surely_worse_than(
            held_out.errors(rival, rival_tried)
        ),
    }
    return fitted.replace(recommended=winner, evidence=fitted.evidence | evidence)
