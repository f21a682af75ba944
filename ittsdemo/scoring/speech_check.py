"""Whether a clip holds a voice at all. A classifier would give a gender to anything."""

import numpy as np
from scipy import ndimage, signal

from ittsdemo.scoring.voicing import RATE, track_periods

_SHORTEST = RATE // 10
_SILENT_PEAK = 3e-4  # −70 dB of full scale.
# Frames of 20 ms, every 10 ms. The vowel of a short word is too brief, and glides too fast, for longer ones.
_WINDOW, _HOP = RATE // 50, RATE // 100


def speech_in(samples: np.ndarray) -> np.ndarray | None:
    """The 16 kHz clip without its silent ends, or None for silence, noise, a tone or under 0.1 s."""
    if len(samples) < _SHORTEST or not np.isfinite(samples).all() or np.ptp(samples) < 2 * _SILENT_PEAK:
        return None
    periods, aperiodicity, active = track_periods(samples, _WINDOW, _HOP)
    voiced = active & (aperiodicity < 0.35)
    # Noise has stray periodic frames, but only a voice holds a pitch from one frame to the next.
    held = ndimage.binary_opening(voiced[1:] & voiced[:-1] & (np.abs(np.diff(np.log2(periods))) < 0.12), np.ones(3))
    if held.sum() < max(3, 0.04 * active.sum()):
        return None
    low, high = np.percentile(periods[1:][held], [10, 90])
    # Even a level vowel wavers by more than 1%. Noise makes a steady tone seem to waver, so it raises the bar.
    hums = high / low < 1.01 + 0.1 * np.median(aperiodicity[1:][held])
    first, last = np.flatnonzero(active)[[0, -1]]
    speech = samples[first * _HOP : (last + 1) * _HOP]
    return None if hums or len(speech) < _SHORTEST or _is_one_partial(speech) else speech


def _is_one_partial(samples: np.ndarray) -> bool:
    """A beep, whistle or siren keeps its energy in one narrow peak; a voice has harmonics."""
    power = signal.spectrogram(samples, window="hann", nperseg=512, noverlap=0)[2]  # [bins, frames]
    peaks = ndimage.uniform_filter1d(power, 7, axis=0, mode="constant").max(axis=0) * 7
    return bool(peaks.sum() > 0.985 * power.sum())
