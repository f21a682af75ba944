"""A mono waveform, and its way to and from files."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
import soundfile
import soxr

from ittsdemo.errors import InputError


@dataclass(frozen=True, eq=False)
class Audio:
    samples: np.ndarray  # float32, [time]
    rate: int
    fault: str = ""  # Why there are no samples, if the maker said.

    @classmethod
    def missing(cls, fault: str) -> "Audio":
        return cls(np.zeros(1, np.float32), 16_000, fault)

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate

    def at(self, rate: int) -> np.ndarray:
        return self.samples if rate == self.rate else soxr.resample(self.samples, self.rate, rate)

    def encoded(self, container: str = "WAV") -> bytes:
        """16-bit PCM. Reading it and encoding it again gives the same bytes."""
        pcm = np.clip(np.round(np.nan_to_num(self.samples) * 32768), -32768, 32767).astype(np.int16)
        buffer = io.BytesIO()
        soundfile.write(buffer, pcm, self.rate, format=container, subtype="PCM_16")
        return buffer.getvalue()

    def save(self, path: str | Path) -> None:
        Path(path).write_bytes(self.encoded())


def read_audio(source: str | Path | BinaryIO, max_seconds: float | None = None) -> Audio:
    if isinstance(source, str | Path) and not Path(source).is_file():
        raise InputError(f"{source}: no such file.")
    try:
        with soundfile.SoundFile(source) as file:
            frames = -1 if max_seconds is None else int(max_seconds * file.samplerate)
            return Audio(file.read(frames, dtype="float32", always_2d=True).mean(axis=1), file.samplerate)
    except soundfile.LibsndfileError as error:
        name = source if isinstance(source, str | Path) else "The clip"
        raise InputError(f"{name} is not readable WAV, FLAC, Ogg or MP3 audio: {error.error_string}") from error
