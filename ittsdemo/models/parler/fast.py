"""Speaking on a CPU through our own decoder, loop and codec."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import torch

from ittsdemo.errors import InputError
from ittsdemo.models.linear import Int8
from ittsdemo.models.parler import STREAM, loop
from ittsdemo.models.parler.codec import Codec
from ittsdemo.models.parler.decoder import Decoder
from ittsdemo.models.protocol import Take

_NARROWEST_WORTH_ROUNDING = 512
_MINI_WIDTH = 1024


def implements(network: Any) -> bool:
    return Decoder.implements(network) and Codec.implements(network) and loop.implements(network.generation_config)


@dataclass(frozen=True)
class Fast:
    decoder: Decoder
    codec: Codec
    config: Any
    precision: str
    may_round: bool

    @classmethod
    def taken_from(cls, network: Any) -> "Fast":
        forced = os.environ.get("ITTSDEMO_PARLER_PRECISION", "")
        if forced not in ("", "float32", "bfloat16"):
            raise InputError("ITTSDEMO_PARLER_PRECISION must be float32 or bfloat16.")
        may_round = not forced and network.decoder.config.hidden_size >= _NARROWEST_WORTH_ROUNDING
        precision = forced or ("bfloat16" if may_round and torch.cpu._is_avx512_bf16_supported() else "float32")
        dtype = getattr(torch, precision)
        codec = Codec(network.audio_encoder.model, dtype)
        return cls(Decoder.taken_from(network, dtype), codec, network.generation_config, precision, may_round)

    @property
    def batch_size(self) -> int:
        """Larger batches are a little faster, but their attention caches take gigabytes."""
        return 24 if self.decoder.words.shape[1] <= _MINI_WIDTH else 8

    def for_listening(self) -> "Fast":
        return self.rounded if self.may_round else self

    @cached_property
    def rounded(self) -> "Fast":
        return replace(self, decoder=self.decoder.converted(Int8), precision="int8", may_round=False)

    def max_length(self, take: Take) -> int:
        return self.config.max_length

    @torch.inference_mode()
    def waveforms(self, takes: Sequence[Take], transcripts: Sequence[list[int]]) -> list[np.ndarray]:
        streams = {take.conditioning.utterance.description: take.conditioning.streams[STREAM] for take in takes}
        descriptions = [torch.tensor(stream.states[stream.mask]) for stream in streams.values()]
        unsteered = np.zeros(descriptions[0].shape[1])
        rows = [
            loop.Row(
                list(streams).index(take.conditioning.utterance.description),
                torch.tensor(take.offsets.get(STREAM, unsteered), dtype=torch.float32),
                transcript,
                take.seed,
                self.max_length(take),
            )
            for take, transcript in zip(takes, transcripts, strict=True)
        ]
        codes = dict(loop.generate(self.decoder, self.config, descriptions, rows))
        return [self.codec(codes[row]).numpy() for row in range(len(rows))]
