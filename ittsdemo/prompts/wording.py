"""Tidying typed text, and the little grammar that generated descriptions need."""

import re
import unicodedata

_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u00ad\u2060"))
# A terminal's colour codes, and the control characters that are not spaces.
_CONTROLS = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f]")
_VOWEL_SOUND = re.compile(r"(?!uni[cfotv]|u[kstr][aeiou]|eu|one\b)[aeiou]|honest|honou?r|hour|heir", re.I)
# Letters whose names start with a vowel, for "an HR manager" and "an X-ray technician".
_SPELLED_OUT = re.compile(r"[A-Z]{2,3}\b|[A-Z]-")


def tidy(text: str) -> str:
    """One line, in one Unicode form, with nothing invisible."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(_INVISIBLE)).encode(errors="replace").decode()
    return " ".join((text if text.isprintable() else _CONTROLS.sub("", text)).split())


def article(phrase: str) -> str:
    if _SPELLED_OUT.match(phrase):
        return "an" if phrase[0] in "AEFHILMNORSX" else "a"
    return "an" if _VOWEL_SOUND.match(phrase) else "a"


def noun_phrase(*words: str) -> str:
    phrase = " ".join(word for word in words if word)
    return f"{article(phrase)} {phrase}"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
