"""A mono waveform, and its way to and from files."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
import soundfile
import soxr

from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.paths import check_replaceable
from ittsdemo.runtime.seeds import digest
from ittsdemo.runtime.streamed_wav import whole_files


@dataclass(frozen=True, eq=False)
class Audio:
    samples: np.ndarray  # float32, [time]
    rate: int
    fault: str = ""  # Why there are no samples, where the model or the file gave a reason.

    @classmethod
    def missing(cls, fault: str) -> "Audio":
        return cls(np.zeros(1, np.float32), 16_000, fault)

    @classmethod
    def of(cls, samples: np.ndarray, rate: int) -> "Audio":
        """From floats or integer PCM, in one channel or several."""
        if samples.ndim not in (1, 2) or samples.dtype.kind not in "fi" or rate < 1:
            raise InputError("Audio is (samples, rate): an array of floats or signed integers, and a rate in Hz.")
        scale = -np.iinfo(samples.dtype).min if samples.dtype.kind == "i" else 1
        # Libraries differ on which axis holds the channels, but there are always fewer channels than samples.
        mono = samples.mean(axis=int(np.argmin(samples.shape))) if samples.ndim == 2 else samples
        return cls((mono / scale).astype(np.float32), rate)

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate

    def at(self, rate: int) -> np.ndarray:
        return self.samples if rate == self.rate else soxr.resample(self.samples, self.rate, rate)

    def encoded(self, container: str = "WAV", comment: str = "") -> bytes:
        """16-bit PCM. Reading it and encoding it again gives the same bytes."""
        buffer = io.BytesIO()
        with soundfile.SoundFile(buffer, "w", self.rate, 1, "PCM_16", format=container) as file:
            if comment:
                file.comment = comment
            file.write(self._pcm())
        return buffer.getvalue()

    def _pcm(self) -> np.ndarray:
        return np.clip(np.round(np.nan_to_num(self.samples) * 32768), -32768, 32767).astype(np.int16)

    def save(self, path: str | Path) -> None:
        """As WAV, with a checksum in its comment by which `check_audio_file` knows the file as ours."""
        check_audio_file(Path(path))
        Path(path).write_bytes(self.encoded(comment=_signature(self._pcm())))


def _signature(pcm: np.ndarray) -> str:
    return f"ittsdemo {digest(pcm.tobytes())}"


def check_audio_file(path: Path) -> None:
    """A clip may replace only a clip that we saved, and that nobody has edited."""

    def is_ours(data: bytes) -> bool:
        try:
            with soundfile.SoundFile(io.BytesIO(data)) as file:
                return file.comment.startswith("ittsdemo") and file.comment == _signature(file.read(dtype="int16"))
        except soundfile.LibsndfileError:
            return False

    check_replaceable(path, is_ours)


def read_audio(source: str | Path | BinaryIO, max_seconds: float | None = None) -> Audio:
    if isinstance(source, str | Path) and not Path(source).is_file():
        raise InputError(f"{source}: no such file.")
    data = Path(source).read_bytes() if isinstance(source, str | Path) else source.read()
    try:
        first, *rest = (_decoded(part, max_seconds) for part in whole_files(data))
    except soundfile.LibsndfileError as error:
        name = source if isinstance(source, str | Path) else "The clip"
        raise InputError(f"{name} is not readable WAV, FLAC, Ogg or MP3 audio: {error.error_string}") from error
    samples = np.concatenate([first.samples, *(part.at(first.rate) for part in rest)])
    return Audio(samples[: None if max_seconds is None else int(max_seconds * first.rate)], first.rate)


def _decoded(data: bytes, max_seconds: float | None) -> Audio:
    with soundfile.SoundFile(io.BytesIO(data)) as file:
        frames = -1 if max_seconds is None else int(max_seconds * file.samplerate)
        return Audio(file.read(frames, dtype="float32", always_2d=True).mean(axis=1), file.samplerate)
