"""Token sampling with one random stream a clip, so that a clip does not depend on its batch."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import LogitsProcessorList, TemperatureLogitsWarper, TopKLogitsWarper, TopPLogitsWarper


class SeededSampler:
    """Scores whose maximum is a draw from the checkpoint's own sampling distribution.

    Dividing probabilities by exponential noise is how `torch.multinomial` draws. So where noise is drawn
    a step at a time, a clip gets the tokens that `generate()` gives it alone after `torch.manual_seed(seed)`.
    """

    def __init__(self, config: Any, seeds: Sequence[int], device: torch.device) -> None:
        self.streams = [torch.Generator(device).manual_seed(seed) for seed in seeds]
        self._warp = LogitsProcessorList()
        if config.temperature not in (None, 1.0):
            self._warp.append(TemperatureLogitsWarper(float(config.temperature)))
        if config.top_k:
            self._warp.append(TopKLogitsWarper(config.top_k))
        if config.top_p not in (None, 1.0):
            self._warp.append(TopPLogitsWarper(config.top_p))

    def draw(self, noise: Tensor) -> Tensor:
        """Fills [clips, …], each clip from its own stream."""
        for clip, stream in zip(noise, self.streams, strict=True):
            clip.exponential_(generator=stream)
        return noise

    def scores(self, logits: Tensor, noise: Tensor) -> Tensor:
        return self._warp(None, logits.flatten(0, -2)).softmax(dim=-1).view_as(logits) / noise.view_as(logits)

    def __call__(self, tokens: Tensor, logits: Tensor) -> Tensor:
        """As a logits processor of `generate()`, on [clips · codebooks, vocabulary]."""
        return self.scores(logits, self.draw(logits.new_empty(logits.shape).view(len(self.streams), -1)))
