"""The gender that one word states: as listed, mistyped, in a compound, or run together with others."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import chain, pairwise
from typing import NamedTuple

from ittsdemo.runtime.paths import read_asset
from ittsdemo.steering.gate.plain_text import WORD, Span, plain, unaccented

_CAMEL_PART = re.compile(r"(?:Ma?c)?[A-Z]?[^A-Z]+|[A-Z]+(?![^A-Z])")
_NEGATING_PREFIX = re.compile(r"no[nt]|un")
_STRETCHED = re.compile(r"(.)\1{2,}")
_KEY_PAIRS = [pair for row in ("qwertyuiop", "asdfghjkl", "zxcvbnm") for pair in pairwise(row)]
_LONGEST_PIECE = 14
_SHORTEST_STEM = 6  # Shorter words turn up inside unrelated ones, as "chica" does in "Chicago".


class _Words(NamedTuple):
    listed: dict[str, str]
    english: dict[str, str]  # Only these are looked for among words that are run together.
    foreign: dict[str, str]
    mistyped: dict[str, str]
    compounds: dict[str, re.Pattern[str]]
    joining: frozenset[str]
    look_alikes: frozenset[str]


# Descriptions repeat their words, and an audit reads up to 200,000 of them.
@lru_cache(maxsize=2**14)
def spans_in_word(word: str) -> tuple[Span, ...]:
    """The parts of a camelCase word are read apart, unless the lists have it whole ("FeMale")."""
    parts = list(_CAMEL_PART.finditer(word))
    if len(parts) > 1 and word.lower() not in _words().listed:
        spans = tuple((*part.span(), gender) for part in parts if (gender := _gender(part[0].lower())))
        if spans:
            return spans
    gender = _gender(word.lower())
    return ((0, len(word), gender),) if gender else ()


def entries() -> Iterator[tuple[str, str]]:
    """Every listed word and phrase in Latin letters, as plain text, with its gender."""
    return chain(_english_entries(), _foreign_entries())


def _gender(word: str) -> str:
    words = _words()
    if word in words.look_alikes:
        return ""
    if gender := words.listed.get(word):
        return gender
    written, word = word, _STRETCHED.sub(r"\1", unaccented(word))
    if word in words.look_alikes or word.removesuffix("s") in words.look_alikes:
        return ""
    if (prefix := _NEGATING_PREFIX.match(word)) and word[prefix.end() :] in words.english:
        return "negated"
    return (
        words.listed.get(word)
        or words.mistyped.get(word)
        or _run_together(word)
        or _by_foreign_stem(written)
        or next((gender for gender, compound in words.compounds.items() if compound.search(word)), "")
    )


def _run_together(word: str) -> str:
    """The last gender in a word that splits wholly into gendered and everyday words, as "oldmanvoice" does."""
    words = _words()
    gender_up_to = {0: ""}
    for start in range(len(word)):
        if start in gender_up_to:
            for end in range(start + 1, min(start + _LONGEST_PIECE, len(word)) + 1):
                piece = word[start:end]
                if piece in words.joining or piece in words.english:
                    gender_up_to.setdefault(end, words.english.get(piece) or gender_up_to[start])
    return gender_up_to.get(len(word), "")


def _by_foreign_stem(word: str) -> str:
    """Other languages inflect a word, or begin a compound with it: "Herrenstimme"."""
    foreign = _words().foreign
    stems = (word[:size] for size in range(_LONGEST_PIECE, _SHORTEST_STEM - 1, -1))
    return next((foreign[stem] for stem in stems if stem in foreign), "")


def _foreign_entries() -> Iterator[tuple[str, str]]:
    for language in read_asset("gate.json")["latin_script"].values():
        yield from ((plain(entry)[0], gender) for gender, listed in language.items() for entry in listed)


def _english_entries() -> Iterator[tuple[str, str]]:
    source = read_asset("gate.json")
    for gender, nouns in source["nouns"].items():
        forms = nouns + [_plural(noun) for noun in nouns]
        forms += [form + "s" for form in forms if form[-1] != "s"]  # A possessive may lack its apostrophe: "a mans".
        yield from ((plain(entry)[0], gender) for entry in forms + source["as_written"][gender])


def _plural(noun: str) -> str:
    if noun.endswith(("s", "ch", "sh")):
        return noun + "es"
    for ending, plural in (("man", "men"), ("fe", "ves"), ("oy", "oys"), ("uy", "uys"), ("ey", "eys"), ("y", "ies")):
        if noun.endswith(ending):
            return noun.removesuffix(ending) + plural
    return noun + "s"


def _slips(word: str) -> Iterator[str]:
    """Forms one slip away. Short words get fewer kinds of slip, since most of theirs are other words."""
    for at, letter in enumerate(word):
        before, after = word[:at], word[at + 1 :]
        typed = [letter * 2]
        others = "abcdefghijklmnopqrstuvwxyz" if at else ""
        if len(word) > 3:
            typed += [pair[pair[0] == letter] for pair in _KEY_PAIRS if letter in pair]
            typed += [other + letter for other in others]
        if len(word) > 4:
            typed += ["", *others, *(letter + other for other in others)]
        yield from (before + slip + after for slip in typed)
        yield before + after[:1] + letter + after[1:]


@cache
def _words() -> _Words:
    source, everyday = read_asset("gate.json"), read_asset("vocabulary.json")
    listed = {
        form: gender for entry, gender in entries() if WORD.fullmatch(entry) for form in (unaccented(entry), entry)
    }
    return _Words(
        listed,
        {"".join(WORD.findall(unaccented(entry))): gender for entry, gender in _english_entries()},
        dict(_foreign_entries()),
        {slip: gender for gender, words in source["often_mistyped"].items() for word in words for slip in _slips(word)},
        {gender: re.compile("|".join(patterns)) for gender, patterns in source["compounds"].items()},
        frozenset(source["joining_words"] + everyday["traits"] + everyday["standings"] + everyday["occupations"]),
        frozenset(source["look_alikes"]),
    )
