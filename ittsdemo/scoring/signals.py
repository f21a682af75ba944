"""Clips side by side in one array, which NumPy holds on a CPU and torch on a GPU.

Code that takes these uses only calls that both libraries share. So it is written once, and a machine with no GPU is
spared the seconds and the memory that importing torch takes.
"""

import math
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
import soxr

Array = Any  # A NumPy array or a torch tensor.


def library_of(array: Array) -> Any:
    return np if isinstance(array, np.ndarray) else import_module("torch")


def placed(values: np.ndarray, device: str | None) -> Array:
    """`device` is a torch device, or None for NumPy."""
    return values if device is None else import_module("torch").tensor(values, device=device)


def beside(array: Array, values: np.ndarray) -> Array:
    return placed(values, None if isinstance(array, np.ndarray) else array.device)


def as_numpy(array: Array) -> np.ndarray:
    return array if isinstance(array, np.ndarray) else array.cpu().numpy()


def softmax(scores: Array) -> Array:
    xp = library_of(scores)
    weights = xp.exp(scores - xp.amax(scores, axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def padded(array: Array, before: int, after: int) -> Array:
    """With zeros along its second axis."""
    rows, length, *rest = array.shape
    out = library_of(array).zeros((rows, before + length + after, *rest), dtype=array.dtype, device=array.device)
    out[:, before : before + length] = array
    return out


def framed(samples: Array, size: int, hop: int) -> Array:
    """[clips, time] → [clips, frames, size], without a copy."""
    if isinstance(samples, np.ndarray):
        return np.lib.stride_tricks.sliding_window_view(samples, size, axis=1)[:, ::hop]
    return samples.unfold(1, size, hop)


def to_spectrum(samples: Array, size: int | None = None) -> Array:
    """Scaled to keep its energy. With no scale, NumPy works in float64 and takes eight times as long."""
    return library_of(samples).fft.rfft(samples, size, norm="ortho")


def from_spectrum(spectrum: Array, size: int) -> Array:
    return library_of(spectrum).fft.irfft(spectrum, size, norm="ortho")


def fft_size(least: int) -> int:
    """A size with small factors. There are few of them, since a GPU makes a plan for each."""
    return min(factor << max(0, math.ceil(math.log2(least / factor))) for factor in (4, 5, 6))


class Signals(NamedTuple):
    samples: Array  # float32, [clips, time], with zeros after each clip's end.
    lengths: np.ndarray

    @classmethod
    def of(cls, clips: Sequence[np.ndarray], device: str | None = None) -> "Signals":
        lengths = np.array([len(clip) for clip in clips])
        samples = np.zeros((len(clips), lengths.max()), np.float32)
        for row, clip in zip(samples, clips, strict=True):
            row[: len(clip)] = clip
        return cls(placed(samples, device), lengths)

    @classmethod
    def ending_at(cls, samples: Array, lengths: np.ndarray) -> "Signals":
        samples = samples[:, : lengths.max()]
        return cls(samples * within(samples, lengths), lengths)

    def mean(self, values: Array) -> Array:
        """[clips, 1], of values that are zero after each clip's end."""
        return values.sum(axis=1, keepdims=True) / beside(values, self.lengths[:, None].astype(np.float32))

    def centred(self) -> "Signals":
        return self.ending_at(self.samples - self.mean(self.samples), self.lengths)

    def parts(self, rows: np.ndarray, starts: np.ndarray, lengths: np.ndarray) -> "Signals":
        width = int(lengths.max())
        every_part = framed(padded(self.samples, 0, width), width, 1)
        return self.ending_at(every_part[beside(self.samples, rows), beside(self.samples, starts)], lengths)

    def resampled(self, rate: int, new_rate: int) -> "Signals":
        """Through the filter that soxr uses, so that it agrees with `Audio.at`."""
        if rate == new_rate:
            return self
        step = rate // math.gcd(rate, new_rate)
        # A twentieth of a second of zeros keeps a clip's end from ringing into its start.
        size = step * fft_size(math.ceil((self.samples.shape[1] + rate / 20) / step))
        new_size = size * new_rate // rate
        hertz, gains = np.arange(min(size, new_size) // 2 + 1) * (rate / size), _soxr_gains(rate, new_rate)
        gains = beside(self.samples, np.interp(hertz, np.arange(len(gains)), gains).astype(np.float32))
        samples = from_spectrum(to_spectrum(self.samples, size)[:, : len(hertz)] * gains, new_size)
        return self.ending_at(samples, (self.lengths * new_rate / rate + 0.5).astype(int))


def within(array: Array, lengths: np.ndarray) -> Array:
    """[clips, length]: which places along the array's second axis come before each clip's end."""
    return library_of(array).arange(array.shape[1], device=array.device) < beside(array, lengths[:, None])


@cache
def _soxr_gains(rate: int, new_rate: int) -> np.ndarray:
    """At each whole hertz, with the scale that a spectrum needs at the new rate."""
    response = soxr.resample(np.eye(1, rate, rate // 2)[0], rate, new_rate)
    return np.abs(np.fft.rfft(response, new_rate)) * math.sqrt(rate / new_rate)
