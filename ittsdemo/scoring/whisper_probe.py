"""`whisper-probe`: small networks that read a voice from Whisper tiny's encoder states and the pitch."""

import numpy as np
import torch
from safetensors.torch import load as load_tensors

from ittsdemo.runtime.paths import PRECOMPUTED
from ittsdemo.runtime.progress import Progress
from ittsdemo.runtime.seeds import digest
from ittsdemo.scoring.judge import Classifier
from ittsdemo.scoring.whisper_frames import REPO, REVISION, WhisperFrames

WEIGHTS = PRECOMPUTED / "whisper-probe" / "weights.safetensors"

Weights = dict[str, torch.Tensor]  # Each is [probes, depths, inputs, outputs], and a bias has one input.


def probe_logits(weights: Weights, frames: torch.Tensor) -> torch.Tensor:
    """[depths, clips, frames, features] become [probes, depths, clips]. Above 0 is female."""
    hidden = frames.flatten(1, 2)
    for layer in ("first", "second"):
        hidden = (hidden @ weights[f"{layer}.weight"] + weights[f"{layer}.bias"]).relu()
    # Each frame gives a logit, and a say in the clip's logit.
    logit, say = (hidden @ weights["last.weight"] + weights["last.bias"]).unflatten(2, frames.shape[1:3]).unbind(-1)
    return (logit * say.softmax(-1)).sum(-1)


def clip_logit(weights: Weights, frames: np.ndarray) -> torch.Tensor:
    """Where the probes disagree, their mean lands near 0, and the score is uncertain."""
    return probe_logits(weights, torch.from_numpy(frames)[:, None]).mean()


def load(progress: Progress) -> Classifier:
    frames_of, stored = WhisperFrames(progress), WEIGHTS.read_bytes()
    weights = load_tensors(stored)
    return Classifier(
        f"{REPO}@{REVISION[:8]}+probe@{digest(stored)[:8]}",
        lambda speech: float(clip_logit(weights, frames_of(speech)).sigmoid()),
    )
