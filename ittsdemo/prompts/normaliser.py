"""Numbers, units and symbols in words, by `normt2s`. Notations that it misreads are first put in one that it knows."""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache

from normt2s import Normalizer

from ittsdemo.runtime.paths import ASSETS

_NORMALIZER = Normalizer("en", latex="keep").load_lexicon(ASSETS / "readings.json")
_NORMALIZER.lexicon.remove("abbreviations", "sec.")  # It would make "30 sec." a section.

_MONTHS = "January|February|March|April|May|June|July|August|September|October|November|December"
_MONTH_NAMED = {name[:3]: name for name in _MONTHS.split("|")}
_SHORT_MONTH = "Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec"
_SCALES = {"k": "thousand", "m": "million", "b": "billion", "t": "trillion"}
_UNITS = "|".join(map(re.escape, [*_NORMALIZER.lexicon.units, *_NORMALIZER.lexicon.currencies]))
_SIGN = "[$£€¥₹]"
_ALONE = rf"(?<![\w.,:/#])(?<!{_SIGN})"  # What follows is not the tail of another number.
_ISO_DATE = r"\d{4}-[01]\d-[0-3]\d\b"


def _iso_date(date: re.Match[str]) -> str:
    """The month is taken to come first, unless it cannot."""
    month, day = (date[1], date[2]) if int(date[1]) <= 12 else (date[2], date[1])
    return f"{date[3] if len(date[3]) == 4 else '20' + date[3]}-{month:0>2}-{day:0>2}"


def _hyphenated(found: re.Match[str]) -> str:
    """Two numbers are a range, unless they look like a telephone number. More are read digit by digit."""
    groups = re.findall(r"\d+", written := found[0])
    if re.fullmatch(_ISO_DATE, written):
        return _NORMALIZER.normalize(written)
    if len(groups) > 2 or re.fullmatch(r"\d{3}-(?:0\d{3}|\d{3}[1-9])|\d\d[1-9]-\d{4}", written):
        return ", ".join(map(" ".join, groups))
    return " to ".join(groups)


def _clock(time: re.Match[str]) -> str:
    """The library's own "a m" would be said with the article "a"."""
    minutes = f":{time['minutes']}" if time["minutes"] not in (None, "00") else ""
    return f"{_NORMALIZER.normalize(time['hour'] + minutes)} {time['half'].upper()}M"


_REWRITES: tuple[tuple[str, str | Callable[[re.Match[str]], str]], ...] = (
    # The library knows no digits of other scripts.
    (r"[^\D0-9]", lambda digit: str(int(digit[0]))),
    # 12/25/2024, Jan. 21, 3 Oct, May 5-7 and 14 July
    (rf"{_ALONE}([0-3]?\d)/([0-3]?\d)/(\d{{4}}|\d\d)\b", _iso_date),
    (rf"\b(?:{_SHORT_MONTH})\.?(?= \d)|(?<=\d )(?:{_SHORT_MONTH})\b", lambda month: _MONTH_NAMED[month[0][:3]]),
    (rf"\b((?:{_MONTHS}) \d\d?)[-–](\d\d?)\b", r"\1 to \2th"),
    (
        rf"(?:\b([Tt]he) )?{_ALONE}([0-3]?\d)(?:st|nd|rd|th)? ({_MONTHS})\b",
        lambda date: f"{date[1] or 'the'} {date[2]}th of {date[3]}",
    ),
    # No. 7, and St. Louis, which is not the end of an address such as 5 Main St.
    (r"\bNo\. ?(?=\d)", "#"),
    (r"(\d (?:[A-Z]\w+ ){1,2}|\d[a-z]{2} )?\bSt\.(?= [A-Z])", lambda found: found[0] if found[1] else "Saint"),
    # USD 300, $5-10, $2.5M and $12/month
    (r"\b(USD|EUR|GBP) ?(?=\d)", lambda code: {"USD": "$", "EUR": "€", "GBP": "£"}[code[1]]),
    (rf"({_SIGN})(\d[\d,.]*)[-–]\1?(?=\d)", r"\2 to \1"),
    (rf"(?i)({_SIGN}\d[\d,.]*)(k|[mbt]n?)\b", lambda money: f"{money[1]} {_SCALES[money[2][0].lower()]}"),
    (rf"({_SIGN}\d[\d,.]*(?: thousand| \w+illion)?)/(?=[a-z])", r"\1 per "),
    # 5-10, 555-0123 and 5%-10%
    (r"(?<![\d.,:])(?:\(\d{3}\) ?)?\d+(?:-\d+)+(?![.,:]?\d)", _hyphenated),
    (rf"(\d(?:%| thousand| \w+illion| ?[apAP]\.?[mM]\.?)?)[-–](?={_SIGN}?\d)", r"\1 to "),
    # 3:00 pm, 7.30 a.m. and 8 oz. The last stop stays only where it ends a sentence.
    (
        rf"{_ALONE}(?P<hour>\d\d?)(?:[:.](?P<minutes>[0-5]\d))? ?(?P<half>[apAP])"
        r"(?:[mM]\b|\.[mM]\b(?:\.(?! [A-Z]|$))?)",
        _clock,
    ),
    (rf"(\d ?(?:{_UNITS}))\.(?= [a-z])", r"\1"),
    # The '80s, her 20s and the 1980's are decades, and 6s is six seconds.
    (r"\b(\d{3}0)['’]s\b", r"\1s"),
    (
        r"(?i)(?:['’]|\b((?:the|his|her|their|my|your|our|early|mid|late|low|high)[ -]))([1-9]0)['’]?s\b",
        lambda decade: (decade[1] or "") + _NORMALIZER.lang.decade(int(decade[2])),
    ),
    (r"\b(\d{1,3})s\b(?! of\b)", r"\1 s"),
    # A year needs no "in" before it.
    (
        rf"{_ALONE}(?:1[5-9]|20)\d\d\b(?![.,:/]\d| ?(?:%|(?:{_UNITS})(?!\w)))",
        lambda year: _NORMALIZER.lang.year(int(year[0])),
    ),
    # ⅓, 2 1/2, .5 and 50/50
    (r"[⅐-⅞]", lambda sign: " " + unicodedata.normalize("NFKC", sign[0]).replace("⁄", "/")),
    (rf"{_ALONE}(\d+) (?=\d/\d\d?\b)", r"\1 and "),
    (r"(?<![\w.])\.(?=\d)", "0."),
    (r"\b(\d\d+)/\1\b", r"\1 \1"),
    # 5'6" is a height.
    (r"""\b(\d)['’′] ?(\d\d?)["”″]""", r"\1 foot \2"),
    # R&D and 3 x 4. I-95 would be taken for an isotope of iodine.
    (r"(?<=\w)&(?=\w)", " & "),
    (r"(?<=\d) ?x ?(?=\d)", " times "),
    (rf"(?<=[A-Za-z])(?:-(?=\d)|(?={_SIGN}\d))", " "),
)


_COMPILED = [(re.compile(notation), known) for notation, known in _REWRITES]


@lru_cache(maxsize=16_384)  # The page checks a list's transcripts again whenever a field changes.
def in_words(text: str) -> str:
    for notation, known in _COMPILED:
        text = notation.sub(known, text)
    # It leaves the digits of codes and addresses, such as B12.
    text = re.sub(r"\d+", lambda digits: f" {_NORMALIZER.normalize(digits[0])} ", _NORMALIZER.normalize(text))
    return re.sub(r" (?=[.,;:!?](?:\s|$))", "", " ".join(text.split()))
