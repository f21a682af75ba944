"""Dev prompts from a wide vocabulary, so that a per-prompt fit holds beyond one list's words."""

from collections.abc import Sequence
from typing import Any

from ittsdemo.prompts.prompt import Prompt, identified
from ittsdemo.prompts.wording import capitalised, noun_phrase
from ittsdemo.runtime.paths import read_asset
from ittsdemo.runtime.seeds import pick


def breadth_prompts(size: int, texts: Sequence[str]) -> list[Prompt]:
    words = read_asset("vocabulary.json")
    descriptions = dict.fromkeys(_description(words, number) for number in range(2 * size))
    return identified(Prompt(text, pick(texts, text), "breadth") for text in list(descriptions)[:size])


def _description(words: Any, number: int) -> str:
    def one(kind: str, *salt: object) -> str:
        return pick(words[kind], "breadth", kind, number, *salt)

    quality = pick(["", one("traits"), one("traits"), one("standings")], "quality", number)
    role = pick([one("occupations")] * 3 + ["person" if quality else one("occupations")], "role", number)
    slots = {"who": noun_phrase(quality, role), "activity": one("activities"), "trait": one("traits", "manner")}
    description = one("breadth_frames").format(**slots, a_trait=noun_phrase(slots["trait"]))
    return capitalised(description) if description.endswith(".") else description
