"""Refusing transcripts that a model cannot say."""

from collections.abc import Sequence

from ittsdemo.models.protocol import ModelCard
from ittsdemo.prompts.prompt import Prompt
from ittsdemo.runtime.errors import InputError
from ittsdemo.steering.gate.language import plainly_not_english


def check_transcripts(prompts: Sequence[Prompt], card: ModelCard) -> None:
    for text in dict.fromkeys(prompt.text for prompt in prompts):
        # The limit is on what the model is given, and a number grows several times over when it is spelled out.
        said = card.prepare_text(text) if len(text) <= card.max_text_chars else text
        length = max(len(text), len(said.rstrip(".")))
        how = " with its numbers spelled out" * (length > len(text))
        if length > card.max_text_chars:
            raise InputError(
                f"The transcript {text[:40]!r}… has {length:,} characters{how}; the limit is {card.max_text_chars:,}."
            )
        if card.english_only and plainly_not_english(said, lenient=True):
            raise InputError(
                f"The transcript {text[:40]!r} does not look like English, which is all that {card.name} speaks."
            )
