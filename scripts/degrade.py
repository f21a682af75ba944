"""Changes to a recording that widen the judge's fitting data."""

import numpy as np
from scipy import fft, signal

from ittsdemo.scoring.voicing import RATE


def cropped(samples: np.ndarray, seconds: float, random: np.random.Generator) -> np.ndarray:
    """A stretch that is not mostly a pause, or all of a shorter clip."""
    length = min(len(samples), int(seconds * RATE))
    energy = np.cumsum(np.pad(samples.astype(float) ** 2, (1, 0)))
    stretches = energy[length:] - energy[:-length]
    start = random.choice(np.flatnonzero(stretches >= stretches.mean() / 2))
    return samples[start : start + length]


def rerecorded(samples: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The same speech through another room and microphone."""
    for change, chance in ((_reverberant, 0.25), (_equalised, 0.8), (_noisy, 0.4), (_narrowed, 0.25)):
        if random.random() < chance:
            samples = change(samples, random)
    return samples.astype(np.float32)


def _reverberant(samples: np.ndarray, random: np.random.Generator) -> np.ndarray:
    length = int(random.uniform(0.1, 0.6) * RATE)
    response = random.normal(size=length) * np.exp(-6.9 * np.arange(length) / length) * random.uniform(0.01, 0.05)
    response[0] = 1
    return signal.fftconvolve(samples, response)[: len(samples)]


def _filtered(samples: np.ndarray, hertz: list[float], decibels: np.ndarray) -> np.ndarray:
    gain = 10 ** (np.interp(fft.rfftfreq(len(samples), 1 / RATE), hertz, decibels) / 20)
    return fft.irfft(fft.rfft(samples) * gain, len(samples))


def _equalised(samples: np.ndarray, random: np.random.Generator) -> np.ndarray:
    return _filtered(samples, [60, 150, 400, 1000, 2500, 5000, 8000], random.normal(0, 5, 7))


def _noisy(samples: np.ndarray, random: np.random.Generator) -> np.ndarray:
    noise = _equalised(signal.lfilter([1], [1, -random.uniform(0, 0.95)], random.normal(size=len(samples))), random)
    return samples + noise * samples.std() / noise.std() * 10 ** (-random.uniform(10, 35) / 20)


def _narrowed(samples: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Anything from a telephone line to a low sample rate."""
    low, high = random.choice([40, 300]), random.choice([3400, 3800, 5500])
    return _filtered(samples, [low / 3, low, high, high + 300], np.array([-30, 0, 0, -70]))
