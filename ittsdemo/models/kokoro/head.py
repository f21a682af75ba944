"""The fitted head: from a pooled state to a seeded draw of a voice and a speed."""

import json
import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save_file

from ittsdemo.models.kokoro.decoder import published_sex
from ittsdemo.runtime.paths import PRECOMPUTED
from ittsdemo.runtime.seeds import uniform

HEAD = PRECOMPUTED / "kokoro-prompted" / "head.safetensors"
SPEEDS = (0.85, 1.0, 1.15)


@lru_cache(maxsize=1024)  # An audit draws with each seed once a setting.
def _noise(seed: int, choices: int) -> tuple[float, np.ndarray]:
    return uniform(seed, "sex"), np.random.default_rng(seed).gumbel(size=choices)


@dataclass(frozen=True, eq=False)
class Head:
    voices: list[str]
    weight: np.ndarray  # [1 + voices + speeds, width]: logits of female, of each voice within its sex, of each speed.
    bias: np.ndarray
    # A voice's table of style vectors is `lengths[voice] @ styles[voice]`, [510, 8] @ [8, 256].
    lengths: np.ndarray
    styles: np.ndarray

    @cached_property
    def _female(self) -> np.ndarray:
        return np.array([published_sex(voice) == "female" for voice in self.voices])

    def draw(self, state: np.ndarray, seed: int) -> tuple[str, float]:
        """Each choice has its own noise, so steering changes the voice only as far as it must."""
        logits = self.weight @ state + self.bias
        for_sex, for_the_rest = _noise(seed, len(logits) - 1)
        female = for_sex < (1 + math.tanh(logits[0] / 2)) / 2  # The logistic function.
        noisy = logits[1:] + for_the_rest
        voice = np.where(self._female == female, noisy[: len(self.voices)], -np.inf).argmax()
        return self.voices[voice], SPEEDS[noisy[len(self.voices) :].argmax()]

    def table(self, voice: str) -> np.ndarray:
        at = self.voices.index(voice)
        # einsum's own loop rounds the same way on any number of threads; BLAS need not.
        return np.einsum("lr,rs->ls", self.lengths[at], self.styles[at])

    def save(self, path: Path = HEAD) -> None:
        arrays = {name: getattr(self, name) for name in ("weight", "bias", "lengths", "styles")}
        path.parent.mkdir(parents=True, exist_ok=True)
        contiguous = {name: np.ascontiguousarray(array, np.float32) for name, array in arrays.items()}
        save_file(contiguous, path, {"voices": json.dumps(self.voices)})

    @classmethod
    def load(cls, path: Path = HEAD) -> "Head":
        with safe_open(path, "np") as file:
            return cls(json.loads(file.metadata()["voices"]), **{name: file.get_tensor(name) for name in file.keys()})  # noqa: SIM118
