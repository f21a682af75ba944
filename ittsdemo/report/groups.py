"""The groups of clips that get a verdict, and the criterion that they share."""

from dataclasses import dataclass
from typing import Self

import pandas as pd

from ittsdemo.report.rates import rates, tallies
from ittsdemo.stats.verdict import Criterion

_CLIPS_A_DESCRIPTOR = 10


def counted(clips: pd.DataFrame) -> pd.DataFrame:
    return clips[(clips.bypass == 0) & (clips.not_english == 0)]


def with_descriptors(clips: pd.DataFrame) -> pd.DataFrame:
    """With no descriptor column, a description that was spoken often enough is its own descriptor."""
    own = counted(clips)
    often = len(own) >= _CLIPS_A_DESCRIPTOR * own.setting.nunique() * own.description.nunique()
    return clips.assign(descriptor=clips.description) if often and (clips.descriptor == "").all() else clips


@dataclass(frozen=True)
class Groups:
    """One setting's counted clips, and tables of their `rates`."""

    clips: pd.DataFrame
    tallied: pd.DataFrame
    strata: pd.DataFrame
    nested: pd.DataFrame  # By stratum and descriptor.
    descriptors: pd.DataFrame  # Each over all of its strata.

    @classmethod
    def of(cls, every: pd.DataFrame, target: float) -> Self:
        clips = counted(every)
        tallied, named = tallies(clips, target), clips.descriptor != ""
        nested = rates(tallied[named], [clips.stratum[named], clips.descriptor[named]])
        return cls(
            clips, tallied, rates(tallied, clips.stratum), nested, rates(tallied[named], clips.descriptor[named])
        )

    @property
    def judged(self) -> pd.DataFrame:
        """A row for each verdict. A descriptor in several strata gets one in each, and one overall."""
        names = self.nested.index.get_level_values(1)
        tables = self.strata, self.nested, self.descriptors.loc[names[names.duplicated()].unique()]
        return pd.concat([table[["rate", "size", "target"]] for table in tables], ignore_index=True)


def grouped(clips: pd.DataFrame, target: float, tolerance: float) -> tuple[dict[str, Groups], Criterion]:
    """By setting, with `original` first. The tolerance is in percentage points."""
    by_setting = dict(list(clips.groupby("setting", sort=False)))
    names = sorted(by_setting, key=lambda name: name != "original")
    groups = {str(name): Groups.of(by_setting[name], target) for name in names}
    judged = pd.concat([each.judged for each in groups.values()])
    if clips.audit_round.notna().any():
        return groups, Criterion.for_rounds(tolerance / 100, judged)
    return groups, Criterion(tolerance / 100, len(judged))
