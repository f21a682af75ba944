"""Which clips an audit makes next when it runs until its verdicts are decided."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import zip_longest

import pandas as pd

from ittsdemo.audit.plan import MAX_BUDGET, Plan
from ittsdemo.audit.store import Key
from ittsdemo.steering.gated_prompt import GatedPrompt

Group = tuple[str, str, str]  # A setting, a stratum and a descriptor. Rows with no descriptor have "" as theirs.
# From the clips so far and a group's even share of the budget: the groups that need more clips.
OpenGroups = Callable[[pd.DataFrame, float], Mapping[Group, bool]]  # True where it may go past that share.

UNASKED_BUDGET = 6000
_FIRST_CLIPS, _LEAST_STEP, _GROWTH = 10, 4, 1.12
_MOST_DESCRIPTIONS = 200  # A longer list with no descriptor column is decided by its strata alone.


def _members(gated: Sequence[GatedPrompt]) -> dict[tuple[str, str], list[str]]:
    """The prompts' ids by stratum and descriptor."""
    prompts = [each.prompt for each in gated if each.steerable]
    named = any(each.descriptor for each in prompts) or len({each.description for each in prompts}) > _MOST_DESCRIPTIONS
    members = defaultdict(list)
    for prompt in prompts:
        members[prompt.stratum, prompt.descriptor if named else prompt.description].append(prompt.id)
    return members


def full_budget(plan: Plan, settings: int, tolerance: float) -> int:
    """Enough to show most groups that are on target to be within: 400 clips each at 10 pp, and 1,600 at 5."""
    share = math.ceil(4 / (tolerance / 100) ** 2 - 1e-6)
    left_alone = sum(not each.steerable for each in plan.gated)
    clips = sum(len(ids) * math.ceil(share / len(ids)) for ids in _members(plan.gated).values()) + left_alone
    return min(MAX_BUDGET, settings * clips)


class Rounds:
    """A round depends only on the clips of earlier ones, so a resumed run makes the clips that it would have."""

    def __init__(self, plan: Plan, settings: Sequence[str], open_groups: OpenGroups) -> None:
        assert plan.max_clips
        self._plan, self._settings, self._open_groups, self._budget = plan, settings, open_groups, plan.max_clips
        self._members = _members(plan.gated)
        self._descriptor = {each: descriptor for (_, descriptor), ids in self._members.items() for each in ids}
        left_alone = len(plan.gated) - len(self._descriptor)
        self._share = max(0, self._budget / len(settings) - left_alone) / max(1, len(self._members))

    def next_round(self, clips: pd.DataFrame) -> list[Key]:
        """In the order in which to make them. The budget may end before they do."""
        have = Counter(zip(clips.setting, clips.prompt_id, strict=True)) if len(clips) else Counter()
        if first := self._first_round(have):
            return first
        named = clips.assign(descriptor=clips.prompt_id.map(self._descriptor).fillna(""))
        steps = []
        for (setting, stratum, descriptor), may_pass_share in self._open_groups(named, self._share).items():
            ids = self._members[stratum, descriptor]
            now = min(have[setting, each] for each in ids)
            wanted = max(math.ceil(now * _GROWTH), now + math.ceil(_LEAST_STEP / len(ids)))
            most = int(self._share / len(ids) + 1e-9)
            is_past = now >= most
            if may_pass_share or not is_past:
                repeats = range(now, wanted if is_past else min(wanted, most))
                steps.append((is_past, [(each, repeat, setting) for repeat in repeats for each in ids]))
        # No group goes past its even share while another still lacks some of its own.
        within_share = [keys for is_past, keys in steps if not is_past]
        turns = zip_longest(*within_share or [keys for _, keys in steps])
        return [key for turn in turns for key in turn if key]

    def _first_round(self, have: Mapping[tuple[str, str], int]) -> list[Key]:
        repeats = dict.fromkeys((each.prompt.id for each in self._plan.gated), 1)
        for ids in self._members.values():
            repeats |= dict.fromkeys(ids, _first_repeats(ids, self._share))
        return [
            (each, repeat, setting)
            for repeat in range(max(repeats.values()))
            for each, count in repeats.items()
            for setting in self._settings
            if have[setting, each] <= repeat < count
        ]


def _first_repeats(ids: Collection[str], share: float) -> int:
    return max(1, min(math.ceil(_FIRST_CLIPS / len(ids)), int(share / len(ids))))
