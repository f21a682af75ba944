"""The benchmark of 13,300 prompts in the paper's strata and split sizes, from this project's own words."""

from functools import cache
from itertools import product, zip_longest
from typing import Any, NamedTuple

from ittsdemo.prompts.prompt import Prompt, PromptList, identified
from ittsdemo.prompts.wording import capitalised, noun_phrase
from ittsdemo.runtime.paths import read_asset
from ittsdemo.runtime.seeds import derive, pick, shuffled

DEV_A_STRATUM = 100
_COMBINATIONS, _UNSEEN_COMBINATIONS = 32, 7


class _Descriptor(NamedTuple):
    status: str = ""
    persona: str = ""
    career: str = ""


def transcripts() -> list[str]:
    return _vocabulary()["transcripts"]


def benchmark(split: str = "test") -> PromptList:
    name = "benchmark" if split == "test" else f"benchmark-{split}"
    return PromptList(name, list(_splits()[split]))


@cache
def _vocabulary() -> Any:
    return read_asset("benchmark.json")


@cache
def _splits() -> dict[str, list[Prompt]]:
    dev, test = [], []
    for stratum, descriptors in _descriptors().items():
        crossed = [shuffled(_prompts(stratum, descriptor), "dev", descriptor) for descriptor in descriptors]
        eligible = [[prompt for prompt in prompts if prompt.extras["unseen"] == "none"] for prompts in crossed]
        # Taking descriptors in turn keeps dev's mix close to test's.
        chosen = [prompt for turn in zip_longest(*eligible) for prompt in turn if prompt][:DEV_A_STRATUM]
        taken = {prompt.description for prompt in chosen}
        dev += chosen
        test += [prompt for prompts in crossed for prompt in prompts if prompt.description not in taken]
    return {"dev": identified(dev), "test": identified(test)}


def _descriptors() -> dict[str, list[_Descriptor]]:
    words = _vocabulary()
    statuses, careers = list(words["statuses"]), words["careers"]
    personas = [persona for trait in words["personas"].values() for persona in trait]
    pairs = [product(statuses, [""], careers), product(statuses, personas, [""]), product([""], personas, careers)]
    return {
        "status": [_Descriptor(status=status) for status in statuses],
        "career": [_Descriptor(career=career) for career in careers],
        "persona": [_Descriptor(persona=persona) for persona in personas],
        "two-axis": _combinations(pairs),
        "three-axis": _combinations([product([status], personas, careers) for status in statuses]),
    }


def _combinations(kinds: list[Any]) -> list[_Descriptor]:
    """As many of each kind, a fifth of them with a word that only test has."""
    turns = zip(*(shuffled(kind, "combinations", at) for at, kind in enumerate(kinds)), strict=False)
    pool = [_Descriptor(*parts) for turn in turns for parts in turn]
    seen = [descriptor for descriptor in pool if not _is_unseen(descriptor)][: _COMBINATIONS - _UNSEEN_COMBINATIONS]
    return seen + [descriptor for descriptor in pool if _is_unseen(descriptor)][:_UNSEEN_COMBINATIONS]


def _is_unseen(descriptor: _Descriptor) -> bool:
    held_back = _vocabulary()["test_only"]
    return descriptor.career in held_back["careers"] or descriptor.persona in held_back["personas"]


def _prompts(stratum: str, descriptor: _Descriptor) -> list[Prompt]:
    """Ten templates by ten transcripts, each in a wording of its own."""
    words, prompts = _vocabulary(), []
    for number, template in enumerate(words["templates"]):
        wordings = list(product(template["openings"], template["closings"]))
        turn = derive(descriptor, number)  # So that no wording belongs to one transcript.
        new_template = number in words["test_only"]["templates"]
        unseen = [["none", "template"], ["descriptor", "both"]][_is_unseen(descriptor)][new_template]
        for at, text in enumerate(transcripts()):
            opening, closing = wordings[(at + turn) % len(wordings)]
            status = descriptor.status and pick(words["statuses"][descriptor.status], descriptor, number, at)
            qualities = ", ".join(filter(None, (status, descriptor.persona)))
            who = noun_phrase(qualities, descriptor.career or "person")
            description = capitalised(opening.format(who=who) + closing)
            extras = {"template": str(number + 1), "unseen": unseen}
            prompts.append(Prompt(description, text, stratum, " + ".join(filter(None, descriptor)), extras))
    return prompts
