"""Pitch and voicing of a waveform, by the YIN method (de Cheveigné and Kawahara, 2002)."""

from typing import NamedTuple

import numpy as np

from ittsdemo.scoring.signals import (
    Signals,
    as_numpy,
    beside,
    fft_size,
    framed,
    from_spectrum,
    library_of,
    padded,
    to_spectrum,
    within,
)

RATE = 16_000
HOP = 320  # 20 ms, one Whisper encoder frame.
_WINDOW = 512
_SHORTEST_LAG, _LONGEST_LAG = RATE // 500, RATE // 60
_VOICE_BAND = (70, 1200)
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
    return track_voicings(Signals.of([samples]))[0]


def track_voicings(clips: Signals) -> list[Voicing]:
    return [
        Voicing(RATE / periods.round(), active & (aperiodicity < _VOICED_BELOW), active)
        for periods, aperiodicity, active in track_periods(clips, _WINDOW, HOP)
    ]


def track_periods(clips: Signals, window: int, hop: int) -> list[Periods]:
    """librosa's `yin` gives no voicing, and its `pyin` is a hundred times too slow for an audit."""
    xp, counts, size = library_of(clips.samples), -(-clips.lengths // hop), fft_size(window + _LONGEST_LAG + 1)
    frames = framed(padded(_voice_band(clips).samples, window // 2, size), size, hop)[:, : counts.max()]
    frames = frames.reshape(-1, size)
    places = xp.arange(size, dtype=frames.dtype, device=frames.device)
    lags, later = slice(1, _LONGEST_LAG + 2), slice(window + 1, window + _LONGEST_LAG + 2)
    products = (
        from_spectrum(to_spectrum(frames) * to_spectrum(frames * (places < window)).conj(), size)[:, lags] * size**0.5
    )
    energy = padded(xp.cumsum(frames[:, : later.stop] ** 2, axis=1), 1, 0)
    difference = (energy[:, window, None] + energy[:, later] - energy[:, lags] - 2 * products).clip(min=0)
    aperiodicity = (difference * places[lags] + 1e-12) / (xp.cumsum(difference, axis=1) + 1e-12)  # [frames, lag - 1]

    middle = aperiodicity[:, _SHORTEST_LAG - 1 : -1]
    before, after = aperiodicity[:, _SHORTEST_LAG - 2 : -2], aperiodicity[:, _SHORTEST_LAG:]
    dips = xp.where((middle <= before) & (middle < after), middle, np.inf)
    # The first dip that is nearly the deepest: later ones are multiples of the period.
    chosen = ((dips <= xp.amin(dips, axis=1, keepdims=True) + 0.1) * 1).argmax(axis=1)
    dip = xp.arange(len(dips), device=dips.device), chosen
    # A parabola through the dip and its two neighbours places it between samples.
    fall, rise = abs(before[dip] - middle[dip]), abs(after[dip] - middle[dip])
    fraction = (fall - rise) / (2 * (fall + rise) + 1e-9)
    power = energy[:, window].reshape(len(counts), -1)
    active = power > _QUIET**2 * xp.amax(power * within(power, counts), axis=1, keepdims=True)
    tracks = [
        as_numpy(each).reshape(len(counts), -1) for each in (chosen + _SHORTEST_LAG + fraction, dips[dip], active)
    ]
    return [Periods(*(track[clip, :count] for track in tracks)) for clip, count in enumerate(counts)]


def _voice_band(clips: Signals) -> Signals:
    """Through a Butterworth band-pass filter of order two, which is applied to the spectrum."""
    size = fft_size(clips.samples.shape[1] + RATE // 10)
    low, high = np.tan(np.pi * np.array(_VOICE_BAND) / RATE)
    warped = np.tan(np.pi * np.fft.rfftfreq(size))
    width, detuning = 1j * warped * (high - low), low * high - warped**2
    gains = (width**2 / (detuning**2 + np.sqrt(2) * detuning * width + width**2)).astype(np.complex64)
    spectrum = to_spectrum(clips.centred().samples, size) * beside(clips.samples, gains)
    return Signals.ending_at(from_spectrum(spectrum, size), clips.lengths)


class Prosody(NamedTuple):
    hertz: float
    speaking_seconds: float
    spread_semitones: float  # Between the quartiles of pitch.


def prosody(samples: np.ndarray) -> Prosody:
    """Of a clip that holds a voice."""
    hertz, voiced, active = track_voicing(samples)
    low, middle, high = np.percentile(hertz[voiced], [25, 50, 75])
    return Prosody(float(middle), float(np.ptp(np.flatnonzero(active)) * HOP / RATE), float(12 * np.log2(high / low)))
