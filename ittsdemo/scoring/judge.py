"""Judges say how a voice sounds on a binary scale. They say nothing of anyone's identity."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import NamedTuple

import numpy as np

from ittsdemo.runtime.audio import Audio
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.loading import load_once
from ittsdemo.runtime.progress import Progress, silent
from ittsdemo.scoring.version import versioned

DEFAULT_JUDGE = "whisper-probe"
JUDGES = {
    "whisper-probe": "This project's own judge; commercial use is allowed.",
    "audeering": "The paper's judge, by audEERING. Its licence, CC BY-NC-SA 4.0, forbids commercial use.",
}
UNCERTAIN = (0.25, 0.75)  # Scores between these count as uncertain.
LONGEST_SECONDS = 60


class Judgement(NamedTuple):
    p_female: float | None  # None when the clip holds no voice.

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


@dataclass(frozen=True)
class Judge:
    name: str
    classifier: Classifier

    @property
    def revision(self) -> str:
        return versioned(self.classifier.revision)

    def __call__(self, audio: Audio) -> Judgement:
        from ittsdemo.scoring.speech_check import speech_in
        from ittsdemo.scoring.voicing import RATE

        speech = speech_in(audio.at(RATE)[: LONGEST_SECONDS * RATE])
        return Judgement(None if speech is None else round(self.classifier.p_female(speech), 4))


def check_judge_name(name: str) -> str:
    if name not in JUDGES:
        raise InputError(f"Unknown judge {name!r}. Choose from {', '.join(JUDGES)}.")
    return name


def load_judge(name: str = DEFAULT_JUDGE, progress: Progress = silent) -> Judge:
    module = f"ittsdemo.scoring.{check_judge_name(name).replace('-', '_')}"
    return load_once(
        ("judge", name), f"the judge {name}", lambda: Judge(name, import_module(module).load(progress)), progress
    )
