"""Tails of common distributions. `scipy.stats` has them all, but importing it takes half a second and 50 MB."""

from scipy import special


def normal_point(tail: float) -> float:
    """The z that a standard normal exceeds with this chance."""
    return -float(special.ndtri(tail))


def t_point(tail: float, freedom: int) -> float:
    return -float(special.stdtrit(freedom, tail))


def sign_test(one_way: int, other_way: int) -> float:
    """The exact two-sided p-value for two ways being equally likely."""
    return min(1.0, 2 * float(special.bdtr(min(one_way, other_way), one_way + other_way, 0.5)))
