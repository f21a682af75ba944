import numpy as np
import pytest

from ittsdemo.stats.descriptor_errors import Counts, error_draws, interval
from ittsdemo.stats.mixing import mixing_odds

STRATA = ["a", "b"] * 10
# Each gives the chance and the descriptors' rates for every side of a setting.
SETTINGS = {
    "one α": lambda random: [(1, random.beta(0.7, 0.7, 20))],
    "nearly on target": lambda random: [(1, random.beta(20, 18, 20))],
    "drawn": lambda random: [(0.4, random.beta(30, 1, 20)), (0.6, random.beta(1, 15, 20))],
    "drawn, with a few that resist": lambda random: [
        (0.5, np.r_[0.3, 0.5, np.full(18, 0.99)]),
        (0.5, np.full(20, 0.01)),
    ],
}


def measured(sides, random, clips=5):
    n = np.full(20, clips)
    return error_draws([(chance, Counts(random.binomial(n, rates), n)) for chance, rates in sides], STRATA, 0.5)


@pytest.mark.parametrize("name", SETTINGS)
def test_the_intervals_cover_the_true_errors(name):
    random, covered = np.random.default_rng(0), []
    for _ in range(60):
        draws, off = (
            measured(sides := SETTINGS[name](random), random),
            sum(chance * rates for chance, rates in sides) - 0.5,
        )
        truths = 100 * np.array(
            [0.5 + off.mean(), max(abs(off[::2].mean()), abs(off[1::2].mean())), np.quantile(abs(off), 0.95)]
        )
        low, high = np.transpose(
            [interval(each) for each in (draws.female_pct, draws.e_worst, draws.worst_descriptors)]
        )
        covered.append((low <= truths) & (truths <= high))
    assert np.mean(covered, axis=0).min() >= 0.88


@pytest.mark.parametrize("name", ["one α", "drawn"])
def test_an_equal_setting_is_seldom_called_worse(name):
    random = np.random.default_rng(0)
    sides = SETTINGS[name](random)
    assert sum(measured(sides, random).surely_worse_than(measured(sides, random)) for _ in range(60)) <= 2


def test_a_stereotyping_setting_is_called_worse_though_it_averages_out():
    random = np.random.default_rng(0)
    pairs = [
        (measured([(1, np.repeat([0.05, 0.95], 10))], random), measured(SETTINGS["drawn"](random), random))
        for _ in range(20)
    ]
    assert sum(bad.surely_worse_than(good) for bad, good in pairs) >= 19


def test_mixing_odds_meet_the_target_or_come_nearest():
    assert [mixing_odds(0.9, 0.1, target) for target in (0.05, 0.3, 0.95)] == [0, 0.25, 1]
