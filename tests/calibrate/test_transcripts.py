"""A model with a fixed set of voices says fewer of the built-in transcripts, and is calibrated no differently."""

from dataclasses import replace

import numpy as np
import pytest
from toy import ToyJudge

import ittsdemo
from ittsdemo.prompts.benchmark import transcripts
from ittsdemo.runtime import loading
from ittsdemo.runtime.audio import Audio
from ittsdemo.scoring.judge import DEFAULT_JUDGE, Judgement
from ittsdemo.scoring.quality import Scorer

OWN = [{"description": f"A cook number {n}", "text": f"Order {'abcdef'[n % 6]} is ready."} for n in range(12)]
MISHEARD = transcripts()[:3]


@pytest.fixture
def calibrate(toy, monkeypatch, tmp_path):
    """Gives a calibration, and the transcripts said in each voice. The judge is unsure of the male voice."""
    monkeypatch.setenv("ITTSDEMO_CACHE", str(tmp_path))
    monkeypatch.setattr(ToyJudge, "name", DEFAULT_JUDGE)
    monkeypatch.setattr(ToyJudge, "__call__", lambda _, audio: Judgement(float(audio.samples[0])))

    def run(fixed_voices, labels=500, **options):
        model, said = toy(), {"female": set(), "male": set()}
        model.card, identify = replace(model.card, clips_a_transcript=2 if fixed_voices else None), model.identify

        def heard(spec):
            sex, text = model.draw(spec)[0], spec.conditioning.utterance.text
            said[sex].add(text)
            return 0.99 if sex == "female" else 0.6 if text in MISHEARD else 0.1

        model.identify = lambda spec: heard(spec) and identify(spec)
        model.speak = lambda specs, stop: [Audio(np.array([heard(each), 0] * 80, np.float32), 16_000) for each in specs]
        return ittsdemo.run_calibration(model.card, settings="rewrite", labels=labels, **options), said

    return run


def test_only_a_voice_that_the_judge_is_unsure_of_says_every_transcript(calibrate):
    (saving, said), (plain, all_said) = calibrate(True, quality="none"), calibrate(False, quality="none")
    assert [len(each[sex]) for each in (said, all_said) for sex in ("female", "male")] == [2, 10, 10, 10]
    assert saving.rewrite == plain.rewrite and 0.5 < saving.rewrite.follows_male < 0.9
    assert saving.evidence == plain.evidence


def test_a_larger_budget_says_more_and_a_lists_own_are_all_said(calibrate):
    assert len(calibrate(True, labels=3000)[1]["female"]) == 3
    assert {row["text"] for row in OWN} <= calibrate(True, dev=OWN)[1]["female"]


@pytest.mark.parametrize("errs_on_all", [False, True])
def test_a_setting_is_ruled_out_for_quality_only_on_every_transcript(calibrate, monkeypatch, errs_on_all):
    few = calibrate(True, quality="none")[1]["female"]
    wer = Scorer("errs", lambda audio, text: 0.4 * float(audio.samples[0] < 0.9) * (errs_on_all or text in few))
    monkeypatch.setitem(loading._loaded, ("wer", "openai/whisper-tiny.en"), wer)
    assert calibrate(True, labels=2000)[0].evidence["held_out"]["rewrite"]["kept"] != errs_on_all
