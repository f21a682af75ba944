"""A transcript in words alone, for models that cannot read digits."""

import re

_DIGIT_OR_SYMBOL = re.compile(r"[\d&=+×÷±≈≤≥½¼¾⅐-⅞²³]")


def spoken(text: str) -> str:
    """With its numbers and symbols in words, and a final stop. Other text is left as written."""
    text = " ".join(text.split())
    if _DIGIT_OR_SYMBOL.search(text):
        from ittsdemo.prompts.normaliser import in_words

        text = in_words(text)
    return text if re.search(r"[.!?…][\"'”’)]*$", text) else text.rstrip(",;:") + "."
