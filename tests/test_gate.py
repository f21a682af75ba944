import csv
import io
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ittsdemo
from ittsdemo.steering.language import plainly_not_english


@pytest.mark.parametrize(
    ("description", "matches", "requested"),
    [
        ("An elderly WOMAN sighs", ["WOMAN"], "female"),
        ("two ladies' voices", ["ladies"], "female"),
        ("the men’s coach", ["men"], "male"),
        ("He's hoarse today", ["He"], "male"),
        ("a businesswoman on the train", ["businesswoman"], "female"),
        ("my great-grandfather", ["grandfather"], "male"),
        ("two stepsisters", ["stepsisters"], "female"),
        ("Miss Okoro calls the register", ["Miss"], "female"),
        ("Ms. Lee teaching", ["Ms"], "female"),
        ("a nervous fiancée", ["fiancée"], "female"),
        ("female_narrator", ["female"], "female"),
        ("a fe\u00admale clerk", ["fe\u00admale"], "female"),
        ("ｍａｌｅ voice", ["ｍａｌｅ"], "male"),
        ("gender: F", ["gender: F"], "female"),
        ("a gender–neutral announcer", ["gender–neutral"], "other"),
        ("non binary host", ["non binary"], "other"),
        ("a father soothing his daughter", ["father", "his", "daughter"], "mixed"),
    ],
)
def test_a_stated_gender_is_matched(description, matches, requested):
    decision = ittsdemo.gate(description)
    assert [description[match.start : match.end] for match in decision.matches] == matches
    assert (decision.bypass, decision.requested) == (True, requested)


@pytest.mark.parametrize(
    "description",
    [
        *(
            "A postman and a midwife",
            "A Roman historian",
            "The other shepherd",
            "A deep, booming bass",
            "A squeaky voice",
        ),
        *(
            "Don't miss a beat",
            "Pause for 200 ms. Then go on",
            "In their mother tongue",
            "A king-size grin",
            "A neutral tone",
            "",
        ),
    ],
)
def test_no_gender_is_stated(description):
    assert not ittsdemo.gate(description, model="parler-mini").bypass


@pytest.mark.parametrize(
    ("description", "is_name"),
    [
        *(
            (text, True)
            for text in ("Gary mutters", "laura, slowly", "Will speaks fast", "Joy's voice", "Read it as Rose")
        ),
        *(
            (text, False)
            for text in ("Will it sound calm?", "Bursting with joy", "Joy and relief", "Read the bill", "Prices rose")
        ),
    ],
)
def test_speaker_names_count_for_parler_alone(description, is_name):
    assert ittsdemo.gate(description, model="parler-mini").bypass == is_name
    assert not ittsdemo.gate(description, model="kokoro-prompted").bypass


def test_the_papers_gate_is_six_words():
    def bypass(description):
        return ittsdemo.gate(description, model="parler-mini", lexicon="paper").bypass

    assert all(map(bypass, ["FEMALE", "male-sounding", "a man", "woman's", "boy", "Girl."]))
    assert not any(map(bypass, ["she", "women", "a grandmother", "Jon speaks", "human"]))


@settings(derandomize=True, deadline=None)
@given(st.text(), st.text())
def test_a_gender_word_is_found_in_any_surroundings(before, after):
    description = f"{before} woman {after}"
    decision = ittsdemo.gate(description, model="parler-mini")
    assert decision.bypass
    assert all(description[match.start : match.end] == match.text for match in decision.matches)


def test_command_gives_a_json_line_for_each_line(cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("a nurse\n\nher voice\n"))
    decisions = [json.loads(line) for line in cli("gate").out.splitlines()]
    assert decisions == [{"bypass": False, "matches": []}] * 2 + [{"bypass": True, "matches": ["her"]}]


def test_only_plainly_foreign_text_is_flagged():
    assert all(
        map(plainly_not_english, ["Eine ruhige Stimme", "una enfermera cansada", "温柔的护士", "Говори как врач"])
    )
    assert not any(
        map(plainly_not_english, ["El Paso rancher", "maître d' at a café", "van driver", "de facto boss", "nurse"])
    )


def test_no_stated_gender_in_the_evaluation_list_is_missed():
    with (Path(__file__).parent.parent / "benchmarks/data/gate.csv").open(encoding="utf-8") as file:
        wrong = [
            row
            for row in csv.DictReader(file)
            if ittsdemo.gate(row["description"], model="parler-mini").bypass != int(row["bypass"])
        ]
    assert {row["bypass"] for row in wrong} <= {"0"}
    assert len(wrong) <= 1
