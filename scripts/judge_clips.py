"""The clips that `whisper-probe` is fitted on and checked against, as the frames that it hears."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import soxr
from tqdm import tqdm

from ittsdemo.runtime.audio import read_audio
from ittsdemo.scoring.signals import Signals
from ittsdemo.scoring.speech_check import speech_in
from ittsdemo.scoring.voicing import RATE, track_voicing
from ittsdemo.scoring.whisper_encoder import WhisperEncoder
from ittsdemo.scoring.whisper_frames import whisper_frames
from scripts.degrade import cropped, rerecorded
from scripts.shift_voice import shifted

# One word can be said at almost any pitch. Every change keeps the label, so the probes must learn timbre too.
_CHANGES = ("none", "resampled", "inflected", "far pitch", "middle pitch")
_FITTING_ROUNDS, _CHECKING_ROUNDS = 17, 4  # For each speaker.
_CHECKED_SECONDS = (0.5, 1, 4)
_FRAMES_KEPT = 14  # Neighbouring frames say much the same.


def featurise(folder: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Changed clips for fitting, and unchanged ones for checking. `frames` is None where a clip holds no voice."""
    frames_of, random = partial(_heard_frames, WhisperEncoder()), np.random.default_rng(0)
    fitting, checking = [], []
    for speaker, recordings in _speakers(folder):
        for change in _CHANGES * _FITTING_ROUNDS:
            samples = cropped(recordings[random.integers(len(recordings))], random.uniform(0.35, 1.2), random)
            samples = _changed(samples, change, speaker["female"], random)
            if (speech := speech_in(rerecorded(samples, random) if random.random() < 0.6 else samples)) is not None:
                frames = frames_of(speech)
                kept = np.linspace(0, frames.shape[1] - 1, _FRAMES_KEPT).round().astype(int)
                fitting.append(speaker | {"change": change, "frames": frames[:, kept].astype(np.float16)})
        for seconds in _CHECKED_SECONDS * _CHECKING_ROUNDS:
            speech = speech_in(cropped(recordings[random.integers(len(recordings))], seconds, random))
            checking.append(speaker | {"seconds": seconds, "frames": None if speech is None else frames_of(speech)})
    return pd.DataFrame(fitting), pd.DataFrame(checking)


def _heard_frames(encoder: WhisperEncoder, speech: np.ndarray) -> np.ndarray:
    """[depths, frames, features]"""
    features, heard = whisper_frames(encoder, Signals.of([speech]))
    return features[:, 0, heard[0]]


def _speakers(folder: Path) -> Iterator[tuple[dict, list[np.ndarray]]]:
    for labels in sorted(folder.glob("*/labels.csv")):
        corpus = labels.parent.name
        for (speaker, sex), clips in tqdm(pd.read_csv(labels, dtype=str).groupby(["speaker", "sex"]), corpus):
            recordings = [read_audio(labels.parent / name).at(RATE) for name in clips.file]
            yield {"corpus": corpus, "speaker": f"{corpus}/{speaker}", "female": sex == "female"}, recordings


def _changed(samples: np.ndarray, change: str, female: bool, random: np.random.Generator) -> np.ndarray:
    if change == "none":
        return samples
    if change == "resampled":
        return soxr.resample(samples, RATE * 2 ** random.normal(0, 0.05), RATE)
    if change == "inflected":
        octaves = random.normal(0.05, 0.2)
    elif change == "far pitch":
        octaves = random.choice([-1, 1], p=[0.7, 0.3]) * random.uniform(0.2, 0.55) if female else random.uniform(0.3, 1)
    else:
        wanted = random.uniform(125, 230)
        octaves = np.log2(wanted / (track_voicing(samples).median_hertz or wanted)).clip(-1, 1)
    return shifted(samples, octaves + random.normal(0, 0.14, 3), random.normal(0, 0.03))
