"""The 34 speakers whom Parler v1 knows by name."""

from ittsdemo.steering.gate.speaker_names import OrdinaryUse, SpeakerNames

_NAMES = """laura gary jon lea karen rick brenda david eileen jordan mike yann joy james eric lauren rose will
jason aaron naomie alisa patrick jerry tina jenna bill tom carol barbara rebecca anna bruce emily"""
_MODIFIER = "free|pure|sheer|great|wild|iron|christmas|full of|tears of|sense of"
_FOLLOWED_BY = {
    "will": r" +(?:you|it|we|i|they|this|that|the|an?|there|be|have|not|need|sound|speak|power|and determination)\b",
    "joy": r" +(?:and (?-i:[a-z]+)|in|of|fills|radiates|bubbles|should|must)\b|-",
    "rose": r" +(?:to|from|up|through|above|gardens?|petals?|bush(?:es)?|growers?|gold)\b|-",
    "bill": r" +(?:of|collectors?|the|me|payments?)\b",
    "carol": r" +(?:singers?|singing|service)\b",
    "mike": r" +(?:check|stand|technique)\b",
}
SPEAKERS = SpeakerNames(
    frozenset(_NAMES.split()),
    {name: OrdinaryUse(_MODIFIER, following) for name, following in _FOLLOWED_BY.items()}
    | {"jordan": OrdinaryUse(f"{_MODIFIER}|in|from|across|river|amman,?", r" +(?:river|valley)\b")},
)
