import pytest
from scipy import stats

from ittsdemo.stats.tails import normal_point, sign_test, t_point


@pytest.mark.parametrize("tail", [0.025, 1e-3, 1e-7])
def test_points_are_scipys(tail):
    assert normal_point(tail) == pytest.approx(stats.norm.isf(tail))
    assert [t_point(tail, freedom) for freedom in (1, 9, 5000)] == pytest.approx(stats.t.isf(tail, [1, 9, 5000]))


@pytest.mark.parametrize("counts", [(0, 1), (5, 5), (4, 5), (9, 1), (0, 30), (4800, 5200)])
def test_the_sign_test_is_scipys(counts):
    assert sign_test(*counts) == pytest.approx(stats.binomtest(counts[0], sum(counts)).pvalue, rel=1e-6)


def test_no_changes_are_no_evidence():
    assert sign_test(0, 0) == 1
