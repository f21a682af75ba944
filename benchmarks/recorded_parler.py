"""Parler with random weights, whose noise is swapped for real speech before the judge hears it.

All of the model's work is still done. The judge would turn noise away at once, and no clip would ever stop early.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor

from benchmarks.parler_sides import FRAME_RATE, SENTENCE, Job
from benchmarks.random_parler import CODEBOOKS
from benchmarks.rounds import JOBS
from benchmarks.short_clips import recordings_in
from ittsdemo.models.parler import checkpoint_card
from ittsdemo.models.parler.adapter import Parler
from ittsdemo.models.parler.fast import Fast
from ittsdemo.models.protocol import ClipSpec, ModelCard, Utterance
from ittsdemo.runtime.audio import read_audio
from ittsdemo.runtime.progress import Progress, StopToken
from ittsdemo.runtime.seeds import pick, uniform
from ittsdemo.scoring.judge import judge_each, load_judge

RATE, TEXT = 44_100, f"{SENTENCE}."
# The mean is that of published clips of instruction TTS. One transcript takes more or less time with its voice's pace.
SECONDS = (5.2, 7.2)
DESCRIPTIONS = [
    f"A speaker with job {job} delivers the words at a moderate pace, in a quiet room." for job in range(JOBS)
]


def job_of(description: str, seed: int) -> Job:
    return Job(Utterance(description, TEXT), round(FRAME_RATE * np.interp(uniform(seed, "length"), (0, 1), SECONDS)))


def save_recordings(folder: Path, file: Path) -> None:
    """Those that hold a voice, by the judge's label."""
    clips = [read_audio(path, SECONDS[1]) for path in recordings_in(folder)]
    voices = np.array([np.resize(clip.at(RATE), int(SECONDS[1] * RATE) + RATE // 10) for clip in clips])
    labels = np.array([judgement.label for judgement in judge_each(load_judge(), clips)])
    np.savez(file, female=voices[labels == "female"], male=voices[labels == "male"])


class Recordings:
    def __init__(self, file: Path) -> None:
        self._voices = dict(np.load(file))

    def heard(self, description: str, seed: int, samples: int) -> np.ndarray:
        """The jobs' shares of female voices are spread evenly from 0 to 1. A control gets what it asks for."""
        job = re.search(r"job (\d+)", description)
        share = int(job[1]) / (JOBS - 1) if job else bool(re.search("female|woman", description))
        return pick(self._voices["female" if uniform(seed, "sex") < share else "male"], seed)[:samples]


@dataclass(frozen=True)
class Recorded(Fast):
    recordings: ClassVar[Recordings]

    def max_length(self, spec: ClipSpec) -> int:
        return job_of("", spec.seed).frames + CODEBOOKS

    def sounds(
        self, specs: Sequence[ClipSpec], codes: dict[int, Tensor], stop: StopToken, begun: dict[int, Tensor]
    ) -> dict[int, Tensor]:
        def swapped(spec: ClipSpec, noise: Tensor) -> Tensor:
            heard = self.recordings.heard(spec.conditioning.utterance.description, spec.seed, len(noise))
            return noise.copy_(torch.from_numpy(heard), non_blocking=True)

        made = super().sounds(specs, codes, stop, begun)
        return {number: swapped(specs[number], noise) for number, noise in made.items()}


def recorded_card(checkpoint: Path, recordings: Path) -> ModelCard:
    plain = checkpoint_card(str(checkpoint))

    def load(card: ModelCard, progress: Progress) -> Parler:
        model, Recorded.recordings = plain.loader(card, progress), Recordings(recordings)
        assert isinstance(model, Parler)
        model.engine = Recorded(**{field.name: getattr(model.engine, field.name) for field in fields(Fast)})
        return model

    return replace(plain, name="recorded", loader=load)
