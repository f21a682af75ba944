"""The same words at another pitch, or from a vocal tract of another length."""

from functools import cache

import numpy as np
import soxr
from scipy import ndimage, signal

from ittsdemo.scoring.voicing import HOP, RATE, track_voicing

_UNVOICED_STEP = RATE // 200
_LOW_BAND = signal.butter(2, 900, fs=RATE, output="sos")


def shifted(samples: np.ndarray, pitch_octaves: np.ndarray, formant_octaves: float) -> np.ndarray:
    """`pitch_octaves` is a contour whose points are spread evenly over the clip."""
    # Resampling moves the formants, and takes the pitch along by as much.
    repitched = _repitched(samples, pitch_octaves - formant_octaves)
    return soxr.resample(repitched, RATE * 2**formant_octaves, RATE)


def _repitched(samples: np.ndarray, octaves: np.ndarray) -> np.ndarray:
    """Pitch-synchronous overlap-add (Moulines and Charpentier, 1990), which leaves the formants in place."""
    pulses, periods, voiced = _pulses(samples)
    ratios = np.where(voiced, 2 ** np.interp(pulses, np.linspace(0, len(samples), len(octaves)), octaves), 1)
    nearest = np.searchsorted((pulses[1:] + pulses[:-1]) / 2, np.arange(len(samples)))
    margin = periods.max()
    source = np.pad(samples, margin)
    result, position = np.zeros_like(source), 0.0
    while position < len(samples):
        index = nearest[int(position)]
        step = periods[index] / ratios[index]
        half = min(periods[index], round(step))
        # Unvoiced sound is copied from where it is, since repeating a piece of it would give it a pitch.
        start = margin + (pulses[index] if voiced[index] else int(position)) - half
        target = margin + int(position) - half
        result[target : target + 2 * half] += source[start : start + 2 * half] * _hann(2 * half)
        position += step
    return result[margin:-margin]


def _pulses(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where each pitch period peaks, how many samples it lasts, and whether it is voiced."""
    hertz, voiced, _ = track_voicing(samples)
    hertz = ndimage.median_filter(hertz, 3)
    low = signal.sosfiltfilt(_LOW_BAND, samples)
    low *= np.sign(np.sum(low**3))
    pulses = [0]
    while (last := pulses[-1]) + RATE // 40 < len(samples):
        if voiced[frame := round(last / HOP)]:
            earliest, latest = (last + round(share * RATE / hertz[frame]) for share in (0.85, 1.15))
            pulses.append(earliest + int(low[earliest:latest].argmax()))
        else:
            pulses.append(last + _UNVOICED_STEP)
    starts = np.array(pulses[:-1])
    return starts, np.diff(pulses), voiced[np.round(starts / HOP).astype(int)]


@cache
def _hann(length: int) -> np.ndarray:
    return signal.windows.hann(length, sym=False)
