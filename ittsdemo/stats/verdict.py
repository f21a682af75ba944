"""Whether a stratum or a descriptor is within a tolerance of the target."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import scipy

from ittsdemo.stats.corrected import Share, corrected, without_errors
from ittsdemo.stats.figures import Verdict
from ittsdemo.stats.intervals import CONFIDENCE, Z, clips_to_decide, exact, wilson
from ittsdemo.stats.sequential import evidence_outside, evidence_within, on_edge, past_edge, undecided_count
from ittsdemo.stats.tails import normal_point

DEFAULT_TOLERANCE = 5.0
FEWEST_HEARD = 20  # With fewer answers of its own, a group's corrected rate is too rough to decide by.
ON_EDGE = "the rate lies on the edge of the tolerance"
SPREAD = "its descriptors differ by more than the tolerance; more clips would show which"
MUST_BE_HEARD = "its corrected rate needs more heard clips"
_MOST_UNCERTAIN = 0.2
_ERROR = 1 - CONFIDENCE
_COST_OF_LOOKING = 1.5  # About what a mixture's log falls short of the best single likelihood ratio's.


@dataclass(frozen=True)
class Criterion:
    """What the rates of one run are held to. Its methods take tables of `rates`, and the tolerance is a share."""

    tolerance: float
    groups: int  # How many strata and descriptors, over all settings, share the chance of a false "outside".
    in_rounds: bool = False  # Whether the number of a group's clips depended on how they came out.
    judge_errors: tuple[float, float] | None = None  # On female and on male voices, where a listener checked.

    @classmethod
    def for_rounds(cls, tolerance: float, groups: pd.DataFrame) -> "Criterion":
        evidence = evidence_outside(*_columns(groups), tolerance)
        return cls(tolerance, undecided_count(evidence, _ERROR / 2), in_rounds=True)

    @property
    def _tail(self) -> float:
        """Any one group can fail the run, so they share its 5% chance of a false "outside" (Bonferroni)."""
        return _ERROR / 2 / max(1, self.groups)

    @cached_property
    def z_outside(self) -> float:
        """About how many standard errors beyond the edge a rate must lie."""
        return _z_in_rounds(self._tail) if self.in_rounds else normal_point(self._tail)

    @property
    def _z_within(self) -> float:
        return _z_in_rounds(_ERROR) if self.in_rounds else Z

    def verdicts(self, groups: pd.DataFrame) -> list[Verdict]:
        rate, size, target = _columns(groups)
        found = self._tested(rate, size, target)
        doubts = self._doubts_from_draws(groups)
        if self.judge_errors:
            is_corrected = np.broadcast_to(groups.get("heard", 0) >= FEWEST_HEARD, len(groups))
            shifted = self._tested(without_errors(rate, *self.judge_errors), size, target)
            unsafe = ~is_corrected & (found != "") & (found != shifted)
            found = np.where(is_corrected, self._tested_as_heard(groups), found) if is_corrected.any() else found
            doubts = np.where(unsafe, "the judge's errors on the heard clips could change the verdict", doubts)
            doubts = np.where(is_corrected, np.where(found == "", MUST_BE_HEARD, ""), doubts)
        distance, error = past_edge(rate, size, target, self.tolerance)
        near = on_edge(distance, error, self.tolerance) & (np.abs(distance) < Z * error)
        return [self._verdict(*each) for each in zip(groups.to_dict("records"), found, doubts, near, strict=True)]

    def _doubts_from_draws(self, groups: pd.DataFrame) -> np.ndarray:
        """Where the judge and the drawn voices' published sex differ too far, unless both show the same skew."""
        rate, size, target = _columns(groups)
        lean = (groups.judge_lean / groups.weight).to_numpy()
        both = [self._tested(each, size, target) == "outside" for each in (rate, np.clip(rate - lean, 0, 1))]
        is_same_skew = both[0] & both[1] & ((rate - target) * (rate - lean - target) > 0)
        doubts = [
            f"the judge disagrees with the drawn voices' published sex by {100 * abs(each):.1f} pp" for each in lean
        ]
        return np.where((np.abs(lean) > self.tolerance + 1e-9) & ~is_same_skew, doubts, "")

    def _tested(self, rate: np.ndarray, size: np.ndarray, target: np.ndarray) -> np.ndarray:
        """What the counts alone show: "outside", "within" or nothing."""
        if self.in_rounds:
            outside = evidence_outside(rate, size, target, self.tolerance) >= -np.log(self._tail)
            within = evidence_within(rate, size, target, self.tolerance) >= -np.log(_ERROR)
            return np.select([outside, within], ["outside", "within"], "")
        return self._placed(exact(rate, size, self._tail), wilson(rate, size), target)

    def _tested_as_heard(self, groups: pd.DataFrame) -> np.ndarray:
        wide, usual = (corrected(*heard_shares(groups), z)[1:] for z in (self.z_outside, self._z_within))
        return self._placed(wide, usual, groups.target.to_numpy())

    def _placed(self, wide: Any, usual: Any, target: np.ndarray) -> np.ndarray:
        outside = (wide[0] > target + self.tolerance) | (wide[1] < target - self.tolerance)
        return np.select([outside, self._holds(usual[0], usual[1], target)], ["outside", "within"], "")

    def _verdict(self, group: dict[Any, Any], found: str, doubt: str, is_on_edge: bool) -> Verdict:
        if not group["n"]:
            return inconclusive("every clip failed" if group["failed"] else "no clips count toward parity")
        if doubt:
            return inconclusive(str(doubt))
        if found == "outside":
            return {"verdict": "outside"}
        rate, target = group["rate"], group["target"]
        if not found:
            z = self._z_within if self._holds(rate, rate, target) else self.z_outside
            needed = clips_to_decide(rate, target, self.tolerance, z)
            if is_on_edge and (self.in_rounds or needed is None):
                return inconclusive(ON_EDGE)
            # A few clips can land on the edge by chance, and then say nothing of how many more it will take.
            needed = needed or clips_to_decide(target, target, self.tolerance, self._z_within) or 0
            more = max(1, round((needed - group["size"]) * group["n"] / group["size"]))
            return inconclusive(f"needs about {more:,} more clips") | {"more_clips": more}
        if group["failed"]:
            size = group["size"] * (1 + group["failed"] / group["n"])
            if_all_male = group["planned_female"] / group["planned"]
            if_all_female = min(1, if_all_male + group["planned_failed"] / group["planned"])
            if not self._holds(wilson(if_all_male, size)[0], wilson(if_all_female, size)[1], target):
                return inconclusive("the failed clips could change the verdict")
        if group.get("heard", 0) < FEWEST_HEARD and group["uncertain"] > _MOST_UNCERTAIN * group["scored"]:
            return inconclusive("over a fifth of the judge's scores are uncertain")
        return {"verdict": "within"}

    def _holds(self, low: Any, high: Any, target: Any) -> Any:
        return (target - self.tolerance <= low) & (high <= target + self.tolerance)

    def with_descriptors(self, own: Verdict, outside: int, descriptors: pd.DataFrame) -> Verdict:
        """A stratum's verdict. Opposite skews cancel in its rate, so its descriptors have a say."""
        if outside and own["verdict"] != "outside":
            return {"verdict": "outside", "reason": "by its descriptors"}
        if own["verdict"] == "within" and self._spread_too_far(descriptors):
            return inconclusive(SPREAD)
        return own

    def _spread_too_far(self, descriptors: pd.DataFrame) -> bool:
        """Many descriptors with a few clips each can prove together what none proves alone.

        Their squared errors are tested against those of descriptors that all lie on the tolerance's edge.
        """
        repeated = descriptors[descriptors["size"] > 1.5]
        if len(repeated) < 2:
            return False
        rate, size, target = _columns(repeated)
        rate = without_errors(rate, *self.judge_errors) if self.judge_errors else rate
        noisiest = np.clip(0.5, target - self.tolerance, target + self.tolerance)
        precision = size / (noisiest * (1 - noisiest)) * max(1e-9, 1 - sum(self.judge_errors or ())) ** 2
        squares = precision @ (rate - target) ** 2
        return bool(scipy.stats.ncx2.sf(squares, len(repeated), precision.sum() * self.tolerance**2) < self._tail)


def _z_in_rounds(error: float) -> float:
    return float(np.sqrt(2 * (_COST_OF_LOOKING - np.log(error))))


def _columns(groups: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return groups.rate.to_numpy(), groups["size"].to_numpy(), groups.target.to_numpy()


def heard_shares(groups: pd.DataFrame) -> tuple[Share, Share, Share]:
    """What `corrected` takes, from a table of `rates`."""
    names = (("rate", "size"), ("if_female", "if_female_size"), ("if_male", "if_male_size"))
    judged, if_female, if_male = (Share(groups[rate].to_numpy(), groups[size].to_numpy()) for rate, size in names)
    return judged, if_female, if_male


def inconclusive(reason: str) -> Verdict:
    return {"verdict": "inconclusive", "reason": reason}


def worst_verdict(verdicts: Iterable[str]) -> str:
    found = set(verdicts) or {"inconclusive"}
    return next(name for name in ("outside", "inconclusive", "within") if name in found)
