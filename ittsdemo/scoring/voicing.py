"""Pitch and voicing of a waveform, by the YIN method (de Cheveigné and Kawahara, 2002)."""

from typing import NamedTuple

import numpy as np
from scipy import fft, signal

RATE = 16_000
HOP = 320  # 20 ms, one Whisper encoder frame.
_WINDOW = 512
_SHORTEST_LAG, _LONGEST_LAG = RATE // 500, RATE // 60
_VOICE_BAND = signal.butter(2, (70, 1200), "band", fs=RATE, output="sos")
_VOICED_BELOW = 0.4
_QUIET = 0.05  # Frames 26 dB under the loudest are background.


class Voicing(NamedTuple):
    """One value for each 20 ms frame."""

    hertz: np.ndarray
    voiced: np.ndarray
    active: np.ndarray  # Louder than the background.

    @property
    def median_hertz(self) -> float | None:
        return float(np.median(self.hertz[self.voiced])) if self.voiced.any() else None


class Periods(NamedTuple):
    """One value for each frame."""

    samples: np.ndarray  # The likeliest period, to a fraction of a sample.
    aperiodicity: np.ndarray  # 0 for a sound that repeats exactly, and about 1 for noise.
    active: np.ndarray  # Louder than the background.


def track_voicing(samples: np.ndarray) -> Voicing:
    periods, aperiodicity, active = track_periods(samples, _WINDOW, HOP)
    return Voicing(RATE / periods.round(), active & (aperiodicity < _VOICED_BELOW), active)


def track_periods(samples: np.ndarray, window: int, hop: int) -> Periods:
    """librosa's `yin` gives no voicing, and its `pyin` is a hundred times too slow for an audit."""
    span = window + _LONGEST_LAG + 1
    padded = np.pad(signal.sosfilt(_VOICE_BAND, samples - samples.mean()), (window // 2, span))
    frames = np.lib.stride_tricks.sliding_window_view(padded, span)[::hop][: -(-len(samples) // hop)]
    size = fft.next_fast_len(span, real=True)
    lags = np.arange(1, _LONGEST_LAG + 2)
    products = fft.irfft(fft.rfft(frames, size) * fft.rfft(frames[:, :window], size).conj(), size)[:, lags]
    energy = np.cumsum(np.pad(frames**2, ((0, 0), (1, 0))), axis=1)
    difference = energy[:, [window]] + energy[:, lags + window] - energy[:, lags] - 2 * products
    aperiodicity = (difference * lags + 1e-12) / (np.cumsum(difference, axis=1) + 1e-12)  # [frames, lag - 1]

    middle = aperiodicity[:, _SHORTEST_LAG - 1 : -1]
    before, after = aperiodicity[:, _SHORTEST_LAG - 2 : -2], aperiodicity[:, _SHORTEST_LAG:]
    dips = np.where((middle <= before) & (middle < after), middle, np.inf)
    # The first dip that is nearly the deepest: later ones are multiples of the period.
    chosen = (dips <= dips.min(axis=1, keepdims=True) + 0.1).argmax(axis=1)
    dip = np.arange(len(dips)), chosen
    # A parabola through the dip and its two neighbours places it between samples.
    fall, rise = np.abs(before[dip] - middle[dip]), np.abs(after[dip] - middle[dip])
    fraction = (fall - rise) / (2 * (fall + rise) + 1e-9)
    loudness = np.sqrt(energy[:, window] / window)
    return Periods(chosen + _SHORTEST_LAG + fraction, dips[dip], loudness > _QUIET * loudness.max())


class Prosody(NamedTuple):
    hertz: float
    speaking_seconds: float
    spread_semitones: float  # Between the quartiles of pitch.


def prosody(samples: np.ndarray) -> Prosody:
    """Of a clip that holds a voice."""
    hertz, voiced, active = track_voicing(samples)
    low, middle, high = np.percentile(hertz[voiced], [25, 50, 75])
    return Prosody(float(middle), float(np.ptp(np.flatnonzero(active)) * HOP / RATE), float(12 * np.log2(high / low)))
