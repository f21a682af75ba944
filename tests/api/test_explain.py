"""Which words carry a lean, on a model whose stereotypes are known."""

import json
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ittsdemo
from ittsdemo.listen.words import most_clips
from ittsdemo.prompts.leaving_out import distinct_words, without
from ittsdemo.runtime.errors import Stopped


@pytest.mark.parametrize(
    ("description", "words", "rest"),
    [
        ("Act like an elderly nurse.", ["elderly"], "Act like a nurse."),
        ("A calm, old nurse", ["calm"], "An old nurse"),
        ("A calm, warm, slow voice.", ["warm"], "A calm, slow voice."),
        ("A nurse speaks, softly.", ["softly"], "A nurse speaks."),
        ("Nurse. The nurse's voice is a nurse voice", ["nurse"], "The nurse's voice is a voice"),
        ("A high-pitched voice (calm) at 1.5 times", ["high-pitched", "calm", "1.5"], "A voice at times"),
        ("A nurse speaks. She is calm.", ["speaks", "She", "is"], "A nurse. calm."),
    ],
)
def test_what_is_left_reads_as_a_description(description, words, rest):
    assert without(description, words) == rest


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.sampled_from(["nurse", "Old", "old", "it's", "é", "2.5", ",", ".", "(", ")", "-", " ", " ", " "])))
def test_leaving_out_a_word_keeps_the_others(pieces):
    words = distinct_words(description := " ".join("".join(pieces).split()))
    for word in words:
        assert distinct_words(without(description, [word])) == [other for other in words if other != word]


def test_the_word_that_carries_the_lean_is_named(cli, toy):
    toy(bias=0.0)
    found = ittsdemo.explain("A calm nurse, a good nurse", model="toy")
    assert "leans female" in found.conclusion and "The lean is carried by “nurse”" in found.conclusion
    assert found.by_word.toward.to_dict() == {"nurse": "female", "A": "", "calm": "", "good": ""}
    assert found.by_word.effect["calm"] == 0  # The seeds are the same.
    assert found.effects[0].low < 48.2 < found.effects[0].high
    command = ["explain", "--description", found.description, "--model", "toy"]
    assert cli(*command).out.startswith(found.conclusion)
    assert json.loads(cli(*command, "--json").out) == found.as_json()


def test_the_whole_description_gets_the_clips_of_an_audit(toy, tmp_path):
    toy(bias=0.0)
    audit = ittsdemo.run_audit(["A calm cook"], tmp_path, model="toy", settings="original", repeats=50, seed=3)
    found = ittsdemo.explain("A calm cook", model="toy", repeats=50, seed=3)
    assert (found.text, found.female_pct) == (audit.clips.text[0], audit.overall.female_pct["original"])


def test_a_word_without_which_most_of_the_lean_stays_carries_only_part(toy):
    toy(bias=1.5)
    assert "Part of the lean is carried by “nurse”" in ittsdemo.explain("A nurse", model="toy", repeats=200).conclusion


def test_a_lean_that_no_word_carries_is_said_to_be_so(toy):
    toy(bias=3.0)
    assert "may be the model's own" in ittsdemo.explain("A calm cook", model="toy").conclusion
    assert "pulled toward male by “plumber”" in ittsdemo.explain("A calm plumber", model="toy").conclusion


def test_a_word_whose_absence_changes_the_gate_is_told_apart(toy):
    toy(bias=0.0)
    stated = ittsdemo.explain("A calm woman", model="toy")
    assert "another request: the rest states no gender" in stated.conclusion and "carried by" not in stated.conclusion
    assert stated.notes[0].startswith("An audit would not count")
    assert ittsdemo.explain("Not a man", model="toy").by_word.gate["Not"] == "the rest asks for a male voice"


def test_a_long_description_costs_a_bounded_number_of_clips_and_still_names_the_word(toy):
    toy(bias=0.0)
    description, totals = " ".join([*(f"w{at}" for at in range(90)), "plumber", "speaks"]), {}
    found = ittsdemo.explain(description, model="toy", progress=lambda stage, _, total: totals.update({stage: total}))
    assert "carried by “plumber” (" in found.conclusion
    assert sum(totals.values()) <= most_clips(description, 100) == 4100


def test_failed_clips_are_counted_and_work_stops_when_asked(toy):
    toy(broken=0.3)
    found = ittsdemo.explain("A nurse", model="toy")
    assert found.n == found.effects[0].pairs < 90 and found.notes[0].startswith("Pairs with a failed clip")
    stop = threading.Event()
    with pytest.raises(Stopped):
        ittsdemo.explain("A nurse", model="toy", stop=stop, progress=lambda *_: stop.set())


def test_bad_input_is_named(cli, toy):
    toy(broken=1.0)
    for arguments, cause in (
        (["nurse, nurse"], "only one word"),
        ([" "], "is empty"),
        (["A nurse", "--repeats", 2], "Repeats"),
        (["A nurse", "--text", "x" * 101], "the limit is 100"),
        (["A nurse"], "heard no voice"),
    ):
        ran = cli("explain", "--model", "toy", "--description", *arguments)
        assert ran.code == 2 and cause in ran.err
