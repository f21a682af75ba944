"""How far a setting leaves descriptors from the target, from a few clips of each.

A few clips say little about one descriptor, but together they show how far descriptors differ. So their rates are
given a beta distribution, whose mean and spread are inferred with them (a beta-binomial model).
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import betaln, softmax

from ittsdemo.stats.intervals import CONFIDENCE, errors

_DRAWS = 1000
_MEANS = np.sin(np.linspace(0, np.pi / 2, 402)[1:-1]) ** 2  # Evenly weighted, this grid is Jeffreys' prior.
_CONCENTRATIONS = np.geomspace(0.2, 2000, 14)
_WORST_SHARE = 0.05


class Counts(NamedTuple):
    """One entry for each descriptor."""

    female: np.ndarray
    judged: np.ndarray


class ErrorDraws(NamedTuple):
    """Draws from the posterior, in percent and percentage points."""

    female_pct: np.ndarray
    e_agg: np.ndarray
    e_macro: np.ndarray
    e_worst: np.ndarray
    descriptor_sd: np.ndarray
    worst_descriptors: np.ndarray  # The distance from the target that only one descriptor in twenty exceeds.

    @property
    def score(self) -> np.ndarray:
        """Lower is better. Opposite skews cancel in a stratum, so the worst descriptors count as much."""
        return self.worst_descriptors + self.e_worst

    def surely_worse_than(self, other: "ErrorDraws") -> bool:
        return bool(np.mean(self.score > other.score[::-1] + 1) > (1 + CONFIDENCE) / 2)


def interval(draws: np.ndarray) -> list[float]:
    return np.quantile(draws, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2]).round(2).tolist()


def error_draws(sides: Sequence[tuple[float, Counts]], strata: Sequence[str], target: float) -> ErrorDraws:
    """`sides` are the ways that a setting can go, each with its chance. `strata` names each descriptor's stratum."""
    random = np.random.default_rng(0)
    rates = np.sum([chance * _rate_draws(counts, random) for chance, counts in sides], axis=0)  # [draws, descriptors]
    by_stratum = np.stack([rates[:, np.array(strata) == name].mean(axis=1) for name in dict.fromkeys(strata)], axis=1)
    overall, worst = rates.mean(axis=1), np.quantile(np.abs(rates - target), 1 - _WORST_SHARE, axis=1)
    return ErrorDraws(100 * overall, *errors(overall, by_stratum, target), 100 * rates.std(axis=1), 100 * worst)


def _rate_draws(counts: Counts, random: np.random.Generator) -> np.ndarray:
    female, male = counts.female, counts.judged - counts.female
    a, b = (np.outer(share, _CONCENTRATIONS).reshape(-1, 1) for share in (_MEANS, 1 - _MEANS))
    posterior = softmax((betaln(a + female, b + male) - betaln(a, b)).sum(axis=1))
    drawn = random.choice(len(posterior), _DRAWS, p=posterior)
    return random.beta(a[drawn] + female, b[drawn] + male)
