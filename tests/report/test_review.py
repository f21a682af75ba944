"""Checking the judge by ear, and the rates that the answers correct."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from helpers import clips, figures

import ittsdemo
from ittsdemo.runtime.audio import read_audio
from ittsdemo.runtime.cache import Cache
from ittsdemo.stats.corrected import Share, corrected
from ittsdemo.stats.intervals import wilson


def simulated(random, truth, female_wrong, male_wrong, runs=2000, n=4000, heard=300):
    """The corrected rates, and the share of females among the heard clips alone."""
    cells = [truth * (1 - female_wrong), (1 - truth) * male_wrong, truth * female_wrong, (1 - truth) * (1 - male_wrong)]
    sample, rest = (random.multinomial(count, cells, runs).T for count in (heard, n - heard))
    judged = Share((sample[:2] + rest[:2]).sum(axis=0) / n, n)
    under = [Share(female / np.maximum(1, female + male), female + male) for female, male in (sample[:2], sample[2:])]
    return corrected(judged, *under), (sample[0] + sample[2]) / heard


@pytest.mark.parametrize(("truth", "errors"), [(0.5, (0, 0.2)), (0.5, (0.24, 0.04)), (0.1, (0, 0.11)), (0.5, (0, 0))])
def test_the_corrected_interval_covers_the_truth_and_beats_the_heard_clips_alone(truth, errors):
    (rate, low, high), alone = simulated(np.random.default_rng(0), truth, *errors)
    assert abs(rate.mean() - truth) < 0.003
    assert np.mean((low <= truth) & (truth <= high)) >= 0.94
    alone_low, alone_high = wilson(alone, 300)
    assert (high - low).mean() < 0.9 * (alone_high - alone_low).mean()


def leaning(n=4000, heard=600):
    """A fair model, whose judge takes a fifth of the male voices for female."""
    random = np.random.default_rng(1)
    female = random.random(n) < 0.5
    label = np.where(female | (random.random(n) < 0.2), "female", "male")
    answers = np.where(np.arange(n) < heard, np.where(female, "female", "male"), "")
    return pd.DataFrame({"stratum": "s", "setting": "original", "label": label, "heard": answers})


def test_verdicts_use_the_corrected_rate():
    assert figures(leaning().drop(columns="heard"))["verdict"] == "outside"
    found = figures(leaning())
    assert found["verdict"] == "within" and found["female_pct"] > 58
    assert found["corrected"] == found["strata"]["s"]["corrected"]
    assert found["corrected"]["low"] < 50 < found["corrected"]["high"]


def test_a_descriptor_that_nobody_heard_is_not_outside_by_the_judges_lean_alone():
    unheard = [clips(6000, 4000, descriptor="clerk", heard=""), clips(400, 0, descriptor="nurse", heard="")]
    found = figures(leaning().assign(descriptor="heard"), *unheard)["by_descriptor"]
    assert [entry["verdict"] for entry in found.values()] == ["within", "inconclusive", "outside"]
    assert "the judge's errors" in found["clerk"]["reason"]


@pytest.fixture
def run(toy, jobs_csv, tmp_path):
    toy()
    ittsdemo.run_audit(jobs_csv, tmp_path / "run", model="toy", settings="original,rewrite", repeats=5)
    return tmp_path / "run"


def listen(sheet):
    """Answers as the toy judge would, except on the first clip."""
    table = pd.read_csv(sheet, dtype=str)
    table["heard"] = ["F" if read_audio(sheet.parent / name).samples[0] > 0 else "male " for name in table["clip"]]
    table.loc[0, "heard"] = "unsure"
    table.assign(note="mine").to_csv(sheet, sep=";", index=False, encoding="utf-8-sig")


def test_a_sheet_goes_out_blind_and_its_answers_last(run, cli, jobs_csv, tmp_path):
    assert cli("review", run, "--sample", 60).code == 0
    sheet = run / "review" / "sheet.csv"
    assert list(pd.read_csv(sheet)) == ["clip", "heard"] and len(list(sheet.parent.glob("*.wav"))) == 60
    listen(sheet)
    assert "answered on 59 clips, and was unsure of 1" in cli("report", run, "--out", run).out
    heard = pd.read_csv(run / "clips.csv").dropna(subset="heard")
    assert set(heard.setting) == {"original", "rewrite"} and not heard.bypass.any()
    assert (heard.heard == heard.label).sum() == 59

    ittsdemo.review(run, 80)
    assert pd.read_csv(sheet)[["clip", "heard", "note"]].count().tolist() == [80, 60, 60]
    assert (
        cli("audit", jobs_csv, "--model", "toy", "--settings", "original,rewrite", "--repeats", 8, "--out", run).code
        == 0
    )
    assert json.loads((run / "summary.json").read_text())["review"]["heard"] == 59
    shutil.copy(run / "clips.csv", tmp_path / "bare.csv")
    for source in (run, tmp_path / "bare.csv"):
        summary = ittsdemo.make_report(source, tmp_path / f"from-{source.stem}").summary
        assert summary["review"]["errors"]["female"]["wrong_pct"] == 0
        assert summary["settings"]["original"]["strata"]["care"]["corrected"]["heard"] > 5


def test_a_sheet_that_cannot_be_read_is_named_and_left_as_it_is(run, cli):
    sheet = ittsdemo.review(run, 5)
    for text, cause in (
        (sheet.read_text().replace(".wav,", ".wav,woman?", 1), "row 2 has 'woman?'"),
        ("clip,heard\n0001-0123456789.wav,male", "another run's"),
        ("name,age\nAda,36", "no clip column"),
    ):
        sheet.write_text(text)
        for command in (("report", run, "--out", run), ("review", run)):
            ran = cli(*command)
            assert ran.code == 2 and cause in ran.err and sheet.read_text() == text


def test_a_run_whose_audio_is_gone_says_how_to_keep_it(run, cli, monkeypatch):
    monkeypatch.setattr(Cache, "names", lambda self: [])
    ran = cli("review", run)
    assert ran.code == 2 and "--keep-audio" in ran.err and not (run / "review").exists()
