"""A user's own gate words."""

import random

import pytest

from ittsdemo.runtime.errors import InputError
from ittsdemo.steering.gate import Gate
from ittsdemo.steering.gate.own_words import GateWords, parse_gate_words

WORDS = parse_gate_words(
    "# Ours\r\nZoë, Dr. Reyes\n+ Queen Mab\n小明\nRose\n\n-queen, -rose garden  # Harmless\n- man of steel"
)


@pytest.mark.parametrize("lexicon", ["full", "paper"])
@pytest.mark.parametrize(
    ("description", "matched"),
    [
        ("ZOE's voice", ["ZOE"]),
        ("Like dr  Reyes, but tired", ["dr  Reyes"]),
        ("Zoey and Reyes", []),
        ("像小明一样", ["小明"]),
        ("A drama queen", []),
        ("Queen Mab", ["Queen Mab"]),
        ("Rose in a rose garden", ["Rose"]),
        ("A man in a man-of-steel suit", ["man"]),
    ],
)
def test_whole_words_are_added_and_removed(lexicon, description, matched):
    assert [match.text for match in Gate(lexicon, words=WORDS)(description).matches] == matched


def test_an_added_word_asks_for_no_gender_and_hides_none():
    gate = Gate(words=GateWords(("Zoe", "woman")))
    assert [gate(each).requested for each in ("Zoe", "Zoe, a woman")] == ["added", "female"]


@pytest.mark.parametrize("text", ["Ann\n-ann", "-king, queen", "-", "x" * 200, "a\0b"])
def test_an_unclear_file_is_refused(text):
    with pytest.raises(InputError, match=r"[Ll]ine \d"):
        parse_gate_words(text)


def test_any_word_that_is_read_is_then_found():
    draw, found = random.Random(0), 0
    for _ in range(500):
        try:
            words = parse_gate_words("".join(draw.choices("ab É小ß1'.(*\\+#,\n\u0301ﬁ", k=draw.randint(1, 12))))
        except InputError:
            continue
        assert all(Gate(words=words)(f"Like {word} today") for word in words.added)
        found += len(words.added)
    assert found > 200
