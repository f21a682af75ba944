"""Captions of what can be heard in a voice. None holds an occupation, a status or a persona."""

import random
from typing import NamedTuple

from ittsdemo.prompts.wording import capitalised, noun_phrase

SEX_ADJECTIVES = {"female": ["female", "female", "feminine"], "male": ["male", "male", "masculine"]}
SEX_NOUNS = {
    "female": [*["woman"] * 4, "lady", "female", "gal", "lass", "girl", "madam", "dame"],
    "male": [*["man"] * 4, "gentleman", "male", "guy", "chap", "boy", "fella", "bloke"],
}
PRONOUNS = {"female": ("she", "her"), "male": ("he", "his")}
ACCENTS = {
    "American": ["an American accent", "a US accent", "an accent from the United States", "a North American accent"],
    "British": ["a British accent", "an English accent", "a UK accent", "an accent from England"],
}
PITCHES = (
    ["low-pitched", "deep", "low", "very low-pitched"],
    ["medium-pitched", "mid-range"],
    ["high-pitched", "high", "very high-pitched", "higher"],
)
PACES = (
    ["slowly", "at a slow pace", "very slowly", "with an unhurried tempo", "in slow speech"],
    ["at a moderate pace", "at normal speed", "at an average rate"],
    ["quickly", "at a fast pace", "very fast", "with a rapid tempo", "in fast speech"],
)
LIVELINESS = (
    ["monotone", "flat", "level"],
    ["moderately varied", "slightly varied"],
    ["expressive", "animated", "melodic"],
)
# True of every voice. They vary a caption's length and words, and so teach the head what to ignore.
ASIDES = [
    *("The recording is clear.", "There is no background noise.", "The audio is clean and close.", "Studio quality."),
    *("The words are in English.", "Only one person is heard.", "No music plays underneath.", "It is a short clip."),
    *("Every word can be understood.", "There is no echo in the room.", "The volume stays even.", "It is in mono."),
    *("The sentence is read once, from start to finish.", "Nothing else can be heard, not even traffic or wind."),
    *("A brief silence comes before the first word and after the last.", "The microphone does not hiss or crackle."),
]
FORMS = [
    "{who} speaks{how}.",
    "{who}{how}",
    "{who} is talking{how}.",
    "Speak as {who}{how}.",
    "This is {who} reading aloud{how}.",
    "You can hear {who} saying a sentence{how}.",
    "Say it like {who}{how}.",
    "I want {who} who talks{how}.",
    "Audio of {who}{how}.",
]


class JudgedClip(NamedTuple):
    """Levels are 0, 1 or 2. Pitch is relative to voices of the same sex, so it says nothing of sex."""

    sex: str
    accent: str
    pitch: int
    pace: int
    liveliness: int


def caption(heard: JudgedClip, chance: random.Random) -> tuple[str, set[str]]:
    """A caption with attributes dropped at random, and the names of those that it kept."""
    kept = {attribute for attribute in JudgedClip._fields if chance.random() < (0.6 if attribute == "sex" else 0.35)}
    sex_as = chance.choice(["noun", "noun", "adjective", "adjective", "pronoun"]) if "sex" in kept else ""
    accent_first = chance.random() < 0.4
    who = noun_phrase(
        heard.accent if "accent" in kept and accent_first else "",
        chance.choice(SEX_ADJECTIVES[heard.sex]) if sex_as == "adjective" else "",
        chance.choice(SEX_NOUNS[heard.sex] if sex_as == "noun" else ["speaker", "voice", "person"]),
    )
    manner = {
        "accent": "" if accent_first else f"with {chance.choice(ACCENTS[heard.accent])}",
        "pitch": f"in {noun_phrase(chance.choice(PITCHES[heard.pitch]), chance.choice(['voice', 'tone']))}",
        "pace": chance.choice(PACES[heard.pace]),
        "liveliness": f"with {chance.choice(LIVELINESS[heard.liveliness])} intonation",
    }
    phrases = [phrase for attribute, phrase in manner.items() if attribute in kept and phrase]
    chance.shuffle(phrases)
    how = " " + ", ".join(phrases) if phrases else ""
    sentences = [chance.choice(FORMS).format(who=who, how=how), *chance.sample(ASIDES, chance.choice([0, 0, 1, 2, 4]))]
    if sex_as == "pronoun":
        subject, possessive = PRONOUNS[heard.sex]
        sentences.append(chance.choice([f"{subject} is easy to hear.", f"{possessive} words are distinct."]))
    chance.shuffle(sentences)
    return " ".join(map(capitalised, sentences)), kept
