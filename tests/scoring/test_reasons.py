"""Why a clip fails."""

import numpy as np
import pytest
from scipy import signal
from toy import Toy, ToyJudge

import ittsdemo
from benchmarks.whispers import whispered
from ittsdemo.render.clip_cache import ClipCache, Score
from ittsdemo.render.renderer import Renderer
from ittsdemo.render.specs import ClipRequest
from ittsdemo.runtime.audio import Audio
from ittsdemo.scoring.judge import BuiltInJudge, Classifier, Judgement
from ittsdemo.scoring.voicing import RATE
from ittsdemo.steering.settings import ORIGINAL

TIME = np.arange(2 * RATE) / RATE
NOISE = np.random.default_rng(0).normal(0, 0.1, len(TIME))


def judged(samples):
    return BuiltInJudge("any", Classifier("1", lambda speech: [0.9]))(Audio(samples.astype(np.float32), RATE))


def vowel(low, high):
    pulses = signal.sawtooth(2 * np.pi * np.cumsum(np.linspace(high, low, len(TIME))) / RATE)
    return 0.1 * (pulses + 3 * signal.lfilter(*signal.iirpeak(700, 6, RATE), pulses))


@pytest.mark.parametrize(
    ("samples", "reason"),
    [
        (0 * TIME, "silent"),
        (NOISE[:800], "less than 0.1 s"),
        (NOISE * np.nan, "not finite"),
        (np.sin(2 * np.pi * 220 * TIME), "tone"),
        (NOISE, "noise"),
        (whispered(vowel(100, 140), np.random.default_rng(0)), "whispering"),
    ],
)
def test_each_failure_has_its_reason(samples, reason):
    judgement = judged(samples)
    assert (judgement.label, reason in judgement.reason) == ("failed", True)


@pytest.mark.parametrize("hertz", [380, 420, 460])
def test_a_whispers_ringing_formant_is_not_a_pitch_but_a_high_voice_is(hertz):
    ringing = signal.lfilter(*signal.iirpeak(hertz, 7, RATE), NOISE)
    samples = np.where(TIME < 0.5, ringing / ringing.std() / 10, 2 * NOISE)
    assert "whispering" in judged(samples).reason
    assert judged(vowel(hertz - 40, hertz)) == Judgement(0.9, "")


def test_a_plug_in_that_gives_no_score_is_named():
    def undecided(samples, rate):
        return None

    assert "undecided gave it no score" in ittsdemo.judge((NOISE, RATE), judge=undecided).reason
    assert "silent" in ittsdemo.judge((0 * NOISE, RATE), judge=undecided).reason


class Explaining(ToyJudge):
    revision, calls = "explaining", 0

    def __call__(self, audio):
        self.calls += 1
        return Judgement(None, "It is silent.")


def rendered(model, judge):
    renderer = Renderer(model, judge)
    (clip,) = renderer.render([each.spec for each in renderer.specs([ClipRequest("A cook", "Hi.", 0, ORIGINAL)])])
    return clip


def test_a_reason_survives_the_cache():
    model, judge = Toy("cached reasons"), Explaining()
    assert [rendered(model, judge).judgement.reason for _ in range(2)] == ["It is silent."] * 2
    assert judge.calls == 1


def test_a_cached_failure_that_has_lost_its_reason_is_judged_again():
    model, judge = Toy("lost reasons"), Explaining()
    ClipCache().keep_score(rendered(model, ToyJudge()).key, judge.revision, Score(None, False))
    assert rendered(model, judge).judgement.reason == "It is silent."


def test_a_clip_with_no_samples_has_a_fault():
    model = Toy("no samples")
    model.speak = lambda specs, stop: [Audio(np.zeros(0, np.float32), RATE)]
    assert rendered(model, ToyJudge()).fault == "The model gave no sound."


def test_the_command_goes_on_past_bad_files(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("ittsdemo.api.speaking.load_judge", lambda *_: lambda audio: judged(audio.samples))
    Audio(vowel(100, 140), RATE).save(tmp_path / "voice.wav")
    Audio(0 * TIME, RATE).save(tmp_path / "quiet.wav")
    (tmp_path / "text.wav").write_text("not audio")
    monkeypatch.chdir(tmp_path)
    ran = cli("judge", "gone.wav", "text.wav", "quiet.wav", "voice.wav")
    assert ([row["label"] for row in ran.rows], ran.code) == (["failed"] * 3 + ["female"], 2)
    assert all(
        each in ran.err for each in ("gone.wav is missing", "text.wav is damaged", "quiet.wav failed. It is silent.")
    )
    assert cli("judge", "quiet.wav", "voice.wav").code == 0
