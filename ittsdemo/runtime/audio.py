"""A mono waveform, and its way to and from files."""

import io
import math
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

_OUT_OF_PHASE = -0.5  # A correlation with the loudest channel. Microphones that stand apart give weaker ones.
FORMATS = "WAV, FLAC, Ogg, MP3, m4a, AAC or WebM"
# FFmpeg also knows playlists, which would have it open other files and addresses.
_RECORDER_FORMATS = {"format_whitelist": "mov,aac,matroska,ogg,caf,amr", "protocol_whitelist": "none"}


class Unreadable(Exception):
    """What is wrong with an audio file, in words that follow its name, such as "is empty"."""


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
        mono = _mixed(np.moveaxis(samples, int(np.argmin(samples.shape)), 1)) if samples.ndim == 2 else samples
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


def _mixed(channels: np.ndarray) -> np.ndarray:
    """[time, channels] become their mean. A channel that is out of phase is turned over, or it would cancel."""
    if channels.shape[1] > 1 and len(channels) and np.isfinite(channels).all():
        centred = channels - channels.mean(axis=0, dtype=float)
        levels = np.linalg.norm(centred, axis=0)
        opposed = centred[:, levels.argmax()] @ centred < _OUT_OF_PHASE * levels * levels.max()
        channels = channels * np.where(opposed, -1, 1).astype(np.float32)
    return channels.mean(axis=1)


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
    name = source if isinstance(source, str | Path) else "The clip"
    try:
        return decoded(file_bytes(Path(source)) if isinstance(source, str | Path) else source.read(), max_seconds)
    except Unreadable as error:
        raise InputError(f"{name} {error}.") from error


def file_bytes(path: Path) -> bytes:
    try:
        if not path.is_file():
            raise Unreadable("is a folder" if path.is_dir() else "is missing: there is no such file")
        return path.read_bytes()
    except OSError as error:
        raise Unreadable(f"cannot be opened ({error.strerror})") from error


def decoded(data: bytes, max_seconds: float | None = None) -> Audio:
    """The format is told from the bytes, since recorders often give a file the wrong extension."""
    if not data:
        raise Unreadable("is empty")
    try:
        first, *rest = (_by_libsndfile(part, max_seconds) for part in whole_files(data))
    except soundfile.LibsndfileError:
        first, rest = _by_ffmpeg(data, max_seconds), []
    samples = np.concatenate([first.samples, *(part.at(first.rate) for part in rest)])
    return Audio(samples[: None if max_seconds is None else int(max_seconds * first.rate)], first.rate)


def _by_libsndfile(data: bytes, max_seconds: float | None) -> Audio:
    with soundfile.SoundFile(io.BytesIO(data)) as file:
        frames = -1 if max_seconds is None else int(max_seconds * file.samplerate)
        return Audio(_mixed(file.read(frames, dtype="float32", always_2d=True)), file.samplerate)


def _by_ffmpeg(data: bytes, max_seconds: float | None) -> Audio:
    import av

    # It keeps the rate and channels of the first frame, and only makes the samples floats.
    as_floats, blocks, seconds = av.AudioResampler("fltp"), list[av.AudioFrame](), 0.0
    try:
        with av.open(io.BytesIO(data), "r", container_options=_RECORDER_FORMATS) as container:
            for frame in container.decode(audio=0) if container.streams.audio else ():
                blocks += as_floats.resample(frame)
                if (seconds := seconds + frame.samples / frame.rate) > (max_seconds or math.inf):
                    break
        samples = [block.to_ndarray() for block in blocks]
    except (av.FFmpegError, ValueError) as error:
        raise Unreadable(f"is damaged, or is not {FORMATS} audio") from error
    if not samples:
        raise Unreadable("holds no sound")
    return Audio(_mixed(np.hstack(samples).T), blocks[0].rate)
