"""The error rates of a comparison and of word effects, by seeded simulation."""

import numpy as np
import pandas as pd
import pytest

from ittsdemo.stats.change import gap_change, rate_change, spread_further, two_rates
from ittsdemo.stats.change_verdict import CHANCES_IN_ROUNDS, TAIL, change_verdicts
from ittsdemo.stats.sequential import evidence_outside
from ittsdemo.stats.word_effects import word_effects

JOBS = 30
EVEN = np.full(JOBS, 0.5)


def simulated(old, new, clips, trials, paired=0, lines=1, new_clips=None):
    """A row for each trial and job. `paired` clips of a job share their random number, and so do a draw's `lines`."""
    random, groups = np.random.default_rng(1), trials * len(old)
    first, second = random.random((groups, clips)), random.random((groups, new_clips or clips))
    second[:, :paired] = first[:, :paired]
    sides = []
    for is_new, rates, numbers in ((False, old, first), (True, new, second)):
        group, at = np.indices(numbers.shape).reshape(2, -1)
        female = (numbers < np.tile(rates, trials)[:, None]).ravel()
        draw = at + clips * (is_new & (at >= paired))
        sides.append([group, draw, np.full(len(at), is_new), np.ones(len(at)), female])
    return two_rates(*(np.repeat(np.concatenate(both), lines) for both in zip(*sides, strict=True))).assign(target=0.5)


def verdicts(groups):
    return change_verdicts(groups, groups, 0.05, JOBS + 1)


@pytest.mark.parametrize("rates", [EVEN, EVEN + 0.2, EVEN + 0.45, np.linspace(0, 1, JOBS)])
@pytest.mark.parametrize(("clips", "new_clips"), [(20, 20), (40, 8), (6, 100)])
def test_two_draws_of_one_model_are_seldom_called_worse(rates, clips, new_clips):
    found = verdicts(simulated(rates, rates, clips, 300, new_clips=new_clips))
    assert (found.verdict == "worse").to_numpy().reshape(-1, JOBS).any(axis=1).mean() <= 0.05


@pytest.mark.parametrize(("clips", "paired", "least"), [(60, 0, 0.9), (100, 0, 0.99), (60, 60, 0.9)])
def test_one_job_in_thirty_going_from_50_to_95_is_caught(clips, paired, least):
    assert verdicts(simulated([0.5], [0.95], clips, 1000, paired)).regression.mean() >= least


@pytest.mark.parametrize(("rate", "tolerance"), [(0.6, 0.05), (0.63, 0.05), (0.68, 0.1), (0.8, 0.1)])
def test_stopping_a_job_once_it_looks_skewed_raises_no_false_alarms(rate, tolerance):
    random, sizes = np.random.default_rng(3), np.geomspace(10, 400, 25).round().astype(int)
    looks = random.binomial(np.diff(sizes, prepend=0), rate, (300 * JOBS, len(sizes))).cumsum(axis=1) / sizes
    evidence = evidence_outside(looks.ravel(), np.tile(sizes, len(looks)), 0.5, tolerance).reshape(looks.shape)
    last = ((evidence > np.log(JOBS / 0.025)) | (sizes == 400)).argmax(axis=1)
    groups = pd.DataFrame({"new": looks[np.arange(len(looks)), last], "new_size": sizes[last], "target": 0.5})
    groups = groups.assign(old=random.binomial(400, rate, len(looks)) / 400, old_size=400, correlation=0, correction=0)
    found = change_verdicts(groups, groups, 0.05, (JOBS + 1) * CHANCES_IN_ROUNDS)
    assert (found.verdict == "worse").to_numpy().reshape(-1, JOBS).any(axis=1).mean() <= 0.05


@pytest.mark.parametrize(("old", "new"), [(0.5, 0.5), (0.5, 0.6), (0.2, 0.8), (0.9, 0.97), (0.7, 0.45)])
@pytest.mark.parametrize(("paired", "lines"), [(0, 1), (50, 1), (25, 3)])
def test_the_intervals_cover_however_the_clips_are_paired(old, new, paired, lines):
    groups = simulated([old], [new], 50, 1000, paired, lines)
    for (low, high), truth in (
        (rate_change(groups, TAIL), new - old),
        (gap_change(groups, TAIL), abs(new - 0.5) - abs(old - 0.5)),
    ):
        assert np.mean((low <= truth + 1e-9) & (truth - 1e-9 <= high)) > 0.93


def test_pairs_narrow_an_interval_and_a_speakers_lines_do_not():
    def width(paired, lines=1):
        return np.diff(rate_change(simulated([0.5], [0.55], 200, 20, paired, lines), TAIL), axis=0).mean()

    assert width(200) < 0.4 * width(0) < width(100) < 0.8 * width(0)
    assert width(100, lines=5) == pytest.approx(width(100))


def test_unpaired_clips_get_newcombes_interval():
    """His first example in "Interval estimation for the difference between independent proportions"."""
    groups = pd.DataFrame([{"new": 56 / 70, "new_size": 70, "old": 48 / 80, "old_size": 80}])
    low, high = rate_change(groups.assign(correlation=0.0, correction=0.0, target=0.5), TAIL)
    assert (low[0], high[0]) == pytest.approx((0.0524, 0.3339), abs=1e-4)


def test_descriptors_that_part_ways_show_together_with_a_few_clips_each():
    def share(old, new):
        groups = simulated(old, new, 4, 40)
        return np.mean([spread_further(trial, 0.05, 0.025) for _, trial in groups.groupby(groups.index // len(old))])

    even, apart = np.full(100, 0.5), np.tile([0.15, 0.85], 50)
    assert share(even, apart) > 0.9
    assert max(share(even, even), share(apart, apart), share(apart, even)) <= 0.05


@pytest.mark.parametrize(("rate", "same_draws"), [(0.5, 0), (0.9, 0), (0.5, 0.8)])
def test_no_word_of_twenty_is_named_by_chance_and_one_that_matters_is(rate, same_draws):
    random, false, found = np.random.default_rng(2), [], []
    for _ in range(300):
        numbers = random.random((21, 100))
        numbers = np.where(random.random((21, 100)) < same_draws, numbers[0], numbers)
        labels = (numbers < np.r_[rate, rate - 0.4, [rate] * 19][:, None]).astype(float)
        effects = word_effects(labels[0], labels[1:], 20)
        false.append(((effects.low[1:] > 0) | (effects.high[1:] < 0)).any())
        found.append(effects.low[0] > 0)
    assert np.mean(false) <= 0.05
    assert np.mean(found) > 0.95


def test_a_pair_with_a_failed_clip_is_left_out():
    effects = word_effects(np.array([1, 1, np.nan, 1]), np.array([[0, np.nan, 1, 1], [np.nan] * 4]), 2)
    assert (effects.pairs.tolist(), effects.effect[0], effects.without[0]) == ([2, 0], 0.5, 0.5)
    assert np.isnan(effects.low[1])
