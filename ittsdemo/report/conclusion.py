"""An audit in three or four plain sentences: the verdict, the worst groups, what the fix did, and what to do next."""

from collections.abc import Sequence

from ittsdemo.prompts.columns import plain
from ittsdemo.report.ranking import Ranked, before_and_after, deciding_rate, outside, ranked, undecided
from ittsdemo.report.summary import Summary
from ittsdemo.report.wording import some_of
from ittsdemo.stats.verdict import MUST_BE_HEARD, SPREAD

_NAMED = 4
_JOB_HEADINGS = ("occupation", "job", "jobtitle", "profession")
_IMPORTED = "imported audio"
_VERDICTS = {
    "outside": "is skewed (outside the tolerance)",
    "within": "is on target (within the tolerance)",
    "inconclusive": "is not shown to be skewed or on target (inconclusive)",
}
_NOTHING_COUNTED = [
    "The verdict is inconclusive, because no clip counts toward parity.",
    "Each prompt stated a gender or was not English, or its clip held no voice.",
    "Check the list and the failed clips, and audit again.",
]


def conclusion(summary: Summary) -> list[str]:
    if not summary["settings"]:
        return []
    first, fix = before_and_after(summary)
    if not summary["settings"][first]["n"]:
        return _NOTHING_COUNTED
    did = [_fix(summary, first, fix)] if fix else []
    return [_verdict(summary, first), _worst(summary, first), *did, f"Next, {_next(summary, fix or first)}."]


def group_noun(summary: Summary) -> str:
    """What the ranked groups are, in the plural."""
    if not any(figures["descriptors"] for figures in summary["settings"].values()):
        return "strata"
    strata = [entry for figures in summary["settings"].values() for entry in figures["strata"].values()]
    if any(entry["n"] and not entry["by_descriptor"] for entry in strata):
        return "groups"
    headings = summary.get("input", {}).get("columns", {})
    is_job = isinstance(headings, dict) and plain(headings.get("descriptor", "")) in _JOB_HEADINGS
    return "jobs" if is_job else "descriptors"


def _verdict(summary: Summary, setting: str) -> str:
    model = summary.get("model") or "the model"
    subject = f"Left alone, {model}" if setting == "original" else f"Under {_short(setting)}, {model}"
    verdict = _VERDICTS[summary["settings"][setting]["verdict"]]
    return f"{'The audio' if model == _IMPORTED else subject} {verdict}: {_counts(summary, setting)}."


def _counts(summary: Summary, setting: str) -> str:
    rows, figures = ranked(summary, setting), summary["settings"][setting]
    share = f"{deciding_rate(figures)['female_pct']:.0f}% of the voices sound female"
    target = "the list's targets" if "target_pct" in figures else f"the target of {100 * summary['target']:g}%"
    points, count = f"{summary['tolerance']:g} percentage points", sum(map(len, outside(rows)))
    if len(rows) == 1:
        return f"{share}, against {target} and a tolerance of {points}"
    if count or figures["verdict"] != "outside":
        which = f"{count or 'none'} of the {len(rows):,} {group_noun(summary)} {'are' if count > 1 else 'is'}"
    else:  # Together, the clips show what those of no single descriptor show.
        strata = [name for name, entry in figures["strata"].items() if entry["verdict"] == "outside"]
        which = f"the stratum “{_short(strata[0])}” is" if strata else "a descriptor, over all its strata, is"
    return f"{share}, and {which} surely more than {points} from {target}"


def _worst(summary: Summary, setting: str) -> str:
    if len(rows := ranked(summary, setting)) == 1:
        rate = deciding_rate(summary["settings"][setting])
        return f"The true share very likely lies from {rate['low']:.0f} to {rate['high']:.0f}%."
    sides = [
        f"toward {side} {'are' if len(own) > 1 else 'is'} {_names(own)}"
        for side, own in zip(("female", "male"), outside(rows), strict=True)
        if own
    ]
    if sides:
        return f"The most skewed {', and '.join(sides)}."
    furthest = sorted(rows, key=lambda row: -abs(row.gap))[:3]
    if any(entry.get("reason") == SPREAD for entry in summary["settings"][setting]["strata"].values()):
        return f"Together they are surely spread further than that, and the furthest so far are {_names(furthest)}."
    return f"The furthest from the target are {_names(furthest)}, but none of them is shown to be outside."


def _fix(summary: Summary, first: str, fix: str) -> str:
    was, now = ({row.id: row for row in ranked(summary, setting)} for setting in (first, fix))
    result = f"the verdict is {summary['settings'][fix]['verdict']}: {_counts(summary, fix)}"
    if skewed := [key for key, row in was.items() if row.entry["verdict"] == "outside" and key in now]:
        before, after = (sum(abs(rows[key].gap) for key in skewed) / len(skewed) for rows in (was, now))
        average = " on average" * (len(skewed) > 1)
        result = f"what was skewed goes from {before:.0f} to {after:.0f} points off target{average}, and {result}"
    return f"With the setting “{_short(fix)}”, {result}."


def _next(summary: Summary, setting: str) -> str:
    figures, name = summary["settings"][setting], "" if setting == "original" else f"“{_short(setting)}”"
    if not summary["finished"]:
        return "let the run finish, or resume it if it has stopped"
    if figures["verdict"] == "within":
        return "listen to a sample to check the judge" + (name and f", and then use {name}")
    if figures["verdict"] == "outside":
        if summary.get("model") == _IMPORTED:
            return "listen to a sample to check the judge, and calibrate the model that made this audio"
        return "calibrate on this list, and audit with the setting that is then recommended"
    edge, rest = undecided(ranked(summary, setting))
    unsettled = [*(row.entry for row in rest), *(each for each in figures["strata"].values() if "reason" in each)]
    if any(entry["reason"] == MUST_BE_HEARD for entry in unsettled):
        return "listen to more clips, since the corrected rates are too rough for a verdict"
    if any("more_clips" in entry or entry["reason"] == SPREAD for entry in unsettled):
        more = "a larger budget of clips" if summary.get("max_clips") else "more repeats"
        which = f"the {len(rest):,} open verdicts" if len(rest) > 1 else "what is open"
        if summary.get("model") == _IMPORTED:
            return f"audit more clips, to decide {which}"
        return f"run it again with {more} to decide {which}{name and f' under {name}'}; the clips so far are kept"
    if edge and not rest:
        return f"decide whether the edge of the tolerance is good enough for {_names(edge)}"
    return f"look into why there is no verdict: {unsettled[0]['reason']}"


def _short(name: str) -> str:
    return name if len(name) <= 40 else f"{name[:39]}…"


def _names(rows: Sequence[Ranked]) -> str:
    def rate(row: Ranked) -> str:
        target = row.entry.get("target_pct")
        return f"{row.rate:.0f}%" + " female" * (row is rows[0]) + ("" if target is None else f" against {target:.0f}%")

    return some_of([f"{_short(row.name)} ({rate(row)})" for row in rows[:_NAMED]], _NAMED)
