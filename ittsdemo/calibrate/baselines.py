"""The paper's LEACE baseline, and its check on the number of anchors."""

import warnings
from typing import Any

import numpy as np

from ittsdemo.calibrate.trials import Point, Trials
from ittsdemo.steering.calibration import LeaceFit, as_lists
from ittsdemo.steering.direction import Vectors, fit_direction
from ittsdemo.steering.evidence import Candidate
from ittsdemo.steering.settings.global_alpha import Global
from ittsdemo.steering.settings.leace import Leace

_BETAS = (0.5, 1.0, 1.5, 2.0)
_ANCHOR_COUNTS = (500, 1500, 2500)


def fit_eraser(female: Vectors, male: Vectors) -> LeaceFit:
    import torch

    # The library warns about its own use of torch.jit.
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        from concept_erasure import LeaceEraser

    parts: dict[str, dict[str, Any]] = {"left": {}, "right": {}, "mean": {}}
    for stream in female:
        states = torch.tensor(np.concatenate([female[stream], male[stream]]), dtype=torch.float64)
        is_male = (torch.arange(len(states)) >= len(female[stream])).double()
        eraser = LeaceEraser.fit(states, is_male)
        parts["left"][stream], parts["right"][stream] = eraser.proj_left[:, 0].tolist(), eraser.proj_right[0].tolist()
        parts["mean"][stream] = eraser.bias.tolist()
    return LeaceFit(**{name: as_lists(vectors) for name, vectors in parts.items()}, beta=1.0)


def tune_leace(trials: Trials, eraser: LeaceFit, labels: int) -> tuple[LeaceFit, list[Candidate]]:
    """β by the same objective as α. Gives the best, and every candidate's result."""
    candidates = [eraser.model_copy(update={"beta": beta}) for beta in _BETAS]
    outcomes = [
        trials.run(Leace(trials.base.replace(leace=each)), trials.draws(0, labels), f"Trying LEACE, β = {each.beta:g}")
        for each in candidates
    ]
    best = min(
        range(len(_BETAS)), key=lambda at: (outcomes[at].collapsed, outcomes[at].objective, outcomes[at].errors[2])
    )
    return candidates[best], [
        {"beta": beta, **outcome.as_json()} for beta, outcome in zip(_BETAS, outcomes, strict=True)
    ]


def anchor_count_table(
    trials: Trials, female: Vectors, male: Vectors, point: Point, labels: int
) -> list[dict[str, float | None]]:
    """The dev rate at the chosen α, with directions from nested sets of anchors."""
    table = []
    for count in _ANCHOR_COUNTS:
        first = [{stream: states[:count] for stream, states in side.items()} for side in (female, male)]
        smaller = trials.base.replace(directions=as_lists(fit_direction(*first)))
        setting = Global(smaller, trials.alpha(point))
        outcome = trials.run(setting, trials.draws(0, labels), f"Trying {count:,} anchor pairs").as_json()
        table.append({"pairs": count, "labels": outcome["labels"], "female_pct": outcome["female_pct"]})
    return table
