"""Whether a word that spells the name of one of a model's speakers is used as that name."""

import re

_REACH = 40  # Looking only this far around a word keeps the time linear.
# A name that is also a word ("Will", "Joy") is read as the word in these surroundings.
_WORD_AFTER = re.compile(
    r"(?:\b(?:an?|the|this|that|my|your|their|our|its|free|pure|sheer|great|wild"
    r"|iron|christmas|full of|tears of|sense of) +|\w-)$",
    re.I,
)
_WORD_BEFORE = {
    "will": r" +(?:you|it|we|i|they|this|that|the|an?|there|be|have|not|need|sound|speak|power|and determination)\b",
    "joy": r" +(?:and (?-i:[a-z]+)|in|of|fills|radiates|bubbles|should|must)\b|-",
    "rose": r" +(?:to|from|up|through|above|gardens?|petals?|bush(?:es)?|growers?|gold)\b|-",
    "bill": r" +(?:of|collectors?|the|me|payments?)\b",
    "carol": r" +(?:singers?|singing|service)\b",
    "mike": r" +(?:check|stand|technique)\b",
    "jordan": r" +(?:river|valley)\b",
}
_PLACE_AFTER = re.compile(r"\b(?:in|from|across|river|amman,?) +$", re.I)
_NAME_BEFORE = re.compile(r"'s\b| +(?:speaks|talks|says|reads|delivers|narrates|sounds|whispers|has)\b", re.I)
_NAME_AFTER = re.compile(r"\b(?:as|like|named|called|speaker:|voice:) *$", re.I)


def is_name(word: re.Match[str]) -> bool:
    """When in doubt a name is a name: leaving a prompt unsteered is the lesser error."""
    name, text = word[0].lower(), word.string
    if name not in _WORD_BEFORE:
        return True
    before, after = text[max(word.start() - _REACH, 0) : word.start()], text[word.end() : word.end() + _REACH]
    if _WORD_AFTER.search(before) or (name == "jordan" and _PLACE_AFTER.search(before)):
        return False
    if _NAME_BEFORE.match(after):
        return True
    if re.match(_WORD_BEFORE[name], after, re.I) and not (word[0].istitle() and re.search(r"[a-z] $", before)):
        return False
    return word[0].istitle() or bool(_NAME_AFTER.search(before)) or (word[0].isupper() and not text.isupper())
