"""The strata and descriptors on which more clips are worth spending, by the tests that the report applies."""

import numpy as np
import pandas as pd

from ittsdemo.audit.rounds import Group
from ittsdemo.report.clip_table import completed
from ittsdemo.report.groups import Groups, grouped
from ittsdemo.stats.sequential import on_edge, past_edge
from ittsdemo.stats.verdict import Criterion

_CLEAR_OF_EDGE = 2.6  # Standard errors.


def open_groups(clips: pd.DataFrame, share: float, target: float, tolerance: float) -> dict[Group, bool]:
    """Each with whether clips past its even share would soon decide it or its stratum."""
    by_setting, criterion = grouped(completed(clips).assign(audit_round=1), target, tolerance)
    return {
        (setting, *group): is_clear
        for setting, groups in by_setting.items()
        for group, is_clear in _open_in(groups, criterion, share).items()
    }


def _open_in(groups: Groups, criterion: Criterion, share: float) -> dict[tuple[str, str], bool]:
    nested = _states(groups.nested, criterion, share)
    wanted = dict(nested.is_clear[nested.is_open].items())
    # A stratum with a descriptor outside is decided. Any other is helped most by its descriptors with fewest clips.
    members = groups.clips.groupby(["stratum", "descriptor"], sort=False).size()
    strata = _states(groups.strata, criterion, share * members.groupby(level=0).size()[groups.strata.index].to_numpy())
    strata = strata[strata.is_open & ~strata.index.isin(nested.index[nested.is_outside].get_level_values(0))]
    fewest = members[members <= members.groupby(level=0).transform("min")]
    # A stratum needs far fewer clips than its descriptors do, so it gets what others left of the budget.
    for group in (group for group in fewest.index if group[0] in strata.index):
        wanted[group] = wanted.get(group, False) or strata.can_decide[group[0]]
    return wanted


def _states(table: pd.DataFrame, criterion: Criterion, share: float | np.ndarray) -> pd.DataFrame:
    verdicts = pd.DataFrame(criterion.verdicts(table), table.index, ["verdict", "more_clips"])
    rate, size, target = (table[name].to_numpy() for name in ("rate", "size", "target"))
    distance, error = past_edge(rate, size, target, criterion.tolerance)
    # A larger share can decide a rate that lies nearer to the edge.
    reach = criterion.z_outside * error * np.sqrt(size / np.maximum(1, share))
    is_on_edge = on_edge(distance, error, np.minimum(criterion.tolerance, reach))
    states = {
        "is_open": (verdicts.verdict == "inconclusive") & (table.n > 0) & ~is_on_edge,
        "can_decide": verdicts.more_clips.notna(),
        "is_clear": verdicts.more_clips.notna() & (np.abs(distance) > _CLEAR_OF_EDGE * error),
        "is_outside": verdicts.verdict == "outside",
    }
    return pd.DataFrame(states, dtype=bool)
