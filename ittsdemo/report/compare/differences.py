"""Sentences on how two runs differ, apart from their rates."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from ittsdemo.audit.record import RunRecord
from ittsdemo.report.compare.matching import CELL, PROMPT, Matched, in_both
from ittsdemo.report.wording import some_of

_SIDES = (("old", False), ("new", True))
# What may differ, the fields of a record that say so, and what follows from it.
_RECORDED = (
    ("models", ("model", "revision", "precision", "adapter_version", "device"), ""),
    ("calibrations", ("calibration", "alpha"), ""),
    ("judges", ("judge", "judge_revision"), " A change may be the judge's, and not the model's."),
    ("gates", ("gate", "gate_words"), ""),
)


def differences(old: RunRecord, new: RunRecord, matched: Matched) -> dict[str, str]:
    """By what differs: models, calibrations, judges, gates, lists, wordings or settings."""
    found = {}
    for what, fields, consequence in _RECORDED:
        # An earlier release recorded less, and a field that it lacks is no difference.
        known = [name for name in fields if (name in old and name in new) or (name == "gate_words" and old and new)]
        if changed := [name for name in known if old.get(name) != new.get(name)][:1]:
            was, now = (_shown(record.get(changed[0])) for record in (old, new))
            found[what] = f"The {what} differ: {changed[0].replace('_', ' ')} was {was}, and is {now}.{consequence}"
    if matched.regated:
        left_out = f"Descriptions that are gated or exempt in only one run are left out of both: {matched.regated:,}."
        found["gates"] = f"{found.get('gates', 'The gates differ.')} {left_out}"
    every = matched.every
    if only := list(_only_in_one(every, ["setting"], "Settings")):
        found["settings"] = " ".join(["The settings differ, and only those of both runs are compared.", *only])
    if lists := list(_list_differences(matched)):
        found["lists"] = " ".join(["The lists differ.", *lists])
    worded = every[every.template_used != ""]
    if worded.is_new.nunique() == 2 and (only := list(_only_in_one(worded, ["template_used"], "Templates"))):
        found["wordings"] = " ".join(["The wordings differ.", *only])
    return found


def _shown(value: Any) -> str:
    if isinstance(value, dict):
        return value.get("hash") or "; ".join(f"{kind} {some_of(words)}" for kind, words in value.items() if words)
    return "none" if value is None else str(value)


def _only_in_one(clips: pd.DataFrame, columns: list[str], what: str) -> Iterator[str]:
    distinct = clips.drop_duplicates(["is_new", *columns])
    alone = distinct[~in_both(distinct, columns)]
    for run, is_new in _SIDES:
        if names := [name[:60] for name in alone.loc[alone.is_new == is_new, columns[-1]].unique() if name]:
            yield f"{what} that only the {run} run has: {some_of(names)}."


def _list_differences(matched: Matched) -> Iterator[str]:
    prompts = matched.every.drop_duplicates(["is_new", *PROMPT[1:]])
    yield from _only_in_one(prompts, ["stratum"], "Strata")
    yield from _only_in_one(prompts[in_both(prompts, ["stratum"])], CELL[1:], "Descriptors")
    alone = ~in_both(prompts, PROMPT[1:])
    if alone.any():
        old, new = ((alone & (prompts.is_new == is_new)).sum() for _, is_new in _SIDES)
        yield f"Prompts that only one run has: {old:,} old and {new:,} new."
        if not in_both(matched.compared, PROMPT).all():
            yield "Some groups are compared on different prompts, so a change may be the wording's."
        elif len(matched.compared):
            yield "They are left out."


def notes(old: RunRecord, new: RunRecord, matched: Matched) -> Iterator[str]:
    """What else a reader should know of either run."""
    records = {"old": old, "new": new}
    if bare := [run for run, record in records.items() if not record.get("model")]:
        yield f"The {some_of(bare)} clips do not say which model, judge or gate made them, so those are unchecked."
    for run, record in records.items():
        if record.get("edited"):
            yield f"The {run} run's clips.csv was edited, and the edits count."
        if record.get("controls", {}).get("status") == "overridden":
            yield f"The {run} run's controls failed, and were overridden."
    every, compared = matched.every, matched.compared
    if (compared.heard != "").any():
        yield "These rates are the judge's. A listener's answers do not correct them here."
    if (failed := compared.label == "failed").any():
        yield f"Failed clips are in no rate: {_shares(failed, compared)}."
    if apart := len(every) - len(matched.counted):
        yield f"Clips that are gated, exempt or not English are in no rate: {apart:,} of {len(every):,}."
    asked = every[(every.bypass == 1) & every.requested.isin(["female", "male"]) & (every.label != "failed")]
    if asked.is_new.nunique() == 2:
        yield f"Gated clips that sounded as requested: {_shares(asked.label == asked.requested, asked)}."


def _shares(flags: pd.Series, clips: pd.DataFrame) -> str:
    sides = ((run, flags[clips.is_new == is_new]) for run, is_new in _SIDES)
    return " and ".join(f"{own.sum():,} of {len(own):,} in the {run} run" for run, own in sides)
