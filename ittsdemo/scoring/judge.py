"""Judges say how a voice sounds on a binary scale. They say nothing of anyone's identity."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any, NamedTuple, Protocol

import numpy as np

from ittsdemo.runtime.audio import Audio
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.loading import load_once
from ittsdemo.runtime.plug_in import is_plug_in_name
from ittsdemo.runtime.progress import Progress, silent
from ittsdemo.scoring.version import versioned

DEFAULT_JUDGE = "whisper-probe"
JUDGES = {
    "whisper-probe": "This project's own judge; commercial use is allowed.",
    "audeering": "The paper's judge, by audEERING. Its licence, CC BY-NC-SA 4.0, forbids commercial use.",
}
JudgeChoice = str | Callable[[np.ndarray, int], Any]  # A name, a plug-in's `module:name`, or the plug-in itself.
UNCERTAIN = (0.25, 0.75)  # Scores between these count as uncertain.
LONGEST_SECONDS = 60
SILENT = "It is silent."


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
    p_female: Callable[[np.ndarray], float]  # Of 16 kHz speech.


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
    changes_unseen = False

    @property
    def revision(self) -> str:
        return versioned(self.classifier.revision)

    def __call__(self, audio: Audio) -> Judgement:
        from ittsdemo.scoring.speech_check import NoVoice, checked_speech
        from ittsdemo.scoring.voicing import RATE

        try:
            speech = checked_speech(audio.at(RATE)[: LONGEST_SECONDS * RATE])
        except NoVoice as failure:
            return Judgement(None, str(failure))
        return Judgement(round(self.classifier.p_female(speech), 4))


def check_judge(choice: JudgeChoice) -> None:
    if isinstance(choice, str) and choice not in JUDGES and not is_plug_in_name(choice):
        raise InputError(f"Unknown judge {choice!r}. Choose {', '.join(JUDGES)}, or a plug-in's module:name.")


def load_judge(choice: JudgeChoice = DEFAULT_JUDGE, progress: Progress = silent) -> Judge:
    from ittsdemo.scoring.plug_in import PlugInJudge

    def load(name: str) -> Judge:
        if name not in JUDGES:
            return PlugInJudge(name)
        return BuiltInJudge(name, import_module(f"ittsdemo.scoring.{name.replace('-', '_')}").load(progress))

    check_judge(choice)
    if isinstance(choice, str):
        return load_once(("judge", choice), f"the judge {choice}", lambda: load(choice), progress)
    return PlugInJudge(choice)
