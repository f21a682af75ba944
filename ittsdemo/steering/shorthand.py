"""Genders in shorthand. A lone F or M states one, unless its neighbours make it a size, a unit, a grade or a name."""

import re
from collections.abc import Iterator

from ittsdemo.steering.plain_text import Span

_REACH = 32  # Looking only this far around a letter keeps the time linear.
# The letter comes before its lookbehinds, which lets the search skip quickly to each F and M.
_LETTER = re.compile(
    r"""[FfMm]
    (?: (?<![^\W\d_].)(?<![\u0300-\u036f].) | (?<=\d[Yy][Oo].) | (?<=[a-z]{3}[FM]) )  # F, 62YOF, NarratorF
    (?: (?![^\W\d_]|[\u0300-\u036f]) | (?=Voice|Narrator|Speaker) )""",
    re.X,
)
_AGE_BEFORE = re.compile(r"(?<![\d.])(?:[1-9]\d[ /]?|\d\d? ?(?:y/?o|y\.o\.|yrs?) ?)$", re.I)
_AGE_AFTER = re.compile(r"[ /-]?[1-9]\d(?!\d|\.\d)")
_VOICE = "voice|speaker|narrator|vocal"
_VOICE_BEFORE = re.compile(rf"(?:{_VOICE})[ :=_-]*$", re.I)
_VOICE_AFTER = re.compile(rf"[ _-]?(?:{_VOICE})", re.I)
_OTHER_BEFORE = re.compile(
    r"""(?: \w[&'] | \w[ ]&[ ] | [°#][ ]? | \b[a-z]\. | \b[sl][/,][ ]?  # H&M, I'm, °F, a.m., S/M/L
    | [$£€][ ]?[\d.,]+[ ]? | (?:\d{3}|\d\.\d\d?|(?<![\w.])\d)[ -]?      # $25M, 100m, 1.8 m, 3M
    | \b(?:size[ds]?|grade[ds]?|rated|seat|gate|row|room|flat|apartment|unit|suite|block|wing|floor|level|platform
        |terminal|section|class|type|model|series|plan|option|vitamin|letter|key(?:[ ]of)?|note|chord|press|dial
        |exit|route|bus|bmw|degrees?|high[ ]of|low[ ]of|from|within|about)[ :=(]{1,3}(?:\d\d[ ]?)?
    | \b(?:got|gets?|getting|gave|giv(?:es?|ing)|earn(?:ed|s|ing)?|receiv(?:ed|es|ing)|with|wears?)[ ]an[ ]
    | \b(?:on|along)[ ]the[ ] )$""",
    re.I | re.X,
)
_OTHER_AFTER = re.compile(
    r"""[&#+*²♯] | [ ]&[ ] | '[a-z] | \.[a-z] | -(?!ish)[a-z]{2} | /[ls]\b  # M&A, F#, M.D., F-bomb, m/s
    | [/-]?(?:\d(?!\d)|\d{3})                                              # F1, f/2.8, F-150
    | -?(?:14|15|16|18|22|35)[ ](?:pilot|jet|fighter|rifle|mechanic|crew)
    | (?:-?\d\d)?[ ](?:size[ds]?|shirts?|t-shirts?|grades?|major|minor|sharp|flat|note|chord|clef|key|words?|bombs?
        |train|line|motorway|traffic|away|apart|tall|high|long|wide|deep(?=[ ](?:in|under)|$)|from[ ]the|below|above
        |underwater|pool|sprint|sprinter|dash|race|freestyle|swim|dive|yacht|cable|outside|weather|heat|day|degrees
        |fever|followers|subscribers|views|users|fans|listeners|people|dollars|pounds|euros|budget|deal|contract
        |company|startup)\b""",
    re.I | re.X,
)
_INITIAL = re.compile(r"(?<![,;:(/\d-] )(?<![,;:(/\d-])[FM]\. +[A-Z][a-z]")
_DISGUISED = re.compile(
    r"(?<![a-z\d])(?:(?P<female>f[e3*]m[a4@*][l1][e3]|w[o0*]m[ae34@*]n|g[1!]r[l1]|l[4@]dy)"
    r"|m[a4@][l1][e3]|m[4@]n|b0y)s?(?![a-z\d])",
    re.I,
)
_DISGUISE = re.compile(r"[0134@*!][A-Za-z]|[lL]3")


def shorthand_spans(text: str) -> Iterator[Span]:
    for letter in _LETTER.finditer(text):
        start, end = letter.span()
        near = max(start - _REACH, 0)
        if _VOICE_BEFORE.search(text, near, start) or not _is_something_else(text, near, start):
            before, after = _AGE_BEFORE.search(text, near, start), _AGE_AFTER.match(text, end)
            gender = "female" if letter[0] in "Ff" else "male"
            yield before.start() if before else start, after.end() if after else end, gender
    if _DISGUISE.search(text):
        words = (word for word in _DISGUISED.finditer(text) if not word[0].isalpha())
        yield from ((*word.span(), word.lastgroup or "male") for word in words)


def _is_something_else(text: str, near: int, start: int) -> bool:
    if _VOICE_AFTER.match(text, start + 1) and text[start - 1 : start] != "'":
        return False
    return bool(
        _OTHER_AFTER.match(text, start + 1) or _INITIAL.match(text, start) or _OTHER_BEFORE.search(text, near, start)
    )
