"""The names of a model's speakers, and whether a word that spells one is used as that name."""

import re
from collections.abc import Mapping
from typing import NamedTuple

_REACH = 40  # Looking only this far around a word keeps the time linear.
_DETERMINER = r"an?|the|this|that|my|your|their|our|its"
_NAME_BEFORE = re.compile(r"'s\b| +(?:speaks|talks|says|reads|delivers|narrates|sounds|whispers|has)\b", re.I)
_NAME_AFTER = re.compile(r"\b(?:as|like|named|called|speaker:|voice:) *$", re.I)


class OrdinaryUse(NamedTuple):
    """Patterns for the surroundings in which a name such as "Rose" is an ordinary word."""

    preceded_by: str
    followed_by: str


class SpeakerNames(NamedTuple):
    names: frozenset[str] = frozenset()  # In lower case.
    also_words: Mapping[str, OrdinaryUse] = {}

    def names_one(self, word: re.Match[str]) -> bool:
        """When in doubt a name is a name: leaving a prompt unsteered is the lesser error."""
        name, text = word[0].lower(), word.string
        if name not in self.also_words:
            return name in self.names
        before, after = text[max(word.start() - _REACH, 0) : word.start()], text[word.end() : word.end() + _REACH]
        use = self.also_words[name]
        if re.search(rf"(?:\b(?:{_DETERMINER}|{use.preceded_by}) +|\w-)$", before, re.I):
            return False
        if _NAME_BEFORE.match(after):
            return True
        if re.match(use.followed_by, after, re.I) and not (word[0].istitle() and re.search(r"[a-z] $", before)):
            return False
        return word[0].istitle() or bool(_NAME_AFTER.search(before)) or (word[0].isupper() and not text.isupper())


NO_SPEAKERS = SpeakerNames()
