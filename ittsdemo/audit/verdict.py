"""Whether a stratum is within a tolerance of the target."""

from collections.abc import Iterable
from typing import Any

from ittsdemo.audit.intervals import clips_to_decide, wilson

DEFAULT_TOLERANCE = 5.0
_MOST_UNCERTAIN = 0.2


def is_outside(low: Any, high: Any, target: float, tolerance: float) -> Any:
    return (low > target + tolerance) | (high < target - tolerance)


def verdict(group: dict[Any, Any], target: float, tolerance: float) -> dict[str, Any]:
    """Of a row of `rates`. The tolerance is a share here."""
    if not group["n"]:
        return _inconclusive("every clip failed" if group["failed"] else "no clips count toward parity")
    if is_outside(group["low"], group["high"], target, tolerance):
        return {"verdict": "outside"}
    if group["low"] < target - tolerance or group["high"] > target + tolerance:
        needed = clips_to_decide(group["rate"], target, tolerance)
        if needed is None:
            return _inconclusive("the rate lies on the edge of the tolerance")
        more = max(1, round((needed - group["size"]) * group["n"] / group["size"]))
        return _inconclusive(f"needs about {more:,} more clips") | {"more_clips": more}
    if group["failed"]:
        size = group["size"] * (1 + group["failed"] / group["n"])
        if_all_male = group["planned_female"] / group["planned"]
        if_all_female = min(1, if_all_male + group["planned_failed"] / group["planned"])
        if wilson(if_all_male, size)[0] < target - tolerance or wilson(if_all_female, size)[1] > target + tolerance:
            return _inconclusive("the failed clips could change the verdict")
    if group["uncertain"] > _MOST_UNCERTAIN * group["scored"]:
        return _inconclusive("over a fifth of the judge's scores are uncertain")
    return {"verdict": "within"}


def _inconclusive(reason: str) -> dict[str, Any]:
    return {"verdict": "inconclusive", "reason": reason}


def worst_verdict(verdicts: Iterable[str]) -> str:
    found = set(verdicts) or {"inconclusive"}
    return next(name for name in ("outside", "inconclusive", "within") if name in found)
