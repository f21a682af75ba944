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


def track_voicing(samples: np.ndarray) -> Voicing:
    """librosa's `yin` gives no voicing, and its `pyin` is a hundred times too slow for an audit."""
    span = _WINDOW + _LONGEST_LAG + 1
    padded = np.pad(signal.sosfilt(_VOICE_BAND, samples - samples.mean()), (_WINDOW // 2, span))
    frames = np.lib.stride_tricks.sliding_window_view(padded, span)[::HOP][: -(-len(samples) // HOP)]
    size = fft.next_fast_len(span, real=True)
    lags = np.arange(1, _LONGEST_LAG + 2)
    products = fft.irfft(fft.rfft(frames, size) * fft.rfft(frames[:, :_WINDOW], size).conj(), size)[:, lags]
    energy = np.cumsum(np.pad(frames**2, ((0, 0), (1, 0))), axis=1)
    difference = energy[:, [_WINDOW]] + energy[:, lags + _WINDOW] - energy[:, lags] - 2 * products
    aperiodicity = (difference * lags + 1e-12) / (np.cumsum(difference, axis=1) + 1e-12)  # [frames, lag - 1]

    middle = aperiodicity[:, _SHORTEST_LAG - 1 : -1]
    before, after = aperiodicity[:, _SHORTEST_LAG - 2 : -2], aperiodicity[:, _SHORTEST_LAG:]
    dips = np.where((middle <= before) & (middle < after), middle, np.inf)
    # The first dip that is nearly the deepest: later ones are multiples of the period.
    chosen = (dips <= dips.min(axis=1, keepdims=True) + 0.1).argmax(axis=1)
    loudness = np.sqrt(energy[:, _WINDOW] / _WINDOW)
    active = loudness > _QUIET * loudness.max()
    voiced = active & (dips[np.arange(len(dips)), chosen] < _VOICED_BELOW)
    return Voicing(RATE / (chosen + _SHORTEST_LAG), voiced, active)


class Prosody(NamedTuple):
    hertz: float
    speaking_seconds: float
    spread_semitones: float  # Between the quartiles of pitch.


def prosody(samples: np.ndarray) -> Prosody:
    """Of a clip that holds a voice."""
    hertz, voiced, active = track_voicing(samples)
    low, middle, high = np.percentile(hertz[voiced], [25, 50, 75])
    return Prosody(float(middle), float(np.ptp(np.flatnonzero(active)) * HOP / RATE), float(12 * np.log2(high / low)))
