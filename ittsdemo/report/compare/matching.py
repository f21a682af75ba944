"""Two runs' clips in one table: like set against like, and paired where prompt and seed match."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ittsdemo.report import groups
from ittsdemo.report.clip_table import completed

CELL = ["setting", "stratum", "descriptor"]
PROMPT = [*CELL, "description", "text"]


class Matched(NamedTuple):
    """Each table holds clips of both runs, which `is_new` tells apart."""

    every: pd.DataFrame
    counted: pd.DataFrame  # Those of `every` that are gated in neither run.
    compared: pd.DataFrame  # Those of `counted` that have their like in the other run.
    regated: int  # How many descriptions are gated in one run and counted in the other.


def numbered(clips: pd.DataFrame, columns: Sequence[str]) -> pd.Series:
    """Equal for the clips that agree in these columns."""
    return clips.groupby(list(columns), sort=False).ngroup()


def in_both(clips: pd.DataFrame, columns: Sequence[str]) -> pd.Series:
    share = clips.is_new.groupby(numbered(clips, columns)).transform("mean")
    return (share > 0) & (share < 1)


def match(old: pd.DataFrame, new: pd.DataFrame) -> Matched:
    every = _together(old, new)
    apart = pd.Series(~every.index.isin(groups.counted(every).index))
    prompt = numbered(every, PROMPT)
    always_apart = apart.groupby([prompt, every.is_new]).transform("all") & (every.description != "")
    apart_in_one = always_apart.groupby(prompt).transform("any")
    counted = every[~apart & ~apart_in_one]
    compared = counted[in_both(counted, CELL)]
    for depth in (len(CELL), len(CELL) + 1):
        compared = _alike(compared, PROMPT[:depth], PROMPT[depth])
    return Matched(every, counted, _paired(compared), every.description[apart_in_one & ~apart].nunique())


def _together(old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    sides = [completed(clips) for clips in (old, new)]
    # What only one run says of its clips cannot match them to the other's.
    unsaid = {name: "" for name in PROMPT[2:] if any((side[name] == "").all() for side in sides)}
    every = pd.concat([sides[0].assign(is_new=False), sides[1].assign(is_new=True)], ignore_index=True)
    every = every.assign(**unsaid).astype(dict.fromkeys(PROMPT, str))
    for name in CELL:
        spelling = {written.casefold(): written for written in every[name].unique()}
        every[name] = every[name].map({written: spelling[written.casefold()] for written in every[name].unique()})
    return every.assign(
        seed=every.seed.str.removesuffix(".0"),
        prompt_id=numbered(every, ["is_new", *CELL, "prompt_id"]),
        shared_draw=every.get("shared_draw", 0),
    )


def _alike(clips: pd.DataFrame, within: list[str], column: str) -> pd.DataFrame:
    """Wording moves a rate as much as a model does, so only the prompts that both runs have are kept.

    Where those are under half of the shorter list, the lists are taken for two samples, and all are kept.
    """
    parent, shared = numbered(clips, within), in_both(clips, [*within, column])
    first = ~clips.duplicated(["is_new", *within, column])
    shared_share = shared[first].groupby([parent[first], clips.is_new[first]]).mean().groupby(level=0).max()
    return clips[shared | (parent.map(shared_share) < 0.5)]


def _paired(clips: pd.DataFrame) -> pd.DataFrame:
    """Adds `draw`, which a pair or a speaker's clips share, and whether each clip is `paired` and `unchanged`."""
    key = numbered(clips, [*PROMPT, "seed"])
    is_shared = (clips.shared_draw == 1) & (clips.seed != "")
    # A speaker may have one line twice. Any other seed that is repeated does not say which clips belong together.
    known = is_shared | ((clips.seed != "") & (key.groupby([key, clips.is_new]).transform("size") == 1))
    pair = pd.Series(np.where(known, key, -1 - np.arange(len(clips))), clips.index)
    clips = clips.assign(pair=pair, draw=pair.where(~is_shared, len(clips) + numbered(clips, ["seed"])))
    same_label = clips.is_new.groupby(numbered(clips, ["pair", "label"])).transform("mean") == 0.5
    return clips.assign(paired=in_both(clips, ["pair"]), unchanged=same_label)
