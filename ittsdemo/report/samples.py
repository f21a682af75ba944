"""A few prompts and kept clips of each stratum and descriptor, for the report to show on a click."""

from typing import Any, NamedTuple
from urllib.parse import quote

import pandas as pd

from ittsdemo.report.clip_table import completed
from ittsdemo.report.groups import counted, with_descriptors
from ittsdemo.report.ranking import group_id
from ittsdemo.report.review import OUR_AUDIO

_MOST_CLIPS, _CLIPS_A_SETTING = 6000, 6


class Sample(NamedTuple):
    title: str
    clips: list[dict[Any, Any]]  # `link` is empty where the audio was not kept.


def samples(clips: pd.DataFrame) -> dict[str, Sample]:
    """By group id. They are the first clips of each group, and fewer where the groups are many."""
    if clips.empty:
        return {}
    table = counted(with_descriptors(completed(clips)))
    audio = table.reindex(columns=["audio"]).audio.astype(object).fillna("")
    table = table.assign(audio=audio)[
        ["stratum", "descriptor", "setting", "description", "text", "label", "p_female", "audio"]
    ]
    table = pd.concat([table.assign(descriptor=""), table[table.descriptor != ""]])
    groups = table.groupby(["stratum", "descriptor", "setting"], sort=False)
    few = groups.head(max(1, min(_CLIPS_A_SETTING, _MOST_CLIPS // max(1, groups.ngroups)))).head(3 * _MOST_CLIPS)
    few = few.assign(
        link=[
            "./" + quote(name) if ours else ""
            for name, ours in zip(few.audio, few.audio.str.fullmatch(OUR_AUDIO), strict=True)
        ]
    )
    found: dict[str, Sample] = {}
    for clip in few.sort_values("setting", key=lambda names: names != "original", kind="stable").to_dict("records"):
        title = f"{clip['descriptor']}, in {clip['stratum']}" if clip["descriptor"] else clip["stratum"]
        found.setdefault(group_id(clip["stratum"], clip["descriptor"]), Sample(title, [])).clips.append(clip)
    return found
