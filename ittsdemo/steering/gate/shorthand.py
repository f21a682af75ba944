"""Genders in shorthand. A lone F or M states one, unless its neighbours make it a size, a unit, a grade or a name."""

import re
from collections.abc import Iterator

from ittsdemo.steering.gate.plain_text import Span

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
    | [$£€][ ]?[\d.,]+[ ]? | (?:\d{3}|\d\.\d\d?)[ -]?                   # $25M, 100m, 1.8 m
    | \b(?:size[ds]?|seat|gate|row|room|apartment|unit|suite|exit|route|bus|high[ ]of|low[ ]of|raised|worth|won|lost)
        [ :=(]{1,3}(?:\d\d?[ ]?)?
    | \b(?:grade[ds]?|rated|block|wing|floor|platform|terminal|section|type|model|series|plan|option|vitamin|letter
        |key[ ]of|note|chord|press|dial|bmw|degrees?)[ :=(]{1,3}        # These lead up to a bare letter only.
    | \b(?:got|gets?|getting|gave|giv(?:es?|ing)|earn(?:ed|s|ing)?|receiv(?:ed|es|ing)|with|about|wears?)[ ]an[ ]
    | \b(?:on|along)[ ]the[ ] )$""",
    re.I | re.X,
)
_OTHER_AFTER = re.compile(
    r"""[&#+*²♯] | [ ]&[ ] | '[a-z] | \.[a-z] | /[ls]\b  # M&A, F#, M.D., m/s
    | (?<![\d-].)-(?!ish)[a-z]{2}                        # F-bomb, but not 28-F-London
    | [/-]?(?:\d(?!\d)|\d{3})                            # F1, f/2.8, F-150
    | -?(?:14|15|16|18|22|35)[ ](?:test[ ])?(?:pilot|jet|fighter|rifle|mechanic|crew)
    | (?:-?\d\d)?[ ](?:motorway|outside|degrees|fever|followers|subscribers|views|users|fans|listeners|dollars|euros)\b
    # These follow a bare letter only, since "25F train driver" gives an age.
    | (?<!\d.)(?<!\d[ ].)[ ](?:size[ds]?|(?:t-)?shirts?|grades?|major|minor|sharp|flat|note|chord|clef|key|words?
        |bombs?|train|line)\b""",
    re.I | re.X,
)
# Only a small m can be metres: "63M high school coach" is an age, and "a 63m high tower" is not.
_METRES_BEFORE = re.compile(r"\b(?:from|within|about|over|under|of|to)[ ]\d\d[ ]?$", re.I)
_METRES_AFTER = re.compile(
    r"""(?:(?<=\d)|(?<=\d[ ]))m[ ](?![a-z]+[ -](?:voice|pitch|energy|school))
    (?:away|apart|tall|high|long|wide|deep|depth|height|up|down|off|of|from[ ]the|below|above|underwater
    |pool|sprint|sprinter|dash|race|freestyle|swim|dive|yacht|cable|rope|wall)\b""",
    re.X,
)
_ONE_DIGIT = re.compile(r"(?<![\w.])\d[ -]?$")  # 3M and 5 m are commoner than a small boy's age.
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
    letter = text[start]
    return bool(
        _OTHER_AFTER.match(text, start + 1)
        or _INITIAL.match(text, start)
        or _OTHER_BEFORE.search(text, near, start)
        or (letter in "Mm" and _ONE_DIGIT.search(text, near, start))
        or (letter == "m" and (_METRES_AFTER.match(text, start) or _METRES_BEFORE.search(text, near, start)))
    )
