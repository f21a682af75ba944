"""Token sampling with one random stream a clip, so that a clip does not depend on its batch."""

from collections.abc import Sequence
from typing import Any

import torch
from transformers import LogitsProcessorList, TemperatureLogitsWarper, TopKLogitsWarper, TopPLogitsWarper


class SeededSampler:
    """Scores whose maximum is a draw from the checkpoint's own sampling distribution.

    Dividing probabilities by exponential noise is how `torch.multinomial` draws, so on a CPU a
    clip gets the tokens that `generate()` gives it alone after `torch.manual_seed(seed)`.
    """

    def __init__(self, config: Any, seeds: Sequence[int]) -> None:
        self.streams = [torch.Generator().manual_seed(seed) for seed in seeds]
        self._warp = LogitsProcessorList()
        if config.temperature not in (None, 1.0):
            self._warp.append(TemperatureLogitsWarper(float(config.temperature)))
        if config.top_k:
            self._warp.append(TopKLogitsWarper(config.top_k))
        if config.top_p not in (None, 1.0):
            self._warp.append(TopPLogitsWarper(config.top_p))

    def __call__(self, tokens: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        # scores: [clips · codebooks, vocabulary]
        shape = (len(scores) // len(self.streams), scores.shape[1])
        noise = torch.cat([torch.empty(shape).exponential_(generator=stream) for stream in self.streams])
        return self._warp(tokens, scores).softmax(dim=-1) / noise.to(scores.device)
