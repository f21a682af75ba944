"""Whether a clip holds a voice at all. A classifier would give a gender to anything."""

from typing import NamedTuple

import numpy as np

from ittsdemo.scoring.signals import Signals, as_numpy, beside, framed, library_of, padded, to_spectrum, within
from ittsdemo.scoring.voicing import RATE, Periods, track_periods

SILENT = "It is silent."
_SHORTEST = RATE // 10
_SILENT_PEAK = 3e-4  # −70 dB of full scale.
# Frames of 20 ms, every 10 ms. The vowel of a short word is too brief, and glides too fast, for longer ones.
_WINDOW, _HOP = RATE // 50, RATE // 100
_SPECTRUM, _PEAK_BINS = 512, 7
_TOO_SHORT = "Its sound lasts less than 0.1 s."
_UNVOICED = "It has no voiced sound: it is whispering or noise, and the judge is not reliable on a whisper."
_TONE = "It is a tone or a hum, not a voice."


class Speech(NamedTuple):
    """Where a clip's sound lies, in samples, without its silent ends."""

    start: int = 0
    length: int = 1
    reason: str = ""  # Why it cannot be judged: it is silence, noise, a tone or a whisper.


def unusable(samples: np.ndarray, rate: int) -> str:
    """Why a clip cannot even be looked at, if so."""
    if len(samples) * RATE < _SHORTEST * rate:
        return _TOO_SHORT
    return "" if np.isfinite(samples).all() else "Some of its samples are not finite numbers."


def speech_in(samples: np.ndarray) -> np.ndarray | None:
    """One 16 kHz clip without its silent ends, if it holds a voice."""
    if unusable(samples, RATE):
        return None
    ((start, length, reason),) = find_speech(Signals.of([samples]))
    return None if reason else samples[start : start + length]


def find_speech(clips: Signals, least_voiced_seconds: float = 0) -> list[Speech]:
    """Of 16 kHz clips that are not `unusable`."""
    xp, centred = library_of(clips.samples), clips.centred().samples
    is_silent = as_numpy(xp.amax(centred, axis=1) - xp.amin(centred, axis=1) < 2 * _SILENT_PEAK)
    found = [
        Speech(reason=SILENT) if silent else _speech(periods, length, least_voiced_seconds)
        for silent, periods, length in zip(is_silent, track_periods(clips, _WINDOW, _HOP), clips.lengths, strict=True)
    ]
    is_tone = _is_one_partial(trimmed(clips, dict(enumerate(found))))
    return [Speech(reason=each.reason or _TONE) if tone else each for each, tone in zip(found, is_tone, strict=True)]


def trimmed(clips: Signals, speech_by_row: dict[int, Speech]) -> Signals:
    return clips.parts(*np.array([(row, each.start, each.length) for row, each in speech_by_row.items()]).T)


def _speech(track: Periods, samples: int, least_voiced_seconds: float) -> Speech:
    periods, aperiodicity, active = track
    voiced = active & (aperiodicity < 0.35)
    # Noise has stray periodic frames, but only a voice holds a pitch for three frames in a row.
    steady = voiced[1:] & voiced[:-1] & (np.abs(np.diff(np.log2(periods))) < 0.12)
    held = np.convolve(np.convolve(steady, [1, 1, 1], "valid") == 3, [1, 1, 1]) > 0
    if held.sum() < max(3, 0.04 * active.sum(), least_voiced_seconds * RATE / _HOP):
        return Speech(reason=_UNVOICED)
    low, middle, high = np.percentile(periods[1:][held], [10, 50, 90])
    roughness = np.median(aperiodicity[1:][held])
    # Now and then a whisper's first formant rings for long enough to pass for a high, rough pitch.
    if held.sum() < 0.2 * active.sum() and RATE / middle > 240 and roughness > 0.125:
        return Speech(reason=_UNVOICED)
    first, last = np.flatnonzero(active)[[0, -1]]
    if (length := min(samples, (last + 1) * _HOP) - first * _HOP) < _SHORTEST:
        return Speech(reason=_TOO_SHORT)
    # Even a level vowel wavers by more than 1%. Noise makes a steady tone seem to waver, so it raises the bar.
    if high / low < 1.01 + 0.1 * roughness:
        return Speech(reason=_TONE)
    return Speech(first * _HOP, length)


def _is_one_partial(clips: Signals) -> np.ndarray:
    """A beep, whistle or siren keeps its energy in one narrow peak; a voice has harmonics."""
    xp, frames = library_of(clips.samples), framed(padded(clips.samples, 0, _SPECTRUM), _SPECTRUM, _SPECTRUM)
    window = beside(frames, np.hanning(_SPECTRUM + 1)[:-1].astype(np.float32))
    power = abs(to_spectrum((frames - frames.mean(axis=2, keepdims=True)) * window)) ** 2  # [clips, frames, bins]
    power = power * within(power, clips.lengths // _SPECTRUM)[..., None]
    peaks = sum(power[..., at : power.shape[2] - _PEAK_BINS + 1 + at] for at in range(_PEAK_BINS))
    return as_numpy(xp.amax(peaks, axis=2).sum(axis=1) > 0.985 * power.sum(axis=(1, 2)))
