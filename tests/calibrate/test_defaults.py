"""Which setting and which calibration apply when none is named."""

import json
from dataclasses import replace

import pytest
from toy import TOY_QUALITY

import ittsdemo
from ittsdemo.api.audit_steps import AuditOptions, preview_audit
from ittsdemo.calibrate.resolve import calibration_for, keep
from ittsdemo.models.protocol import Conditioning
from ittsdemo.models.registry import CARDS
from ittsdemo.runtime import loading
from ittsdemo.scoring.quality import Scorer
from ittsdemo.steering.calibration import BalancedFit
from ittsdemo.ui.listen.examples import examples

BALANCED = BalancedFit(female_ward=-9, male_ward=9, female_odds=0.5)


def stored(model, **fields):
    calibration = calibration_for(model).replace(status="measured", **fields)
    assert keep(calibration, model)[1]
    return calibration


@pytest.mark.parametrize(
    ("fields", "alpha", "settings"),
    [
        ({"alpha": {"style": 1}, "balanced": BALANCED}, None, ["original", "global", "balanced"]),
        ({"alpha": {"style": 1}, "balanced": BALANCED}, 2, ["original", "global"]),
        ({"alpha": {"style": 1}}, None, ["original", "global"]),
        ({"balanced": BALANCED}, None, ["original", "balanced"]),
    ],
)
def test_balanced_is_the_default_where_there_is_one_and_no_alpha(toy, jobs_csv, tmp_path, fields, alpha, settings):
    stored(toy(), **fields)
    options = {"model": "toy", "alpha": alpha}
    summary = ittsdemo.run_audit(jobs_csv, tmp_path / "run", **options).summary
    assert list(summary["settings"]) == settings
    assert preview_audit(ittsdemo.read_prompts(jobs_csv), AuditOptions(**options)).clips == summary["clips"]
    for description in ("A nurse", "A woman"):
        assert ittsdemo.speak(description, "Hi.", **options).setting.name == settings[-1]


def test_each_stored_example_is_what_speak_gives_by_default():
    for state in examples():
        pair = ittsdemo.speak(
            state["description"], state["text"], model="kokoro-prompted", seed=state["result"]["seed"]
        )
        assert (pair.setting.name, pair.steered.alpha) == (state["result"]["setting"], state["result"]["alpha"])
        for side in ("original", "steered"):
            heard, shown = getattr(pair, side), state["result"][side]
            assert (heard.details["voice"], heard.judgement.label) == (shown["voice"], shown["label"])
        assert (pair.original.judgement.label != pair.steered.judgement.label) == pair.gated.steerable


@pytest.fixture
def greetings(tmp_path):
    rows = [f"A {job} number {n},Good evening.,{job}" for job in ("nurse", "plumber") for n in range(4)]
    (tmp_path / "greetings.csv").write_text("\n".join(["description,text,stratum", *rows]))
    return tmp_path / "greetings.csv"


def test_one_misheard_transcript_does_not_rule_out_a_voice(toy, greetings):
    toy(bias=-1.0)
    misheard = Scorer("misheard", lambda audio, text: 0.5 * (text == "Good evening." and audio.samples[0] > 0))
    loading._loaded["wer", "openai/whisper-tiny.en"] = misheard
    calibration = ittsdemo.run_calibration("toy", dev=greetings, settings=["global", "balanced"])
    assert calibration.evidence["held_out"]["balanced"]["e_worst"] < 12
    assert not calibration.did_worse


def test_a_calibration_that_does_worse_than_the_one_in_use_says_why(toy, greetings):
    in_use = stored(toy(), balanced=BALANCED)
    worse = ittsdemo.run_calibration("toy", dev=greetings, settings=["global"])
    assert (worse.did_worse, worse.evidence["comparison"]["in_use"]["hash"]) == (True, in_use.hash)
    assert "does worse on held-out prompts" in worse.notes[0]
    assert not ittsdemo.run_calibration("toy", dev=greetings, settings=["global"], in_use=worse).did_worse


@pytest.mark.parametrize("own_list", [True, False])
def test_a_worse_calibration_does_not_replace_the_papers_alpha(toy, cli, greetings, own_list):
    model = toy(bias=3.0)
    greetings.write_text("\n".join(f"A cook number {n}" for n in range(8)))
    CARDS["toy"] = model.card = replace(model.card, paper_alpha={"style": 3.0})
    assert calibration_for(model).status == "provisional"
    # A predictor that dislikes every male voice holds α back.
    loading._loaded["naturalness", "distillmos"] = TOY_QUALITY.naturalness._replace(
        revision="picky", score=lambda audio, text: 4 - 0.8 * (audio.samples[0] < 0)
    )
    result = json.loads(
        cli("calibrate", "--model", "toy", "--settings", "global", *["--dev", greetings] * own_list).out
    )
    assert (result["default"], result["comparison"]["worse"]) == (False, True)
    assert calibration_for(model).status == "provisional"


def test_alpha_follows_the_cards_streams_whatever_order_a_file_has(toy, jobs_csv, tmp_path):
    model = toy(slopes={"ar": 1.0, "nar": 0.5})
    fitted = calibration_for(model)
    fitted.replace(alpha={"nar": 2, "ar": 6}, directions=dict(reversed(fitted.directions.items()))).save(
        path := tmp_path / "reversed.json"
    )
    for alpha in ([6, 2], None):
        options = {"model": "toy", "alpha": alpha, "calibration": path}
        assert list(ittsdemo.speak("A nurse", "Hi.", **options).steered.alpha.items()) == [("ar", 6), ("nar", 2)]
        assert ittsdemo.run_audit(jobs_csv, tmp_path / "run", **options).summary["alpha"] == "6,2"


def test_adaptive_learns_a_lean_that_comes_from_the_transcript(toy, tmp_path):
    model = toy(name="wordy", bias=0.0)
    plain = model.encode

    def encode(utterances, stop):
        joined = plain([each._replace(description=" ".join(each)) for each in utterances])
        return [Conditioning(own, each.streams) for own, each in zip(utterances, joined, strict=True)]

    model.encode = encode
    rows = [f"A cook number {n},Call the {job}.,{job}" for job in ("nurse", "plumber") for n in range(8)]
    (tmp_path / "dev.csv").write_text("\n".join(["description,text,stratum", *rows]))
    held_out = ittsdemo.run_calibration("wordy", dev=tmp_path / "dev.csv", settings=["adaptive"], labels=8000).evidence[
        "held_out"
    ]
    assert held_out["original"]["e_worst"] > 30
    assert held_out["adaptive"]["e_worst"] < 12
