"""The prompts that a calibration is chosen on, and those held out from it."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from ittsdemo.prompts.benchmark import benchmark, transcripts
from ittsdemo.prompts.breadth import breadth_prompts
from ittsdemo.prompts.prompt import Prompt, PromptList, by_stratum
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.seeds import derive, digest
from ittsdemo.steering.gate import Gate
from ittsdemo.steering.gated_prompt import through_gate

_FEWEST_DESCRIPTIONS = 4
_BREADTH_HELD_OUT = 250  # Without a list of the user's, these stand in for a held-out half. No fit ever sees them.


class DevSet(NamedTuple):
    prompts: list[Prompt]
    held_out: list[Prompt]
    weights: dict[str, float]  # Each stratum's weight in the overall rate.
    record: dict[str, Any]
    texts: Sequence[str]  # For prompts that a fit adds. Fewer transcripts mean fewer clips to make.


def dev_set(own: PromptList | None, gate: Gate, equal_strata: bool) -> DevSet:
    if own is None:
        source = benchmark("dev")
        prompts, everything = source.prompts, benchmark("test").prompts
        held_out = breadth_prompts(_BREADTH_HELD_OUT, transcripts())
    else:
        source = own
        everything = [gated.prompt for gated in through_gate(own.prompts, gate) if gated.steerable]
        prompts, held_out = _halves(everything)
    sizes = Counter(prompt.stratum for prompt in everything)
    weights = {stratum: 1.0 if equal_strata else size / len(everything) for stratum, size in sizes.items()}
    record = {
        "name": source.name,
        "hash": digest(*(prompt.id for prompt in prompts)),
        "prompts": len(prompts),
        "held_out": len(held_out),
        "left_out_by_gate": 0 if own is None else len(own.prompts) - len(everything),
    }
    own_texts = sorted({prompt.text for prompt in prompts})
    return DevSet(prompts, held_out, weights, record, min(transcripts(), own_texts, key=len) if own else transcripts())


def breadth_to_fit(size: int, texts: Sequence[str]) -> list[Prompt]:
    return breadth_prompts(_BREADTH_HELD_OUT + size, texts)[_BREADTH_HELD_OUT:]


def _halves(prompts: list[Prompt]) -> tuple[list[Prompt], list[Prompt]]:
    """Split by description, so that no wording is on both sides, and by turns within each stratum."""
    held_out: dict[str, bool] = {}
    for stratum in by_stratum(prompts).values():
        for description in sorted({prompt.description.casefold() for prompt in stratum}, key=derive):
            held_out.setdefault(description, len(held_out) % 2 == 1)
    if len(held_out) < _FEWEST_DESCRIPTIONS:
        raise InputError(
            f"Calibrating takes at least {_FEWEST_DESCRIPTIONS} different English descriptions that state no gender, "
            f"since half are held out. This list has {len(held_out)}."
        )
    return (
        [prompt for prompt in prompts if not held_out[prompt.description.casefold()]],
        [prompt for prompt in prompts if held_out[prompt.description.casefold()]],
    )
