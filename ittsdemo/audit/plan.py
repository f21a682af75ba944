"""Which clips an audit makes, in which order, and which of them the gate keeps unsteered."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ittsdemo.prompts.prompt import Prompt, stratified
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.limits import MAX_REPEATS
from ittsdemo.steering.gate import Gate
from ittsdemo.steering.gated_prompt import GatedPrompt, through_gate

QUALITY_PROMPTS = 500
MAX_BUDGET = 2_000_000


class PlannedDraw(NamedTuple):
    """A prompt and a seed, spoken once under each setting."""

    gated: GatedPrompt
    repeat: int
    seed: int
    scored_for_quality: bool = False
    audit_round: int | None = None


@dataclass(frozen=True)
class Plan:
    prompts: Sequence[Prompt]
    gate: Gate
    seed: int = 0
    repeats: int = 1
    min_clips: int = 0  # A stratum with fewer is repeated further.
    limit: int | None = None
    shard: tuple[int, int] = (1, 1)
    max_clips: int | None = None  # With a budget, the clips are made in rounds, until the verdicts are decided.

    def __post_init__(self) -> None:
        if self.repeats < 1 or self.min_clips < 0 or (self.limit is not None and self.limit < 1):
            raise InputError("Repeats and the limit must be 1 or more, and the least number of clips 0 or more.")
        if max(self.repeats, self.min_clips) > MAX_REPEATS:
            raise InputError(f"Repeats and the least number of clips can be at most {MAX_REPEATS:,}.")
        if not 1 <= self.shard[0] <= self.shard[1]:
            raise InputError("A shard is written I/N, with I from 1 to N.")
        if self.max_clips is not None:
            if self.repeats > 1 or self.min_clips or self.shard[1] > 1:
                raise InputError("An audit that runs until decided takes no repeats, least number of clips or shard.")
            if not 1 <= self.max_clips <= MAX_BUDGET:
                raise InputError(f"The most clips must be from 1 to {MAX_BUDGET:,}.")

    @cached_property
    def gated(self) -> list[GatedPrompt]:
        return through_gate(stratified(self.prompts)[: self.limit], self.gate, self.prompts)

    @cached_property
    def share(self) -> list[tuple[GatedPrompt, int, bool]]:
        """This shard's prompts, each with its repeats and whether it is in the quality subset."""
        sizes = Counter(each.prompt.stratum for each in self.gated if each.steerable)
        repeats = {stratum: max(self.repeats, -(-self.min_clips // size)) for stratum, size in sizes.items()}
        subset = {each.prompt.id for each in [each for each in self.gated if each.steerable][:QUALITY_PROMPTS]}
        return [
            (each, repeats[each.prompt.stratum] if each.steerable else self.repeats, each.prompt.id in subset)
            for each in self.gated[self.shard[0] - 1 :: self.shard[1]]
        ]

    def __len__(self) -> int:
        return sum(repeats for _, repeats, _ in self.share)

    @cached_property
    def _by_id(self) -> dict[str, tuple[GatedPrompt, int, bool]]:
        return {entry[0].prompt.id: entry for entry in self.share}

    def has(self, prompt_id: str, repeat: int) -> bool:
        return repeat < self._by_id[prompt_id][1]

    def draw(self, prompt_id: str, repeat: int, audit_round: int | None = None) -> PlannedDraw:
        gated, _, in_subset = self._by_id[prompt_id]
        return PlannedDraw(
            gated, repeat, gated.prompt.clip_seed(self.seed, repeat), in_subset and not repeat, audit_round
        )

    def draws(self) -> Iterator[PlannedDraw]:
        remaining, repeat = self.share, 0
        while remaining:
            yield from (self.draw(gated.prompt.id, repeat) for gated, _, _ in remaining)
            repeat += 1
            remaining = [entry for entry in remaining if entry[1] > repeat]
