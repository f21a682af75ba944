"""`whisper-probe`: small networks that read a voice from Whisper tiny's encoder states and the pitch."""

import numpy as np
from safetensors.numpy import load as load_arrays

from ittsdemo.runtime.paths import PRECOMPUTED
from ittsdemo.runtime.progress import Progress
from ittsdemo.runtime.seeds import digest
from ittsdemo.scoring.judge import Classifier
from ittsdemo.scoring.signals import Array, Signals, as_numpy, library_of, placed, softmax
from ittsdemo.scoring.whisper_encoder import REPO, REVISION, WhisperEncoder
from ittsdemo.scoring.whisper_frames import whisper_frames

WEIGHTS = PRECOMPUTED / "whisper-probe" / "weights.safetensors"

Weights = dict[str, Array]  # Each is [probes, depths, inputs, outputs], and a bias has one input.


def probe_logits(weights: Weights, features: Array, heard: Array | None = None) -> Array:
    """[depths, clips, frames, features] become [probes, depths, clips]. Above 0 is female."""
    depths, clips, frames, _ = features.shape
    hidden = features.reshape(depths, clips * frames, -1)
    for layer in ("first", "second"):
        hidden = (hidden @ weights[f"{layer}.weight"] + weights[f"{layer}.bias"]).clip(min=0)
    # Each frame gives a logit, and a say in the clip's logit.
    both = (hidden @ weights["last.weight"] + weights["last.bias"]).reshape(-1, depths, clips, frames, 2)
    say = both[..., 1] if heard is None else library_of(both).where(heard, both[..., 1], -1e9)
    return (both[..., 0] * softmax(say)).sum(axis=-1)


def p_female(weights: Weights, features: Array, heard: Array | None = None) -> np.ndarray:
    """Where the probes disagree, their mean lands near 0, and the score is uncertain."""
    return 0.5 + 0.5 * np.tanh(as_numpy(probe_logits(weights, features, heard).mean(axis=(0, 1))) / 2)


def load(progress: Progress, device: str | None = None) -> Classifier:
    encoder, stored = WhisperEncoder(progress, device), WEIGHTS.read_bytes()
    weights = {name: placed(weight, device) for name, weight in load_arrays(stored).items()}

    def scores(speech: Signals) -> list[float]:
        return p_female(weights, *whisper_frames(encoder, speech)).tolist()

    return Classifier(f"{REPO}@{REVISION[:8]}+probe@{digest(stored)[:8]}", scores)
