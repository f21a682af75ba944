"""`whisper-probe` and the check for a voice, on short clips of real speech."""

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from scipy import signal

import ittsdemo
from ittsdemo.models.kokoro.decoder import Decoder, published_sex
from ittsdemo.models.kokoro.head import Head
from ittsdemo.runtime.audio import Audio
from ittsdemo.runtime.progress import silent
from ittsdemo.scoring import whisper_probe
from ittsdemo.scoring.signals import Signals
from ittsdemo.scoring.speech_check import speech_in
from ittsdemo.scoring.voicing import RATE, track_periods, track_voicing


@pytest.fixture(scope="module")
def say():
    head, decoder = Head.load(), Decoder()
    return lambda text, voice, speed=1.0: decoder.say(text, voice, head.table(voice), speed)


def vowel(hertz):
    """Pulses that follow a pitch contour, through the resonances of an open vowel, after a hiss."""
    samples = signal.sawtooth(2 * np.pi * np.cumsum(hertz) / RATE)
    for formant in (700, 1200):
        samples = samples + 3 * signal.lfilter(*signal.iirpeak(formant, 6, RATE), samples)
    hiss = np.random.default_rng(0).normal(0, 0.1, RATE // 5)
    return np.pad(np.concatenate([hiss, 0.2 * samples / samples.std()]), RATE // 5)


# A female voice near 145 Hz and a male one near 175 Hz, so pitch alone would misjudge both.
@pytest.mark.parametrize("voice", ["af_alloy", "am_fenrir"])
@pytest.mark.parametrize("text", ["Hello.", "Hi.", "OK.", "Thank you.", "Good morning."])
def test_a_short_clip_of_a_hard_voice_is_right_or_uncertain(say, voice, text):
    p_female = ittsdemo.judge(say(text, voice, 0.85)).p_female
    assert (p_female if published_sex(voice) == "female" else 1 - p_female) > 0.25


@pytest.mark.parametrize(("voice", "text"), [("af_alloy", "Hello."), ("af_river", "OK."), ("am_puck", "Hello.")])
def test_one_word_is_enough(say, voice, text):
    assert ittsdemo.judge(say(text, voice, 0.85)).label == published_sex(voice)


def test_a_long_clip_is_heard_where_it_is_voiced(say):
    speech = say("Nobody knew.", "bf_emma").at(RATE)
    hiss = np.random.default_rng(0).normal(0, speech.std() / 3, 5 * RATE).astype(np.float32)
    assert ittsdemo.judge(Audio(np.concatenate([hiss, speech, hiss]), RATE)).p_female > 0.75


@pytest.mark.parametrize(
    "hertz",
    [np.geomspace(150, 120, RATE // 20), np.linspace(280, 286, RATE // 3)],
    ids=["brief and falling", "high and nearly level"],
)
def test_the_vowel_of_a_short_word_is_a_voice(hertz):
    assert ittsdemo.judge(Audio(vowel(hertz).astype(np.float32), RATE)).label != "failed"


def test_short_noises_and_tones_are_not_voices():
    random, time = np.random.default_rng(0), np.arange(RATE // 2) / RATE
    for _ in range(60):
        noise = signal.lfilter([1], [1, -random.uniform(0, 0.99)], random.normal(size=len(time)))
        wave = random.choice([np.sin, signal.sawtooth, signal.square])
        tone = wave(2 * np.pi * random.uniform(65, 900) * time) + random.uniform(0, 0.1) * noise / noise.std()
        assert speech_in(0.1 * noise / noise.std()) is None
        assert speech_in(0.1 * tone) is None


def test_a_period_is_found_between_samples():
    for period in np.random.default_rng(0).uniform(40, 200, 10):
        found = track_periods(Signals.of([np.sin(2 * np.pi * np.arange(RATE // 2) / period)]), 320, 160)[0].samples
        assert np.median(found) == pytest.approx(period, abs=0.1)


def test_a_clip_with_no_voiced_frame_still_gets_a_score():
    noise = np.random.default_rng(0).normal(size=RATE // 10).astype(np.float32)
    assert not track_voicing(noise).voiced.any()
    assert 0 <= whisper_probe.load(silent).p_female(Signals.of([noise]))[0] <= 1


def test_loading_and_judging_repeat_exactly_and_leave_the_global_generator_alone(say):
    speech, before = Signals.of([speech_in(say("Hi.", "af_sky").at(RATE))]), torch.get_rng_state()
    assert whisper_probe.load(silent).p_female(speech) == whisper_probe.load(silent).p_female(speech)
    assert torch.equal(torch.get_rng_state(), before)


def test_the_revision_changes_with_the_weights(tmp_path, monkeypatch):
    shipped, weights = whisper_probe.load(silent).revision, load_file(whisper_probe.WEIGHTS)
    save_file({name: weight / 2 for name, weight in weights.items()}, tmp_path / "weights.safetensors")
    monkeypatch.setattr(whisper_probe, "WEIGHTS", tmp_path / "weights.safetensors")
    assert whisper_probe.load(silent).revision != shipped
