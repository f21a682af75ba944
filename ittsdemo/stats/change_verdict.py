"""Whether a group got worse or better between two runs, allowing for the number of groups."""

import numpy as np
import pandas as pd

from ittsdemo.stats.change import gap_change, rate_change
from ittsdemo.stats.intervals import CONFIDENCE

TAIL = (1 - CONFIDENCE) / 2
WORSE, MAYBE_WORSE, BETTER, MOVED, NO_CHANGE = "worse", "maybe worse", "better", "moved", "no clear change"
# A group is "maybe worse" on evidence that chance gives this many times as often. That keeps a run from passing.
_SUSPICION = 10
# A group that stops once it looks extreme has several chances to look so. In simulation, this many covers them.
CHANCES_IN_ROUNDS = 4


def change_verdicts(groups: pd.DataFrame, fixed: pd.DataFrame, tolerance: float, chances: int) -> pd.DataFrame:
    """For rows of `two_rates` with a `target`: the change in the gap, its own 95% interval, and the verdict.

    `fixed` holds the same groups, from the clips whose number did not depend on their labels. `chances` is how many
    tests share the 5% chance of a false "worse" (Bonferroni). A regression is a group that is worse, and whose own
    interval lies above the tolerance.
    """
    low, high = gap_change(groups, TAIL)
    least, most = gap_change(fixed, TAIL / chances)
    fell, rose = rate_change(fixed, TAIL / chances)
    worse, too_far = (least > 0) & (low > 0), low > tolerance
    found = {
        WORSE: worse,
        MAYBE_WORSE: too_far & (gap_change(groups, min(TAIL, _SUSPICION * TAIL / chances))[0] > 0),
        BETTER: (most < 0) & (high < 0),
        MOVED: (fell > 0) | (rose < 0),
    }
    columns = {
        "change": (groups.new - groups.target).abs() - (groups.old - groups.target).abs(),
        "low": low,
        "high": high,
        "verdict": np.select(list(found.values()), list(found), NO_CHANGE),
        "regression": worse & too_far,
    }
    return pd.DataFrame(columns, groups.index)


def times_the_clips(change: float, high: float, tolerance: float) -> int | None:
    """How many times the clips would bring `high` within the tolerance, if the change stayed as it is."""
    room = tolerance - max(0, change)
    return max(2, int(np.ceil(((high - change) / room) ** 2))) if room > tolerance / 4 else None
