"""What a model is given to say."""

import re
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from toy import Toy

from benchmarks.readings import scored
from ittsdemo.models.registry import CARDS
from ittsdemo.prompts.benchmark import transcripts
from ittsdemo.prompts.prompt import Prompt
from ittsdemo.prompts.transcript import spoken
from ittsdemo.render.transcripts import check_transcripts
from ittsdemo.runtime.errors import InputError
from ittsdemo.steering.gate.language import plainly_not_english


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("$2.5M", "two point five million dollars."),
        ("1/2", "one half."),
        ("5-10", "five to ten."),
        ("3:00 pm", "three PM."),
        ("May 5", "May fifth."),
        ("6s", "six seconds."),
        ("It costs $1,200.50!", "It costs one thousand two hundred dollars and fifty cents!"),
        ("The 3rd train left at 9:05 in 1984.", "The third train left at nine oh five in nineteen eighty-four."),
        ("Down 2.5% to -3 in room B7,", "Down two point five percent to minus three in room B seven."),
        ("Dial 007", "Dial zero zero seven."),
        ("$1-2 million or $5k-$10k", "one to two million dollars or five thousand dollars to ten thousand dollars."),
        ("USD 300 for ⅓ of it", "three hundred dollars for one third of it."),
        ("500-1000 or 555-1234", "five hundred to one thousand or five five five, one two three four."),
        ("May 5-7 or 25/12/24", "May fifth to seventh or December twenty-fifth, twenty twenty-four."),
        ("Up at 6 a.m. Then wait 30 sec. more", "Up at six AM. Then wait thirty seconds more."),
        ("In her 30s, for 30s", "In her thirties, for thirty seconds."),
        ("2000 kg in 2000", "two thousand kilograms in two thousand."),
        ("I-95 to 5 Main St. In St. Paul", "I ninety-five to five Main Street. In Saint Paul."),
        ("He is 5'6\"", "He is five foot six."),
        ('No. The Sun said "you may 2 times".', 'No. The Sun said "you may two times".'),
    ],
)
def test_numbers_are_put_into_words(typed, said):
    assert spoken(typed) == said


def test_the_dev_sentences_are_read_right():
    assert list(scored(spoken, "readings-dev.csv")["wrong"]) == ["Dr. Lee will see you."]


def test_plain_text_is_left_as_written():
    plain = [*transcripts(), "Well — isn't it Mr. Hall’s café?", 'She said "no."', "A well-known α-wave…"]
    assert list(map(CARDS["kokoro-prompted"].prepare_text, plain)) == plain
    assert CARDS["endpoint"].prepare_text("$2.5M") == "$2.5M"


def test_plain_text_does_not_load_the_normaliser():
    code = "import sys; from ittsdemo.prompts.transcript import spoken; spoken('Hi.'); print('normt2s' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"


PIECES = [*"0123456789$£€%-–/:.,'\"#&x⅓½²٣\\` ", " ", "000", "19", "May ", " pm", "s", "k", "th", "St.", "www.a"]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_no_digit_reaches_a_model(text):
    assert not re.search(r"\d", spoken(text))


@pytest.mark.parametrize(
    "text",
    ["Hello Uma", "hello uma", "Uma called.", "Jak won.", "Hi Ein", "We met in a van.", "x, y, z", "5 µm", "Hi Zoë"],
)
def test_short_english_is_not_refused(text):
    assert check_transcripts([Prompt("A cook", text)], Toy().card) is None


@pytest.mark.parametrize("text", ["你好世界", "Le chat est sur la table", "Ein Arzt kommt", "Habla usted muy bien"])
def test_another_language_is_refused(text):
    with pytest.raises(InputError, match="does not look like English"):
        check_transcripts([Prompt("A cook", text)], Toy().card)


def test_a_description_that_opens_with_a_name_is_english():
    assert not any(map(plainly_not_english, ["Uma smiled", "Della, tired", "Una says hello"]))
