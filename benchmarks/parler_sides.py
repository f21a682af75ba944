"""The same clips through stock `generate()` and our adapter. Random weights never end, so lengths are forced."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import NamedTuple

import numpy as np
import torch
from transformers import LogitsProcessorList

from benchmarks.random_parler import CODEBOOKS, EOS
from ittsdemo.cli.terminal import note
from ittsdemo.models.parler import MINI, STREAM
from ittsdemo.models.parler.adapter import Parler
from ittsdemo.models.parler.checkpoint import Checkpoint
from ittsdemo.models.parler.fast import Fast
from ittsdemo.models.parler.first_load import Loaded
from ittsdemo.models.parler.hardware import Hardware
from ittsdemo.models.protocol import ClipSpec, Utterance
from ittsdemo.prompts.benchmark import benchmark
from ittsdemo.runtime.progress import in_chunks

FRAME_RATE, SAMPLES_A_FRAME, WORDS_A_SECOND = 86, 512, 2.8
SENTENCE = "Then we all walked back along the old road and talked about the weather until the bus came"


class Job(NamedTuple):
    line: Utterance
    frames: int


def jobs_of(seconds: Sequence[float]) -> list[Job]:
    prompts = benchmark("dev").prompts
    descriptions = [prompt.description for prompt in prompts[:: max(1, len(prompts) // len(seconds))]]
    texts = [" ".join(SENTENCE.split()[: round(WORDS_A_SECOND * length)]) + "." for length in seconds]
    return [
        Job(Utterance(description, text), round(length * FRAME_RATE))
        for description, text, length in zip(cycle(descriptions), texts, seconds)
    ]


@torch.no_grad()
def stock(checkpoint: Checkpoint, jobs: Sequence[Job], batch_size: int, padded_like: Sequence[Job] = ()) -> list[int]:
    """Gives each clip's length. With `padded_like`, all batches have one shape, which a compiled network needs."""
    network, tokenizer, lengths = checkpoint.network, checkpoint.description_tokenizer, []

    def tokenised(texts: list[str], everything: list[str], side: str) -> dict[str, torch.Tensor]:
        longest = max(map(len, tokenizer(everything or texts).input_ids))
        padded = tokenizer(texts, padding="max_length", max_length=longest, padding_side=side, return_tensors="pt")
        return padded.to(network.device)

    descriptions, texts = [job.line.description for job in padded_like], [job.line.text for job in padded_like]
    for batch in in_chunks(jobs, batch_size):
        ends = torch.tensor(
            [job.frames + 1 + book for job in batch for book in range(CODEBOOKS)], device=network.device
        )

        def end_on_time(tokens: torch.Tensor, scores: torch.Tensor, ends: torch.Tensor = ends) -> torch.Tensor:
            scores[:, EOS].masked_fill_(tokens.shape[1] >= ends, 1e4)
            return scores

        said = tokenised([job.line.text for job in batch], texts, "left")
        made = network.generate(
            **tokenised([job.line.description for job in batch], descriptions, "right"),
            prompt_input_ids=said["input_ids"],
            prompt_attention_mask=said["attention_mask"],
            logits_processor=LogitsProcessorList([end_on_time]),
            max_length=max(job.frames for job in padded_like or batch) + 2 * CODEBOOKS,  # A static cache is this long.
            return_dict_in_generate=True,
        )
        waveforms = made.sequences.float().cpu()
        lengths += [len(each[:length]) for each, length in zip(waveforms, made["audios_length"], strict=True)]
    return lengths


@dataclass(frozen=True)
class Forced(Fast):
    def max_length(self, spec: ClipSpec) -> int:
        return spec.seed % 1000 + CODEBOOKS


def adapter(checkpoint: Checkpoint) -> Parler:
    hardware = Hardware.for_width(checkpoint.network.decoder.config.hidden_size)
    return Parler(MINI, Loaded(checkpoint, Forced.taken_from(checkpoint.network, hardware)))


def specs_of(model: Parler, jobs: Sequence[Job]) -> list[ClipSpec]:
    """Every second clip is steered. A seed's last digits carry its clip's length to `Forced`."""
    encoded = model.encode([job.line for job in jobs])
    offset = {STREAM: np.full_like(encoded[0].pooled[STREAM], 0.01)}
    return [ClipSpec(encoded[at], 1000 * at + job.frames, offset if at % 2 else {}) for at, job in enumerate(jobs)]


def ours(model: Parler, jobs: Sequence[Job]) -> list[int]:
    batches = in_chunks(specs_of(model, jobs), model.batch_size)
    return [len(clip.samples) for batch in batches for clip in model.speak(batch)]


def timed(
    name: str,
    speak: Callable[[Sequence[Job]], list[int]],
    jobs: Sequence[Job],
    runs: int = 1,
    warm_ups: Sequence[Sequence[Job]] = (),
) -> float:
    """The median. A short clip warms the side up, unless it needs other `warm_ups`."""
    for work in warm_ups or [jobs_of([0.2])]:
        speak(work)
    seconds = []
    for _ in range(runs):
        began = time.perf_counter()
        lengths = speak(jobs)
        seconds.append(time.perf_counter() - began)
        if lengths != [job.frames * SAMPLES_A_FRAME for job in jobs]:
            raise RuntimeError(f"{name} made clips of other lengths, so the work is not the same.")
    note(f"{name}: {', '.join(f'{each:.2f}' for each in seconds)} s")
    return float(np.median(seconds))
