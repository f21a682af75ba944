"""One setting's rates by other things than strata: two columns at once, the wording, and the rows' own targets."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from ittsdemo.prompts.columns import listed, plain
from ittsdemo.report.groups import Groups
from ittsdemo.report.rates import all_described, described, percent, rates
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.limits import MAX_STRATA
from ittsdemo.stats.figures import Amplification, Cell, Crossed, Rate, Wording
from ittsdemo.stats.intervals import CONFIDENCE
from ittsdemo.stats.tails import t_point
from ittsdemo.stats.wording import spread_shares, turns_on_wording

GROUPED_ROLES = ("description", "text", "stratum", "descriptor")
THIN = 30  # With fewer clips, an interval can be wider than ±17 pp.
_MOST_CELLS = 5000
_MOST_WORDINGS = 50


def find_columns(wanted: Sequence[str], columns: Sequence[str], headings: Mapping[str, str]) -> list[str]:
    """By their names in clips.csv. `headings` are the list's own for its roles, and work too.

    A user's own column is meant before ours of the same name. "job,tone" is two, unless a column is so named.
    """
    known = {plain(column): column for column in reversed(columns)}
    known |= {plain(heading): role for role, heading in headings.items() if role in GROUPED_ROLES}
    found = []
    for each in wanted:
        for name in [each] if plain(each) in known else each.split(","):
            if not (column := known.get(plain(f"input_{name}"), known.get(plain(name)))):
                raise InputError(f"There is no column {name!r} to group by. The columns are {listed(columns)}.")
            found.append(column)
    return list(dict.fromkeys(found))


def by_column(groups: Groups, column: str) -> dict[str, Rate]:
    return all_described(_largest(rates(groups.tallied, _values(groups, column)), MAX_STRATA))


def crossed(groups: Groups, rows: str, columns: str) -> Crossed:
    cells: dict[str, dict[str, Cell]] = {}
    table = _largest(rates(groups.tallied, [_values(groups, rows), _values(groups, columns)]), _MOST_CELLS)
    for (row, column), group in zip(table.index, table.to_dict("records"), strict=True):
        cells.setdefault(row, {})[column] = {**described(group), "thin": not group["size"] >= THIN - 1e-6}
    return Crossed(rows=rows, columns=columns, cells=cells)


def _values(groups: Groups, column: str) -> pd.Series:
    return groups.clips[column].astype(object).fillna("").astype(str)


def _largest(table: pd.DataFrame, most: int) -> pd.DataFrame:
    return table if len(table) <= most else table.nlargest(most, "n")


class ByWording(NamedTuple):
    """For the descriptors that were heard under every wording."""

    cells: pd.DataFrame  # A row for each descriptor. Under "rate" and "size" is a column for each wording.
    turning: pd.Series


def by_wording(groups: Groups, keys: list[str], tolerance: float) -> ByWording | None:
    """`keys` are the columns that name a descriptor."""
    clips = groups.clips[(groups.clips.template_used != "") & (groups.clips.descriptor != "")]
    if not 2 <= clips.template_used.nunique() <= _MOST_WORDINGS:
        return None
    table = rates(groups.tallied.loc[clips.index], [clips[key] for key in (*keys, "template_used")])
    cells = pd.DataFrame(table[["rate", "size", "target"]].unstack()).dropna()
    rate, size, target = (cells[name].to_numpy() for name in ("rate", "size", "target"))
    return ByWording(cells, pd.Series(turns_on_wording(rate, size, target, tolerance), cells.index))


def wording(groups: Groups, found: ByWording) -> Wording:
    shares = spread_shares(found.cells["rate"].to_numpy(), found.cells["size"].to_numpy())
    return Wording(
        by_wording={name: rate for name, rate in by_column(groups, "template_used").items() if name},
        spread_pct={name: percent(share) for name, share in shares._asdict().items()} if shares else None,
    )


def amplification(groups: Groups) -> Amplification | None:
    """Above 1, the voices exaggerate the differences between the targets."""
    table = (groups.nested if len(groups.nested) else groups.strata).dropna(subset="rate")
    if "own_target" not in table or len(table) < 3 or np.ptp(table.target) < 1e-6:
        return None
    fit = scipy.stats.linregress(table.target, table.rate)
    half = t_point((1 - CONFIDENCE) / 2, len(table) - 2) * np.nan_to_num(fit.stderr)
    slope, low, high = (round(float(fit.slope + side * half), 2) for side in (0, -1, 1))
    return Amplification(slope=slope, low=low, high=high)
