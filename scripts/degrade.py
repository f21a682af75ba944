"""Changes to a recording that widen the judge's fitting data."""

import numpy as np
import soxr
from scipy import fft, signal

from ittsdemo.scoring.voicing import RATE


def cropped(samples: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A stretch of 1.5 to 4 s, or all of a shorter clip."""
    length = min(len(samples), int(random.uniform(1.5, 4) * RATE))
    start = random.integers(len(samples) - length + 1)
    return samples[start : start + length]


def rerecorded(samples: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The same speech through another room and microphone."""
    for change, chance in ((_reverberant, 0.25), (_equalised, 0.8), (_noisy, 0.4), (_narrowed, 0.25)):
        if random.random() < chance:
            samples = change(samples, random)
    return samples.astype(np.float32)


def shifted(samples: np.ndarray, pitch_octaves: float, formant_octaves: float) -> np.ndarray:
    """Resampling moves pitch and formants together; warping the spectral envelope then parts them."""
    transform = signal.ShortTimeFFT(signal.windows.hann(512, sym=False), 128, RATE)
    resampled = soxr.resample(samples, RATE * 2**pitch_octaves, RATE)
    spectrum = transform.stft(resampled)  # [bins, frames]
    cepstrum = fft.irfft(np.log(np.abs(spectrum) + 1e-5), axis=0)
    cepstrum[30:-29] = 0
    envelope = fft.rfft(cepstrum, axis=0).real
    bins = np.round(np.arange(len(envelope)) * 2 ** (pitch_octaves - formant_octaves)).astype(int)
    wanted = envelope[np.minimum(bins, len(envelope) - 8)]  # The top bins hold only the resampler's roll-off.
    return transform.istft(spectrum * np.exp(np.clip(wanted - envelope, -3, 3)), k1=len(resampled))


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
