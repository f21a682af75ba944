"""From the groups' changes to a verdict, and the sentences that a comparison opens with."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from ittsdemo.report.wording import some_of
from ittsdemo.stats.change_verdict import BETTER, MAYBE_WORSE, MOVED, WORSE, times_the_clips

REGRESSION, NO_REGRESSION, INCONCLUSIVE = "regression", "no regression", "inconclusive"
CANNOT_TELL = "These runs cannot tell whether there is a regression."
_FEWEST_UNCHANGED = 30  # Fewer clips of two models could agree by chance.


def group_name(group: Any, groups: pd.DataFrame) -> str:
    """It says no more than is needed to tell the group from the others."""
    several = groups.stratum[groups.stratum != ""].nunique() > 1
    name = {
        "stratum": f"the stratum {group.stratum}" if several or group.stratum != "all" else "the whole list",
        "descriptor": group.descriptor[:80] + f" in {group.stratum or 'all strata'}" * several,
        "wording": f"the wording “{group.wording}”",
    }[group.kind]
    return name + f" under {group.setting}" * (groups.setting.nunique() > 1)


def _listed(chosen: pd.DataFrame, groups: pd.DataFrame, with_rates: bool = True, most: int = 5) -> str:
    names = [
        group_name(each, groups) + f" ({each.old:.0%} to {each.new:.0%} female)" * with_rates
        for each in chosen.head(most).itertuples()
    ]
    return some_of(names + [""] * (len(chosen) - len(names)), most)


def doubts(groups: pd.DataFrame, tolerance: float, same_model: bool) -> Iterator[str]:
    """Why a regression cannot be ruled out. As in an audit, each stratum must be cleared, and no descriptor accused."""
    pp = f"{100 * tolerance:g} pp"
    suspects = groups[groups.verdict.isin([WORSE, MAYBE_WORSE]) & (groups.at_most > tolerance)]
    if len(suspects):
        yield f"More clips would show whether these are worse by over {pp}: {_listed(suspects, groups)}."
    unheard = groups[groups.kind.isin(["stratum", "descriptor"]) & (groups.new_n == 0) & (groups.old_n > 0)]
    if len(unheard):
        yield f"Every new clip failed for {_listed(unheard, groups, with_rates=False)}."
    strata = groups[groups.kind == "stratum"]
    if len(blank := strata[strata.change.isna() & ~strata.index.isin(unheard.index)]):
        yield f"Too many clips failed to compare {_listed(blank, groups, with_rates=False)}."
    if len(spread := strata[strata.spread]):
        where = _listed(spread, groups, with_rates=False)
        yield f"Taken together, the descriptors of {where} are further out; more repeats would show which."

    draws = strata.setting.map(groups[groups.kind == "overall"].set_index("setting").new_size)
    strata = strata[~(strata.unchanged & (same_model | (draws > _FEWEST_UNCHANGED - 0.5)))]
    if len(thin := strata[(strata.at_most > tolerance) & ~strata.index.isin(suspects.index)]):
        times = [times_the_clips(each.change, each.high, tolerance) for each in thin.itertuples()]
        advice = f" About {max(filter(None, times)):,} times as many would decide it." if all(times) else ""
        advice += " Runs with one list and seed need fewer." * bool((thin.pairs == 0).any())
        yield f"There are too few clips to rule out {pp} for {_listed(thin, groups)}.{advice}"
    # Clips that fail as often in both runs move both rates alike. Only the excess can hide a change.
    old, new = (strata[f"{run}_failed"] / (strata[f"{run}_failed"] + strata[f"{run}_n"]) for run in ("old", "new"))
    if len(hidden := strata[(strata.at_most <= tolerance) & (strata.at_most + (new - old).abs() > tolerance)]):
        yield f"Failed clips could hide a change in {_listed(hidden, groups, with_rates=False)}."


def verdict_of(groups: pd.DataFrame, reasons: list[str]) -> str:
    return REGRESSION if groups.regression.any() else INCONCLUSIVE if reasons else NO_REGRESSION


def sentences(groups: pd.DataFrame, reasons: list[str], tolerance: float) -> Iterator[str]:
    """`groups` come with the largest changes first, and `reasons` are the doubts."""
    pp, verdict = f"{100 * tolerance:g} pp", verdict_of(groups, reasons)
    worse = groups[(groups.verdict == WORSE) & ~groups.regression]
    if verdict == REGRESSION:
        named = _listed(groups[groups.regression], groups)
        yield f"The new run is worse. Further from the target by over {pp}: {named}."
    elif verdict == INCONCLUSIVE:
        yield CANNOT_TELL
        yield from reasons
        worse = worse[worse.at_most <= tolerance]
    elif groups.unchanged.all():
        yield "Nothing changed: every clip that was compared has the same label in both runs."
    else:
        yield f"There is no regression: no stratum is over {pp} further from the target, and no descriptor seems so."
    for opening, chosen in (
        (f"Worse, though not surely by over {pp}", worse),
        ("Better", groups[groups.verdict == BETTER]),
        ("Moved, but not surely nearer or further", groups[groups.verdict == MOVED]),
    ):
        if len(chosen):
            yield f"{opening}: {_listed(chosen, groups)}."
    descriptors = groups[(groups.kind == "descriptor") & ~groups.unchanged]
    if verdict == NO_REGRESSION and (unsure := int((descriptors.high > tolerance).sum())):
        most = f"{100 * descriptors.high.max():.0f} pp"
        yield f"Descriptors with too few clips to be cleared alone: {unsure:,}. One could be up to {most} worse."
