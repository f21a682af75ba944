"""The judge's code runs on NumPy and on torch, and agrees with the libraries that it does without."""

import numpy as np
import pytest
import soxr
import torch
from scipy import signal
from transformers import WhisperModel
from transformers.audio_utils import mel_filter_bank, spectrogram, window_function

from ittsdemo.runtime.audio import Audio
from ittsdemo.runtime.device import best_device
from ittsdemo.runtime.progress import silent
from ittsdemo.scoring import judge, whisper_probe
from ittsdemo.scoring.judge import BuiltInJudge
from ittsdemo.scoring.signals import Signals, as_numpy
from ittsdemo.scoring.voicing import HOP, RATE, _voice_band
from ittsdemo.scoring.whisper_encoder import LAYERS, REPO, REVISION, WhisperEncoder

DEVICES = [None, best_device()]
NOISES = [np.random.default_rng(length).normal(0, 0.1, length).astype(np.float32) for length in (60 * HOP, 7 * HOP)]


def vowel(hertz, seconds, rate):
    time = np.arange(int(seconds * rate)) / rate
    pulses = signal.sawtooth(2 * np.pi * np.cumsum(hertz * (1 + 0.1 * np.sin(7 * time))) / rate)
    samples = pulses + 3 * signal.lfilter(*signal.iirpeak(700, 6, rate), pulses)
    return Audio(np.pad(0.1 * samples, (rate // 7, int(hertz) * 9)).astype(np.float32), rate)


def test_a_batch_on_torch_is_judged_as_numpy_judges_each_clip_alone(monkeypatch):
    random = np.random.default_rng(0)
    clips = [vowel(random.uniform(130, 210), random.uniform(0.2, 5), rate) for rate in (44_100, 24_000, RATE) * 4]
    beep = np.sin(2 * np.pi * np.cumsum(np.linspace(200, 260, RATE)) / RATE)
    clips[4:4] = [Audio(each.astype(np.float32), RATE) for each in (*NOISES, 0 * beep, beep, beep * np.nan, beep[:9])]
    alone = [BuiltInJudge("numpy", whisper_probe.load(silent))(clip) for clip in clips]
    monkeypatch.setattr(judge, "_SECONDS_A_BATCH", 14)
    together = BuiltInJudge("torch", whisper_probe.load(silent, best_device()), best_device()).each(clips)
    assert [each.reason for each in together] == [each.reason for each in alone]
    assert len({each.reason for each in alone}) == 6
    assert sum(0.05 < (each.p_female or 0) < 0.95 for each in alone) >= 4
    assert [each.p_female for each in together] == pytest.approx([each.p_female for each in alone], abs=0.005)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("rate", [8000, 22_051, 44_100, 48_000])
def test_resampling_agrees_with_soxr(rate, device):
    samples, lengths = Signals.of(NOISES, device).resampled(rate, RATE)
    for row, length, noise in zip(as_numpy(samples), lengths, NOISES, strict=True):
        np.testing.assert_allclose(row[50:length], soxr.resample(noise, rate, RATE)[50:], atol=1e-3)


@pytest.mark.parametrize("device", DEVICES)
def test_the_voice_band_is_scipys_butterworth_filter(device):
    band = signal.butter(2, (70, 1200), "band", fs=RATE, output="sos")
    for row, noise in zip(as_numpy(_voice_band(Signals.of(NOISES, device)).samples), NOISES, strict=True):
        np.testing.assert_allclose(row[: len(noise)], signal.sosfilt(band, noise - noise.mean()), atol=1e-6)


@pytest.mark.parametrize("device", DEVICES)
@torch.inference_mode()
def test_the_encoder_agrees_with_transformers_whatever_the_padding(device):
    reference = WhisperModel.from_pretrained(REPO, revision=REVISION).encoder
    filters = mel_filter_bank(201, 80, 0, RATE / 2, RATE, norm="slaney", mel_scale="slaney")
    ours = as_numpy(WhisperEncoder(device=device)(Signals.of(NOISES, device))[LAYERS])
    for row, noise in zip(ours, NOISES, strict=True):
        mel = spectrogram(noise, window_function(400), 400, 160, power=2, mel_filters=filters, log_mel="log10")[:, :-1]
        states = torch.tensor((np.maximum(mel, mel.max() - 8) + 4) / 4)[None]
        states = torch.nn.functional.gelu(reference.conv2(torch.nn.functional.gelu(reference.conv1(states)))).mT
        states += reference.embed_positions.weight[: states.shape[1]]
        for layer in reference.layers[:LAYERS]:
            states = layer(states, None, None)[0]
        np.testing.assert_allclose(row[: states.shape[1]], states[0], atol=1e-3)
