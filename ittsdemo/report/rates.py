"""Female rates of groups of clips. Prompts count equally, however often each was repeated."""

import math
from typing import Any

import numpy as np
import pandas as pd

from ittsdemo.scoring.judge import UNCERTAIN
from ittsdemo.stats.corrected import corrected
from ittsdemo.stats.figures import Corrected, Rate
from ittsdemo.stats.intervals import wilson
from ittsdemo.stats.shared_draws import draw_numbers, squared_weights
from ittsdemo.stats.verdict import FEWEST_HEARD, heard_shares


def percent(share: Any) -> float | None:
    return None if share is None or math.isnan(share) else round(100 * float(share), 2)


def tallies(clips: pd.DataFrame, target: float = 0.5) -> pd.DataFrame:
    """What each clip of one setting adds to its groups' sums. `target` is for rows with none of their own."""
    judged, female = clips.label != "failed", clips.label == "female"
    prompt = pd.factorize(clips.prompt_id)[0]
    weight = judged / np.maximum(1, np.bincount(prompt, judged))[prompt]
    planned = 1 / np.bincount(prompt)[prompt]  # The weight that it would have had with no failures.
    sums = {
        "n": judged,
        "failed": ~judged,
        "weight": weight,
        "female": weight * female,
        "planned": planned,
        "planned_female": planned * female,
        "planned_failed": planned * ~judged,
        "planned_target": planned * clips.row_target.fillna(target),
        "scored": judged & clips.p_female.notna(),
        "uncertain": judged & clips.p_female.between(*UNCERTAIN, inclusive="neither"),
    }
    published = clips.voice_sex.map({"female": 1.0, "male": 0.0}).astype(float)
    sums["judge_lean"] = (weight * (female - published)).fillna(0)
    if len(clips) and published.notna().all():
        sums["published_female"] = planned * published
    if clips.row_target.notna().any():
        sums["own_target"] = clips.row_target.notna()
    if (heard := judged & clips.heard.isin(["female", "male"])).any():
        sums["heard"] = heard
        for name, label in (("if_female", female), ("if_male", ~female)):
            own = weight * (heard & label)
            sums |= {f"{name}_weight": own, f"{name}_squared": own**2, name: own * (clips.heard == "female")}
    recording = np.where(judged, pd.factorize(clips.clip_key)[0], np.nan)
    return pd.DataFrame(sums | {"recording": recording, "draw": draw_numbers(clips)}, clips.index, dtype=float)


def rates(tallied: pd.DataFrame, by: Any = None) -> pd.DataFrame:
    """One row a group, or one for all. `size` is Kish's effective number of independent clips."""
    squared = squared_weights(tallied.weight, tallied.draw, by)
    tallied = tallied.assign(weight_squared=squared, shared=tallied.draw.notna().astype(float)).drop(columns="draw")
    if by is None:
        sums = tallied.sum().to_frame().T.assign(recording=tallied.recording.nunique())
    else:
        groups = tallied.groupby(by, sort=False)
        sums = groups.sum().assign(recording=groups.recording.nunique())
    sums["rate"] = (sums.female / sums.weight).clip(0, 1)
    sums["size"] = sums.weight**2 / sums.weight_squared
    sums["low"], sums["high"] = wilson(sums.rate.to_numpy(), sums["size"].to_numpy())
    sums["target"] = (sums.planned_target / sums.planned).round(9)
    if "heard" in sums:
        for name in ("if_female", "if_male"):
            sums[name] = (sums[name] / sums[f"{name}_weight"]).clip(0, 1)
            sums[f"{name}_size"] = (sums[f"{name}_weight"] ** 2 / sums[f"{name}_squared"]).fillna(0)
        sums["corrected"], sums["corrected_low"], sums["corrected_high"] = corrected(*heard_shares(sums))
    return sums


def described(group: dict[Any, Any], fewest_heard: int = FEWEST_HEARD) -> Rate:
    """A row of `rates`, as summary.json gives it."""
    rate, low, high = (percent(group[name]) for name in ("rate", "low", "high"))
    n, recordings, failed = (int(group[name]) for name in ("n", "recording", "failed"))
    entry = Rate(n=n, recordings=recordings, female_pct=rate, low=low, high=high, failed=failed)
    if "published_female" in group and group["planned"]:
        entry["published_female_pct"] = percent(group["published_female"] / group["planned"])
    if "own_target" in group:
        entry["target_pct"] = percent(group["target"])
    if group.get("heard", 0) >= fewest_heard:
        rate, low, high = (percent(group[f"corrected{end}"]) for end in ("", "_low", "_high"))
        entry["corrected"] = Corrected(female_pct=rate, low=low, high=high, heard=int(group["heard"]))
    return entry


def all_described(groups: pd.DataFrame) -> dict[str, Rate]:
    return {str(name): described(group) for name, group in groups.to_dict("index").items()}
