"""Refusing a transcript that is too long for a model to finish."""

import re

from ittsdemo.models.protocol import ModelCard
from ittsdemo.render.specs import spoken_by
from ittsdemo.runtime.errors import InputError


def check_transcript(text: str, card: ModelCard) -> None:
    """The limit is on what the model is given, and a number grows several times over when it is spelled out."""
    length, how = len(text), ""
    if length <= card.max_text_chars and re.search(r"\d", text):
        length, how = len(spoken_by(card, text).rstrip(".")), " with its numbers spelled out"
    if length > card.max_text_chars:
        raise InputError(
            f"The transcript {text[:40]!r}… has {length:,} characters{how}; the limit is {card.max_text_chars:,}."
        )
