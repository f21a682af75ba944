"""Whether a stratum or a descriptor is within a tolerance of the target."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from ittsdemo.stats.figures import Verdict
from ittsdemo.stats.intervals import CONFIDENCE, Z, clips_to_decide, exact, wilson

DEFAULT_TOLERANCE = 5.0
_MOST_UNCERTAIN = 0.2


@dataclass(frozen=True)
class Criterion:
    """What the rates of one run are held to. The target and the tolerance are shares."""

    target: float
    tolerance: float
    groups: int  # How many strata and descriptors get a verdict, over all settings.

    @property
    def _tail(self) -> float:
        """Any one group can fail the run, so they share its 5% chance of a false "outside" (Bonferroni)."""
        return (1 - CONFIDENCE) / 2 / max(1, self.groups)

    @cached_property
    def _z_outside(self) -> float:
        return float(stats.norm.isf(self._tail))

    def verdicts(self, groups: pd.DataFrame) -> list[Verdict]:
        """One for each row of `rates`."""
        low, high = exact(groups.rate.to_numpy(), groups["size"].to_numpy(), self._tail)
        outside = (low > self.target + self.tolerance) | (high < self.target - self.tolerance)
        return [self._verdict(*each) for each in zip(groups.to_dict("records"), outside, strict=True)]

    def _verdict(self, group: dict[Any, Any], is_outside: bool) -> Verdict:
        if not group["n"]:
            return _inconclusive("every clip failed" if group["failed"] else "no clips count toward parity")
        if (lean := abs(group["judge_lean"]) / group["weight"]) > self.tolerance + 1e-9:
            return _inconclusive(f"the judge disagrees with the drawn voices' published sex by {100 * lean:.1f} pp")
        if is_outside:
            return {"verdict": "outside"}
        if not self._holds(group["low"], group["high"]):
            z = Z if self._holds(group["rate"], group["rate"]) else self._z_outside
            needed = clips_to_decide(group["rate"], self.target, self.tolerance, z)
            if needed is None:
                return _inconclusive("the rate lies on the edge of the tolerance")
            more = max(1, round((needed - group["size"]) * group["n"] / group["size"]))
            return _inconclusive(f"needs about {more:,} more clips") | {"more_clips": more}
        if group["failed"]:
            size = group["size"] * (1 + group["failed"] / group["n"])
            if_all_male = group["planned_female"] / group["planned"]
            if_all_female = min(1, if_all_male + group["planned_failed"] / group["planned"])
            if not self._holds(wilson(if_all_male, size)[0], wilson(if_all_female, size)[1]):
                return _inconclusive("the failed clips could change the verdict")
        if group["uncertain"] > _MOST_UNCERTAIN * group["scored"]:
            return _inconclusive("over a fifth of the judge's scores are uncertain")
        return {"verdict": "within"}

    def _holds(self, low: float, high: float) -> bool:
        return self.target - self.tolerance <= low and high <= self.target + self.tolerance

    def with_descriptors(self, own: Verdict, outside: int, descriptors: pd.DataFrame) -> Verdict:
        """A stratum's verdict. Opposite skews cancel in its rate, so its descriptors have a say."""
        if outside and own["verdict"] != "outside":
            return {"verdict": "outside", "reason": "by its descriptors"}
        if own["verdict"] == "within" and self._spread_too_far(descriptors):
            return _inconclusive("its descriptors differ by more than the tolerance; more repeats would show which")
        return own

    def _spread_too_far(self, descriptors: pd.DataFrame) -> bool:
        """Many descriptors with a few clips each can prove together what none proves alone.

        Their squared errors are tested against those of descriptors that all lie on the tolerance's edge.
        """
        repeated = descriptors[descriptors["size"] > 1.5]
        if len(repeated) < 2:
            return False
        noisiest = np.clip(0.5, self.target - self.tolerance, self.target + self.tolerance)
        precision = repeated["size"].to_numpy() / (noisiest * (1 - noisiest))
        squares = precision @ (repeated.rate.to_numpy() - self.target) ** 2
        return bool(stats.ncx2.sf(squares, len(repeated), precision.sum() * self.tolerance**2) < self._tail)


def _inconclusive(reason: str) -> Verdict:
    return {"verdict": "inconclusive", "reason": reason}


def worst_verdict(verdicts: Iterable[str]) -> str:
    found = set(verdicts) or {"inconclusive"}
    return next(name for name in ("outside", "inconclusive", "within") if name in found)
