"""Whether a clip holds a voice at all. A classifier would give a gender to anything."""

import numpy as np
from scipy import ndimage, signal

from ittsdemo.scoring.judge import SILENT
from ittsdemo.scoring.voicing import RATE, track_periods

_SHORTEST = RATE // 10
_SILENT_PEAK = 3e-4  # −70 dB of full scale.
# Frames of 20 ms, every 10 ms. The vowel of a short word is too brief, and glides too fast, for longer ones.
_WINDOW, _HOP = RATE // 50, RATE // 100
_TOO_SHORT = "Its sound lasts less than 0.1 s."
_UNVOICED = "It has no voiced sound: it is whispering or noise, and the judge is not reliable on a whisper."


class NoVoice(Exception):
    """Its message says why a clip cannot be judged."""


def speech_in(samples: np.ndarray) -> np.ndarray | None:
    try:
        return checked_speech(samples)
    except NoVoice:
        return None


def checked_speech(samples: np.ndarray) -> np.ndarray:
    """The 16 kHz clip without its silent ends. It raises `NoVoice` for silence, noise, a tone or a whisper."""
    if len(samples) < _SHORTEST:
        raise NoVoice(_TOO_SHORT)
    if not np.isfinite(samples).all():
        raise NoVoice("Some of its samples are not finite numbers.")
    if np.ptp(samples) < 2 * _SILENT_PEAK:
        raise NoVoice(SILENT)
    periods, aperiodicity, active = track_periods(samples, _WINDOW, _HOP)
    voiced = active & (aperiodicity < 0.35)
    # Noise has stray periodic frames, but only a voice holds a pitch from one frame to the next.
    held = ndimage.binary_opening(voiced[1:] & voiced[:-1] & (np.abs(np.diff(np.log2(periods))) < 0.12), np.ones(3))
    if held.sum() < max(3, 0.04 * active.sum()):
        raise NoVoice(_UNVOICED)
    low, middle, high = np.percentile(periods[1:][held], [10, 50, 90])
    roughness = np.median(aperiodicity[1:][held])
    # Now and then a whisper's first formant rings for long enough to pass for a high, rough pitch.
    if held.sum() < 0.2 * active.sum() and RATE / middle > 240 and roughness > 0.125:
        raise NoVoice(_UNVOICED)
    first, last = np.flatnonzero(active)[[0, -1]]
    if len(speech := samples[first * _HOP : (last + 1) * _HOP]) < _SHORTEST:
        raise NoVoice(_TOO_SHORT)
    # Even a level vowel wavers by more than 1%. Noise makes a steady tone seem to waver, so it raises the bar.
    if high / low < 1.01 + 0.1 * roughness or _is_one_partial(speech):
        raise NoVoice("It is a tone or a hum, not a voice.")
    return speech


def _is_one_partial(samples: np.ndarray) -> bool:
    """A beep, whistle or siren keeps its energy in one narrow peak; a voice has harmonics."""
    power = signal.spectrogram(samples, window="hann", nperseg=512, noverlap=0)[2]  # [bins, frames]
    peaks = ndimage.uniform_filter1d(power, 7, axis=0, mode="constant").max(axis=0) * 7
    return bool(peaks.sum() > 0.985 * power.sum())
