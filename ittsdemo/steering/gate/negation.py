"""Which gendered words a description rules out, as in "not a man", and so does not ask for."""

import re
from collections.abc import Iterable, Iterator

from ittsdemo.steering.gate.plain_text import Span

_REACH = 80  # Looking only this far around a word keeps the time linear.
_NEGATOR = r"""not|no|never|neither|nor|none|nothing|without|avoid(?:s|ing)?|exclud(?:e|es|ing)|except|less|cannot
    |hardly|[a-z]+n['’]t|(?:do|does|is|should|must|ca|wo)nt|(?:rather|other)\ than|instead\ of|opposite\ of
    |(?:any|every)(?:thing|one|body|\ voice|\ gender)\ (?:else\ )?but|(?:far|apart|away)\ from|(?<!not\ )unlike
    |clear\ of|pas|nicht|kein|keine|sin|não|niet|geen|не"""
# Only these may stand between a negator and its word. Any other is what the negator is about: "no-nonsense woman".
_LINK = r"""be|being|been|sound|sounds|sounding|seem|speak|speaking|talk|act|read|come\ across|use|using|pick|choose
    |want|need|have|make|give|do|it|me|him|her|them|you|like|as|of|by|in|for|from|with|to|too|so|very|overly|at\ all
    |ever|even|really|remotely|necessarily|particularly|obviously|clearly|exactly|quite|more|kind|sort|voice
    |a|an|the|any|un|une|una|ein|eine"""
_QUALITY = r"(?:(?!(?:but|and|just|only|yet|this|is|from|for|of|by|to|with|as|in)\b)[a-z]+(?:-[a-z]+)?\ +)"
_SOUND = r"(?:deep|low|high|soft|loud|old|young|adult|elderly|gruff|booming|warm|shrill|breathy)"
_ARTICLE = r"(?:an?|any|some)\ +"
_BEFORE = re.compile(
    rf"""(?:(?<![^\W_])(?:
        (?:{_NEGATOR})[\ _-]*(?:(?:{_LINK})[\ _-]+)*(?:{_ARTICLE}(?:{_SOUND},\ )?{_QUALITY}{{1,2}})?
        |(?:no|avoid)\ (?:{_SOUND},?\ )*{_SOUND}[ ]
        |(?:non|anti)[\ _–-]?|un-?
    )|不是|不要|不像|非|[❌🚫]\ ?)["“'(]?$""",
    re.I | re.X,
)
_AFTER = re.compile(
    r"""(?:\ voices?)?(?:-free\b|\ *[:=?]\ *(?:no|false|never)\ *(?:$|[,.;])
    |\ (?:(?:is|are)\ )?(?:not\ (?:allowed|wanted|needed)|excluded|forbidden)\b)|ではな|じゃな|以外""",
    re.I | re.X,
)
# "Not a man or a boy" and "not a manly man" rule out both words.
_CONTINUED = re.compile(rf"(?:['’]s)?(?:\ voices?)?(?:[\ /-]|,?\ n?or\ (?:like\ )?(?:{_ARTICLE}{_QUALITY}?)?)", re.I)
# "Don't make her sound tired" still speaks of her.
_PRONOUNS = frozenset(("she", "her", "hers", "herself", "he", "him", "his", "himself"))


def with_negation(description: str, spans: Iterable[Span]) -> Iterator[Span]:
    """The spans, which come in order, with "negated" for the gender of those that are ruled out."""
    negated_until = None
    for start, end, gender in spans:
        near = max(start - _REACH, 0)
        if description[start:end].lower() not in _PRONOUNS and (
            (negated_until is not None and _CONTINUED.fullmatch(description, negated_until, start))
            or _BEFORE.search(description, near, start)
            or _AFTER.match(description, end)
        ):
            gender = "negated"
        negated_until = end if gender == "negated" else None
        yield start, end, gender
