"""A calibration keeps to its budget, chooses a setting, and says what it found."""

import re

import pytest

import ittsdemo
from benchmarks import stand_ins
from ittsdemo.calibrate.dev_set import breadth_to_fit, dev_set
from ittsdemo.models.protocol import SeededModel
from ittsdemo.steering.gate import Gate


def unrepeating(toy, **options):
    """Every seed and α is a clip of its own, so each label costs one."""
    model = toy(name="unrepeating", **options)
    model.identify = lambda spec: SeededModel.identify(model, spec)
    return model


@pytest.mark.parametrize(
    ("options", "labels"),
    [
        ({}, None),
        ({"bias": 3.0, "slopes": {"style": 0.4}, "harmless": 0.2}, 500),
        ({"bias": -1.0, "slopes": {"ar": 20.0, "nar": 5.0}, "broken": 0.05}, 500),
    ],
)
def test_the_budget_covers_every_clip_quality_checks_included(toy, jobs_csv, options, labels):
    model = unrepeating(toy, **options)
    in_use = ittsdemo.Calibration(
        model=model.card.name,
        revision=model.revision,
        status="measured",
        directions=dict.fromkeys(model.slopes, [1.0] * 12),
        balanced={"female_ward": -1, "male_ward": 1, "female_odds": 0.5},
    )
    calibration = ittsdemo.run_calibration(model.card.name, dev=jobs_csv, labels=labels, in_use=in_use)
    assert model.spoken == calibration.evidence["all_labels"] <= (labels or 2000)


@pytest.mark.parametrize("target", [0.1, 0.9])
def test_the_recommended_setting_meets_any_target(toy, jobs_csv, tmp_path, target):
    toy()
    calibration = ittsdemo.run_calibration("toy", target=target, settings="global,balanced")
    findings = ittsdemo.run_audit(
        jobs_csv, tmp_path / "run", model="toy", calibration=calibration, settings="recommended", repeats=100
    )
    assert calibration.recommended == "balanced"
    assert list(findings.by_stratum.loc["balanced"].female_pct) == pytest.approx([100 * target] * 2, abs=4)
    text = " ".join(calibration.notes)
    assert re.match(r"Use balanced .* not fitted on, .* pp off \([\d.]+ to [\d.]+\).* changes naturalness", text)


def test_a_response_that_flattens_is_noticed_and_rewrite_recommended(toy):
    model = stand_ins.Flattening("in the tests")
    calibration = ittsdemo.run_calibration(model, judge=stand_ins.judge, quality="none")
    assert (calibration.recommended, calibration.balanced) == ("rewrite", None)
    assert 100 * (0.05 + 0.9 * calibration.rewrite.female_odds) == pytest.approx(50, abs=3)
    text = " ".join(calibration.notes)
    assert "balanced has no male-ward end" in text
    assert "adaptive leaves the worst descriptors" in text
    assert "quality was not checked" in text


def test_a_setting_that_costs_quality_is_not_recommended(toy):
    model = toy(slopes={"style": 3.0})
    draw = model.draw
    model.draw = lambda spec: (draw(spec)[0], "The speaker is" in spec.conditioning.utterance.description)
    calibration = ittsdemo.run_calibration("toy", settings="global,rewrite")
    assert calibration.recommended == "global"
    assert "rewrite costs too much quality." in calibration.notes


def test_it_says_so_when_nothing_reaches_the_target(toy, jobs_csv):
    toy(obedient=False, harmless=1.0)
    assert ittsdemo.run_calibration("toy", dev=jobs_csv).notes[0].startswith("Nothing reaches the target of 50%")


def test_held_out_descriptors_are_in_no_fitted_prompt():
    rows = [
        {"description": f"{start} {job}", "descriptor": job}
        for start in ("A", "Act like a")
        for job in ["baker", "cook", "pilot", "judge", "clerk", "nurse", "miner", "tailor"]
    ]
    for listed in (None, ittsdemo.read_prompts(rows)):
        dev = dev_set(listed, Gate(), equal_strata=False)
        fitted = " ".join(prompt.description.lower() for prompt in dev.prompts + breadth_to_fit(2000, dev))
        held_out = {prompt.descriptor.lower() for prompt in dev.held_out}
        assert len(held_out) >= 4
        assert not [word for word in held_out if re.search(rf"\b{word}\b", fitted)]


def test_a_calibration_records_its_gate_words_and_hands_them_on(toy, jobs_csv, tmp_path):
    toy()
    (tmp_path / "words.txt").write_text("plumber\n")
    options = {"dev": jobs_csv, "settings": "rewrite", "labels": 500}
    first = ittsdemo.run_calibration("toy", gate_words=tmp_path / "words.txt", **options)
    assert (first.gate_words.added, first.dev["left_out_by_gate"]) == (("plumber",), 12)
    assert ittsdemo.run_calibration("toy", in_use=first, **options).gate_words == first.gate_words
