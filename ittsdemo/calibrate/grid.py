"""The paper's coarse-to-fine search, for any number of streams."""

from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np

from ittsdemo.calibrate.trials import PASS, Point, Trials

COARSE = (0, 1, 1.5, 2, 2.5)
COARSE_FOR_SEVERAL_STREAMS = (0, 1, 2, 3)
LARGEST_ALPHA = 12.0
_STEEP = 0.03  # Neighbours further apart than this in rate are worth splitting.
_FINEST = 1 / 256
_FINALISTS = 3

Grid = Mapping[str, tuple[float, ...]] | None


def ranked(trials: Trials, fewest_labels: int = 0) -> list[Point]:
    """Acceptable points, best first: by J, then E_worst, then the smaller norm."""
    outcomes = {at: each for at, each in trials.outcomes.items() if each.tried >= fewest_labels and not each.collapsed}
    return sorted(
        outcomes, key=lambda at: (outcomes[at].objective, round(outcomes[at].errors[2], 9), np.linalg.norm(at))
    )


def paper_search(trials: Trials, grid: Grid = None) -> Point | None:
    """The coarse grid, and a finer one only where a step goes straight past the target into collapse."""
    axes = _coarse(trials, grid)
    best = _nearest(trials)
    side = np.sign(trials.outcomes[best].rate - trials.target)
    for neighbour in _neighbours(best, axes):
        beyond = trials.outcomes[neighbour]
        if beyond.collapsed and np.sign(beyond.rate - trials.target) != side:
            for point in np.linspace(best, neighbour, 17)[1:-1]:
                trials.measure(tuple(point.tolist()), PASS)
    return next(iter(ranked(trials)), None)


def grid_search(trials: Trials, labels: int, grid: Grid = None) -> Point | None:
    axes = _coarse(trials, grid)
    _widen(trials, axes)
    _refine(trials, axes)
    for point in ranked(trials)[:_FINALISTS]:
        trials.measure(point, labels)
    candidates = dict.fromkeys(ranked(trials, max(labels, PASS)) + ranked(trials))
    return next((at for at in candidates if trials.keeps_quality(trials.setting(at), trials.outcomes[at])), None)


def _coarse(trials: Trials, grid: Grid) -> list[list[float]]:
    streams = list(trials.base.directions)
    usual = COARSE if len(streams) == 1 else COARSE_FOR_SEVERAL_STREAMS
    sizes = [(grid or {}).get(stream, usual) for stream in streams]
    too_female = trials.measure((0.0,) * len(streams), PASS).rate > trials.target
    # One stream is tried both ways. Several are tried only toward the target, four by four.
    signs = (-1, 1) if len(streams) == 1 else (1 if too_female else -1,)
    axes = [sorted({sign * size + 0.0 for size in axis for sign in signs}) for axis in sizes]
    _fill(trials, axes)
    return axes


def _fill(trials: Trials, axes: list[list[float]]) -> None:
    for point in product(*axes):
        trials.measure(point, PASS)


def _nearest(trials: Trials) -> Point:
    """Where to look further. A collapsed point cannot win, but the winner may lie next to it."""
    outcomes = trials.outcomes
    return min(
        outcomes, key=lambda at: (outcomes[at].objective, abs(outcomes[at].rate - trials.target), np.linalg.norm(at))
    )


def _neighbours(point: Point, axes: list[list[float]]) -> list[Point]:
    return [
        (*point[:stream], axis[at], *point[stream + 1 :])
        for stream, axis in enumerate(axes)
        for at in (axis.index(point[stream]) - 1, axis.index(point[stream]) + 1)
        if 0 <= at < len(axis)
    ]


def _widen(trials: Trials, axes: list[list[float]]) -> None:
    while True:
        best, grown = _nearest(trials), False
        for alpha, axis in zip(best, axes, strict=True):
            if alpha and alpha in (axis[0], axis[-1]) and abs(alpha) < LARGEST_ALPHA:
                axis.append(
                    float(np.clip(alpha + np.sign(alpha) * max(0.5, abs(alpha) // 2), -LARGEST_ALPHA, LARGEST_ALPHA))
                )
                axis.sort()
                grown = True
        if not grown:
            return
        _fill(trials, axes)


def _refine(trials: Trials, axes: list[list[float]]) -> None:
    """Halve the steps around the best point for as long as the response between them is steep."""
    best = _nearest(trials)
    steps = [max(abs(other[stream] - best[stream]) for other in _neighbours(best, axes)) for stream in range(len(axes))]
    around = [trials.outcomes[other].rate for other in _neighbours(best, axes)]
    while max(steps) > _FINEST and not np.all(np.abs(np.array(around) - trials.outcomes[best].rate) <= _STEEP):
        steps = [step / 2 for step in steps]
        moves = [sign * move for move in np.diag(steps) for sign in (-1, 1)]
        around = [trials.measure(tuple((best + move).tolist()), PASS).rate for move in moves]
        best = _nearest(trials)


def axis_through(point: Point | None, streams: Sequence[str]) -> dict[str, float]:
    """With several streams, one step moves them in the proportion of this point's α."""
    sizes = np.abs(point or np.zeros(len(streams)))
    return dict(zip(streams, (sizes / sizes.max()).tolist() if sizes.any() else [1.0] * len(streams), strict=True))
