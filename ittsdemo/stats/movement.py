"""Whether steering moves voices the right way, from pairs of clips that share a prompt and a seed.

A pair counts 1 if its label changed the right way, −1 if it changed the wrong way, and 0 if it stayed. Each test is a
product that is not expected to grow while its hypothesis holds, so the chance that it ever reaches 1/p is at most p
(Ville's inequality). The pairs may therefore stop as soon as either test is decided.
"""

from math import prod

LEAST_MOVE = 0.25  # The share of pairs that a working direction changes the right way, less those that go the other.
_FALSE_PASS, _FALSE_FAIL = 0.02, 0.05
# Any step below 1 is valid. This one suits a direction under which nine changes in ten go the right way.
_STEP = 0.8


def moves_rightly(changes: list[int]) -> bool | None:
    """True once the mean change is shown to be above 0, and False once it is shown to be below `LEAST_MOVE`."""
    if prod(1 + _STEP * change for change in changes) >= 1 / _FALSE_PASS:
        return True
    return False if prod(1 + LEAST_MOVE - change for change in changes) >= 1 / _FALSE_FAIL else None
