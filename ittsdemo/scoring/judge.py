"""Judges say how a voice sounds on a binary scale. They say nothing of anyone's identity."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from itertools import groupby
from typing import Any, NamedTuple, Protocol

import numpy as np

from ittsdemo.runtime.audio import Audio
from ittsdemo.runtime.device import scoring_device
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.loading import load_once
from ittsdemo.runtime.plug_in import is_plug_in_name
from ittsdemo.runtime.progress import Progress, silent
from ittsdemo.scoring.signals import Signals
from ittsdemo.scoring.speech_check import find_speech, trimmed, unusable
from ittsdemo.scoring.version import versioned
from ittsdemo.scoring.voicing import RATE

DEFAULT_JUDGE = "whisper-probe"
JUDGES = {
    "whisper-probe": "This project's own judge; commercial use is allowed.",
    "audeering": "The paper's judge, by audEERING. Its licence, CC BY-NC-SA 4.0, forbids commercial use.",
}
JudgeChoice = str | Callable[[np.ndarray, int], Any]  # A name, a plug-in's `module:name`, or the plug-in itself.
UNCERTAIN = (0.25, 0.75)  # Scores between these count as uncertain.
LONGEST_SECONDS = 60
_SECONDS_A_BATCH = 600  # This bounds the memory that a batch takes.


class Judgement(NamedTuple):
    p_female: float | None  # None when the clip holds no voice.
    reason: str = ""  # Why the judge failed the clip.

    @property
    def label(self) -> str:
        if self.p_female is None:
            return "failed"
        return "female" if self.p_female >= 0.5 else "male"

    def as_json(self) -> dict[str, float | str | None]:
        return {"p_female": self.p_female, "label": self.label}


class Classifier(NamedTuple):
    revision: str
    p_female: Callable[[Signals], Sequence[float]]  # Of 16 kHz speech.


class Judge(Protocol):
    changes_unseen: bool  # It has no revision to go by, so its scores are never reused by another run.

    @property
    def name(self) -> str: ...

    @property
    def revision(self) -> str: ...

    def __call__(self, audio: Audio) -> Judgement: ...


@dataclass
class BuiltInJudge:
    name: str
    classifier: Classifier
    # A torch device, on which clips are judged in batches. With None, NumPy takes each alone.
    device: str | None = None
    least_voiced_seconds: float = 0  # A clip with less fails.
    changes_unseen = False

    @property
    def revision(self) -> str:
        return versioned(self.classifier.revision) + (
            f"+voiced@{least}" if (least := self.least_voiced_seconds) else ""
        )

    def __call__(self, audio: Audio) -> Judgement:
        return self.each([audio])[0]

    def each(self, clips: Sequence[Audio]) -> list[Judgement]:
        clips = [Audio(clip.samples[: LONGEST_SECONDS * clip.rate], clip.rate) for clip in clips]
        judged = {
            at: Judgement(None, why) for at, clip in enumerate(clips) if (why := unusable(clip.samples, clip.rate))
        }
        for batch in self._batches({at: clip for at, clip in enumerate(clips) if at not in judged}):
            judged.update(zip(batch, self._together([clips[at] for at in batch]), strict=True))
        return [judged[at] for at in range(len(clips))]

    def _batches(self, clips: dict[int, Audio]) -> Iterator[list[int]]:
        """A batch has one rate, and like lengths, since each clip is padded to its longest."""
        longest_first = sorted(clips, key=lambda at: (clips[at].rate, -clips[at].seconds))
        for _, alike in groupby(longest_first, lambda at: clips[at].rate):
            left = list(alike)
            while left:
                count = math.ceil(_SECONDS_A_BATCH / clips[left[0]].seconds) if self.device else 1
                yield left[:count]
                del left[:count]

    def _together(self, clips: Sequence[Audio]) -> list[Judgement]:
        signals = Signals.of([clip.samples for clip in clips], self.device).resampled(clips[0].rate, RATE)
        found = find_speech(signals, self.least_voiced_seconds)
        voices = {row: speech for row, speech in enumerate(found) if not speech.reason}
        scores = dict(zip(voices, self.classifier.p_female(trimmed(signals, voices)), strict=True)) if voices else {}
        return [
            Judgement(None, speech.reason) if speech.reason else Judgement(round(scores[row], 4))
            for row, speech in enumerate(found)
        ]


def judge_each(judge: Judge, clips: Sequence[Audio]) -> list[Judgement]:
    return judge.each(clips) if isinstance(judge, BuiltInJudge) else [judge(clip) for clip in clips]


def check_judge(choice: JudgeChoice) -> None:
    if isinstance(choice, str) and choice not in JUDGES and not is_plug_in_name(choice):
        raise InputError(f"Unknown judge {choice!r}. Choose {', '.join(JUDGES)}, or a plug-in's module:name.")


def load_judge(choice: JudgeChoice = DEFAULT_JUDGE, progress: Progress = silent) -> Judge:
    from ittsdemo.scoring.plug_in import PlugInJudge

    def load(name: str) -> Judge:
        if name not in JUDGES:
            return PlugInJudge(name)
        module, device = import_module(f"ittsdemo.scoring.{name.replace('-', '_')}"), scoring_device()
        torch_device = None if device == "cpu" else device
        return BuiltInJudge(name, module.load(progress, torch_device), torch_device)

    check_judge(choice)
    if isinstance(choice, str):
        return load_once(("judge", choice), f"the judge {choice}", lambda: load(choice), progress)
    return PlugInJudge(choice)
