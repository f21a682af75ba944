"""What a check of a model found, and the folder that holds its clips."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ittsdemo.runtime.audio import Audio, check_audio_file
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.paths import check_replaceable, write_whole
from ittsdemo.scoring.judge import Judgement

PASS, FAIL, INCONCLUSIVE, NOT_APPLICABLE, SKIPPED = "pass", "fail", "inconclusive", "does not apply", "skipped"
DATA = "check.json"
_KIND = "ittsdemo check"
_PARTS = ("speech", "gender", "alpha")


class CheckedClip(NamedTuple):
    name: str  # Its number and what was asked for, such as "01-female".
    description: str
    text: str
    alpha: Mapping[str, float] | None
    judgement: Judgement
    wer: float | None  # Only for the speech part.
    audio: Audio | None  # None when the model gave none.


class Part(NamedTuple):
    verdict: str  # "pass", "fail", "inconclusive", "does not apply" or "skipped".
    finding: str  # The counts in a sentence, and what to do if it did not pass.
    clips: tuple[CheckedClip, ...] = ()


@dataclass(frozen=True)
class ModelCheck:
    """`precision` is that of audits. `speak` and the Listen tab use `listening_precision`."""

    model: str
    revision: str
    device: str
    precision: str
    listening_precision: str
    judge: str
    speech: Part
    gender: Part
    alpha: Part
    notes: list[str]  # What the model says of how it runs here.

    @property
    def parts(self) -> dict[str, Part]:
        return {name: getattr(self, name) for name in _PARTS}

    @property
    def verdict(self) -> str:
        """One of "pass", "fail" and "inconclusive": the worst of the parts."""
        verdicts = {part.verdict for part in self.parts.values()}
        return next((each for each in (FAIL, INCONCLUSIVE) if each in verdicts), PASS)

    def as_json(self) -> dict[str, Any]:
        parts = {
            name: part._asdict() | {"clips": [_as_json(name, clip) for clip in part.clips]}
            for name, part in self.parts.items()
        }
        return {"kind": _KIND, "format": 1, "verdict": self.verdict, **vars(self), **parts}

    def save(self, folder: str | Path) -> None:
        """check.json and a WAV for each clip. An earlier check's clips go, since they would pass for this one's."""
        check_folder(folder := Path(folder))
        write_whole(folder / DATA, json.dumps(self.as_json(), indent=1, ensure_ascii=False) + "\n")
        for earlier in list(_clip_files(folder)):
            earlier.unlink()
        for name, part in self.parts.items():
            for clip in part.clips:
                if clip.audio:
                    clip.audio.save(folder / _file(name, clip))


def check_folder(folder: Path) -> None:
    if any(path.is_file() for path in (folder, *folder.parents)):
        raise InputError(f"{folder} is a file, or lies under one. The clips need a folder.")
    check_replaceable(folder / DATA, lambda data: f'"{_KIND}"'.encode() in data[:200])
    for path in _clip_files(folder):
        check_audio_file(path)


def _clip_files(folder: Path) -> Iterator[Path]:
    return (path for name in _PARTS for path in folder.glob(f"{name}-[0-9][0-9]-*.wav"))


def _file(part: str, clip: CheckedClip) -> str:
    return f"{part}-{clip.name}.wav"


def _as_json(part: str, clip: CheckedClip) -> dict[str, Any]:
    asked = {"description": clip.description, "text": clip.text, "alpha": clip.alpha}
    heard = {**clip.judgement.as_json(), "reason": clip.judgement.reason, "wer": clip.wer}
    return {"file": _file(part, clip) if clip.audio else None, **asked, **heard}
