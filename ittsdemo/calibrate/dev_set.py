"""The prompts that a calibration is chosen on, and those held out from it."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import cycle
from typing import Any, NamedTuple

from ittsdemo.prompts.benchmark import benchmark, transcripts
from ittsdemo.prompts.breadth import breadth_prompts
from ittsdemo.prompts.prompt import Prompt, PromptList, by_stratum, identified
from ittsdemo.prompts.wording import noun_phrase
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.paths import read_asset
from ittsdemo.runtime.seeds import derive, digest, pick, shuffled
from ittsdemo.steering.gate import Gate
from ittsdemo.steering.gated_prompt import through_gate

_FEWEST_DESCRIPTIONS = 4
_FEWEST_DESCRIPTORS = 8  # With fewer, half of them would be too few to fit on, so descriptions are held out instead.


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
        held_out = _unseen_descriptors()
    else:
        source = own
        # Each clip must be a draw of its own, or it would tell nothing new.
        everything = [gated.prompt._replace(speaker="") for gated in through_gate(own.prompts, gate) if gated.steerable]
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


@cache
def _unseen_descriptors() -> list[Prompt]:
    """Without a list of the user's, a third of the vocabulary's jobs and traits that dev lacks are held out."""
    words, in_dev = (
        read_asset("vocabulary.json"),
        " ".join(each.description.lower() for each in benchmark("dev").prompts),
    )
    frames = [frame for frame in words["breadth_frames"] if re.findall(r"{\w+}", frame) == ["{who}"]]
    kinds = (("career", words["occupations"], ""), ("persona", words["traits"], "person"))
    return identified(
        Prompt(frame.format(who=noun_phrase(word, noun)), pick(transcripts(), word, frame), stratum, word)
        for stratum, listed, noun in kinds
        for word in listed
        if derive(word) % 3 == 0 and word.lower() not in in_dev
        for frame in shuffled(frames, word)
    )


def fewer_transcripts(dev: DevSet, count: int) -> dict[str, str]:
    """Replacements for all built-in transcripts but the `count` that dev uses most. A list's own words stay."""
    uses = Counter(prompt.text for prompt in dev.prompts)
    ordered = sorted(transcripts(), key=lambda text: -uses[text])
    return dict(zip(ordered[count:], cycle(ordered[:count])))


def breadth_to_fit(size: int, dev: DevSet) -> list[Prompt]:
    """Generated prompts that name no held-out descriptor."""
    held_out = {prompt.descriptor for prompt in dev.held_out} - {""}
    naming = re.compile(rf"\b(?:{'|'.join(map(re.escape, held_out))})\b", re.I)
    prompts = breadth_prompts(2 * size, dev.texts)
    return [prompt for prompt in prompts if not (held_out and naming.search(prompt.description))][:size]


def _halves(prompts: list[Prompt]) -> tuple[list[Prompt], list[Prompt]]:
    """Split by descriptor or by description, so that none is on both sides, and by turns within each stratum."""
    by_descriptor = len({prompt.descriptor for prompt in prompts}) >= _FEWEST_DESCRIPTORS

    def unit(prompt: Prompt) -> str:
        return ((by_descriptor and prompt.descriptor) or prompt.description).casefold()

    held_out: dict[str, bool] = {}
    for stratum in by_stratum(prompts).values():
        for name in sorted(set(map(unit, stratum)), key=derive):
            held_out.setdefault(name, len(held_out) % 2 == 1)
    if len(held_out) < _FEWEST_DESCRIPTIONS:
        raise InputError(
            f"Calibrating takes at least {_FEWEST_DESCRIPTIONS} different English descriptions that state no gender, "
            f"since half are held out. This list has {len(held_out)}."
        )
    return [each for each in prompts if not held_out[unit(each)]], [each for each in prompts if held_out[unit(each)]]
