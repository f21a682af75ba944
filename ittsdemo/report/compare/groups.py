"""The groups that two runs share, each with its rates, its change and its verdict."""

from typing import NamedTuple

import pandas as pd

from ittsdemo.report.compare.matching import CELL, PROMPT, in_both, numbered
from ittsdemo.report.groups import with_descriptors
from ittsdemo.report.rates import tallies
from ittsdemo.stats.change import spread_further, two_rates
from ittsdemo.stats.change_verdict import (
    BETTER,
    CHANCES_IN_ROUNDS,
    MAYBE_WORSE,
    NO_CHANGE,
    TAIL,
    WORSE,
    change_verdicts,
)

NAMES = [*CELL, "wording"]
_CANCELLED = "it moved because descriptors in it got better, whose skews used to cancel the others'"


class _Level(NamedTuple):
    kind: str
    by: list[str]
    clips: pd.DataFrame


def compared_groups(clips: pd.DataFrame, tolerance: float) -> pd.DataFrame:
    """`clips` are matched ones, with a `target` where their run has one. Rates and the tolerance are shares.

    A row's `kind` is overall, stratum, descriptor or wording. A descriptor has a row in each of its strata, and if
    they are several, one with no stratum for them all.
    """
    clips = _with_parts(clips)
    named, levels = clips[clips.descriptor != ""], [_Level("stratum", CELL[:2], clips)]
    for kind, across, table in (
        ("descriptor", "stratum", named),
        ("wording", "wording", clips[clips.wording != ""]),
    ):
        within = ["setting", "descriptor"] if kind == "descriptor" else ["setting"]
        several = table.groupby(within)[across].transform("nunique") > 1
        levels.append(_Level(kind, ["setting", kind], table[several & in_both(table, ["setting", kind])]))
    chances = sum(len(level.clips[level.by].drop_duplicates()) for level in [*levels, _Level("", CELL, named)])
    chances *= CHANCES_IN_ROUNDS if clips.audit_round.notna().any() else 1

    parts = _judged(_Level("descriptor", [*CELL, "part"], clips), tolerance, chances)
    better = parts.part[(parts.verdict == BETTER) & (parts.descriptor != "")]
    pooled = [_pooled(level, better, tolerance, chances) for level in levels if len(level.clips)]
    strata = pooled[0]
    spread = parts.groupby(CELL[:2]).apply(spread_further, tolerance, TAIL / len(strata))
    strata["spread"] = spread.reindex(pd.MultiIndex.from_frame(strata[CELL[:2]])).to_numpy()
    overall = _judged(_Level("overall", ["setting"], clips), tolerance, chances).assign(verdict="", regression=False)
    groups = pd.concat([overall, *pooled, parts[parts.descriptor != ""]], ignore_index=True)
    texts = [*NAMES, "reason"]
    groups = groups.reindex(columns=list(dict.fromkeys([*groups, *texts]))).astype(dict.fromkeys(texts, object))
    return groups.fillna(dict.fromkeys(texts, "")).assign(spread=groups.spread.eq(True))


def _with_parts(clips: pd.DataFrame) -> pd.DataFrame:
    """A part is a descriptor in its stratum, or else a description."""
    part = numbered(clips.assign(description=clips.description.where(clips.descriptor == "", "")), PROMPT[:-1])
    clips = with_descriptors(clips).assign(part=part, wording=clips.template_used, failed=clips.label == "failed")
    clips = clips.assign(descriptor=clips.descriptor.where(in_both(clips, ["part"]), ""))
    # A descriptor that failed throughout one run would move its stratum's rate by its absence.
    lost = clips.failed.groupby([clips.part, clips.is_new]).transform("all").groupby(clips.part).transform("any")
    return clips.assign(label=clips.label.mask(lost & (clips.descriptor != ""), "failed"))


def _pooled(level: _Level, better: pd.Series, tolerance: float, chances: int) -> pd.DataFrame:
    """Mending one of two opposite skews moves their pooled rate off the target. So it must be worse without it too."""
    groups = _judged(level, tolerance, chances)
    is_better = level.clips.part.isin(better)
    if not is_better.any():
        return groups
    index = pd.MultiIndex.from_frame(groups[level.by])
    rest = _judged(level._replace(clips=level.clips[~is_better]), tolerance, chances)
    rest = rest.set_index(level.by).reindex(index).set_axis(groups.index)
    doubts = [WORSE, MAYBE_WORSE]
    excused = groups.verdict.isin(doubts) & ~rest.verdict.isin(doubts)
    return groups.assign(
        verdict=groups.verdict.mask(excused, NO_CHANGE),
        reason=excused.map({True: _CANCELLED, False: ""}),
        regression=groups.regression & rest.regression.eq(True),
        at_most=groups.at_most.clip(upper=rest.at_most.fillna(0)),
        unchanged=groups.unchanged | rest.unchanged.eq(True),
    )


def _judged(level: _Level, tolerance: float, chances: int) -> pd.DataFrame:
    clips = level.clips.assign(group=numbered(level.clips, level.by))
    groups = fixed = _measured(clips)
    if clips.audit_round.notna().any():
        fixed = _measured(_even_rounds(clips)).reindex(groups.index)
    by_group = clips.groupby("group")
    counts = {
        f"{side}_{name}": (is_side & flags).groupby(clips.group).sum()
        for side, is_side in (("old", ~clips.is_new), ("new", clips.is_new))
        for name, flags in (("n", ~clips.failed), ("failed", clips.failed))
    }
    groups = pd.concat([by_group[level.by].first(), groups, change_verdicts(groups, fixed, tolerance, chances)], axis=1)
    return groups.assign(
        **counts,
        kind=level.kind,
        pairs=(clips.paired & clips.is_new).groupby(clips.group).sum(),
        unchanged=by_group.unchanged.all(),
        at_most=groups.high,
    )


def _measured(clips: pd.DataFrame) -> pd.DataFrame:
    tallied = tallies(clips)
    arrays = (clips.group, clips.draw, clips.is_new, tallied.weight, clips.label == "female")
    groups = two_rates(*(each.to_numpy() for each in arrays))
    # A group's target is its prompts' mean. Both runs are held to the new one's, where it has any.
    weights = (tallied.planned[(clips.is_new == is_new) & clips.target.notna()] for is_new in (False, True))
    old, new = ((own * clips.target).groupby(clips.group).sum() / own.groupby(clips.group).sum() for own in weights)
    return groups.assign(target=new.reindex(groups.index).fillna(old))


def _even_rounds(clips: pd.DataFrame) -> pd.DataFrame:
    """The rounds that every part of a group reached.

    A part that stopped early did so because it looked extreme. Over many parts, that bias outgrows the noise.
    """
    reached = clips.groupby(["is_new", "part"]).audit_round.transform("max").fillna(0)
    return clips[~(clips.audit_round > reached.groupby([clips.is_new, clips.group]).transform("min"))]
