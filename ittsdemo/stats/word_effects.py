"""How far each of several changes to a description moves its rate, on the same seeds."""

from typing import NamedTuple

import numpy as np

from ittsdemo.stats.intervals import paired_difference, z_together


class Effects(NamedTuple):
    """An entry for each change. Shares are of the seeds that were judged both with and without it."""

    pairs: np.ndarray
    without: np.ndarray
    effect: np.ndarray  # The rate of the whole description, less that without the words.
    low: np.ndarray
    high: np.ndarray


def word_effects(whole: np.ndarray, without: np.ndarray, tests: int) -> Effects:
    """`whole` is [seeds] and `without` [changes, seeds], with 1 for female, 0 for male and NaN for a failed clip.

    The intervals of `tests` such changes hold together. A change with no pairs has no figures.
    """
    difference = whole - without
    judged = ~np.isnan(difference)
    pairs = judged.sum(axis=1)
    n = np.where(pairs > 0, pairs, np.nan)
    up, down, female = (each.sum(axis=1) / n for each in (difference > 0, difference < 0, judged & (without == 1)))
    return Effects(pairs, female, up - down, *paired_difference(up, down, n, z_together(tests)))
