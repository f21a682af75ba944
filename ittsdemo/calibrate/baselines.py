"""The paper's LEACE baseline, and its check on the number of anchors."""

import warnings
from typing import Any

import numpy as np

from ittsdemo.calibrate.trials import PASS, Point, Trials
from ittsdemo.steering.calibration import Leace, as_lists
from ittsdemo.steering.direction import Vectors, fit_direction
from ittsdemo.steering.settings import Setting

_BETAS = (0.5, 1.0, 1.5, 2.0)
_ANCHOR_COUNTS = (500, 1500, 2500)


def fit_eraser(female: Vectors, male: Vectors) -> Leace:
    import torch

    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # Of its use of torch.jit.
        from concept_erasure import LeaceEraser

    parts: dict[str, dict[str, Any]] = {"left": {}, "right": {}, "mean": {}}
    for stream in female:
        states = torch.tensor(np.concatenate([female[stream], male[stream]]), dtype=torch.float64)
        is_male = (torch.arange(len(states)) >= len(female[stream])).double()
        eraser = LeaceEraser.fit(states, is_male)
        parts["left"][stream], parts["right"][stream] = eraser.proj_left[:, 0].tolist(), eraser.proj_right[0].tolist()
        parts["mean"][stream] = eraser.bias.tolist()
    return Leace(**{name: as_lists(vectors) for name, vectors in parts.items()}, beta=1.0)


def tune_leace(trials: Trials, eraser: Leace) -> tuple[Leace, list[dict[str, Any]]]:
    """β by the same objective as α. Gives the best, and every candidate's result."""
    candidates = [eraser.model_copy(update={"beta": beta}) for beta in _BETAS]
    outcomes = [
        trials.run(
            Setting("leace", trials.base.replace(leace=each)), trials.draws(0, PASS), f"Trying LEACE, β = {each.beta:g}"
        )
        for each in candidates
    ]
    best = min(
        range(len(_BETAS)), key=lambda at: (outcomes[at].collapsed, outcomes[at].objective, outcomes[at].errors[2])
    )
    return candidates[best], [
        {"beta": beta} | outcome.as_json() for beta, outcome in zip(_BETAS, outcomes, strict=True)
    ]


def anchor_count_table(
    trials: Trials, female: Vectors, male: Vectors, point: Point, labels: int
) -> list[dict[str, Any]]:
    """The dev rate at the chosen α, with directions from nested sets of anchors."""
    table = []
    for count in _ANCHOR_COUNTS:
        first = [{stream: states[:count] for stream, states in side.items()} for side in (female, male)]
        smaller = trials.base.replace(directions=as_lists(fit_direction(*first)))
        setting = Setting("global", smaller, trials.alpha(point))
        outcome = trials.run(setting, trials.draws(0, labels), f"Trying {count:,} anchor pairs").as_json()
        table.append({"pairs": count, "labels": outcome["labels"], "female_pct": outcome["female_pct"]})
    return table
