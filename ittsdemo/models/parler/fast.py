"""Speaking through our own decoder, loop and codec."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import torch

from ittsdemo.models.parler import STREAM, loop
from ittsdemo.models.parler.batch import Row
from ittsdemo.models.parler.codec import Codec
from ittsdemo.models.parler.decoder import Decoder
from ittsdemo.models.parler.hardware import Hardware
from ittsdemo.models.parler.linear import Int8
from ittsdemo.models.protocol import ClipSpec, Waveform
from ittsdemo.runtime.progress import NEVER, StopToken

_MINI_WIDTH = 1024
_COLUMNS_OF_A_LONG_CLIP = 1400  # The longest transcript takes about 15 s.
_LARGEST_GPU_BATCH = 256


def implements(network: Any) -> bool:
    return Decoder.implements(network) and Codec.implements(network) and loop.implements(network.generation_config)


@dataclass(frozen=True)
class Fast:
    decoder: Decoder
    codec: Codec
    config: Any
    hardware: Hardware
    loop_options: loop.LoopOptions

    @classmethod
    def taken_from(cls, network: Any) -> "Fast":
        hardware = Hardware.for_width(network.decoder.config.hidden_size)
        codec, decoder = Codec(network.audio_encoder.model, hardware), Decoder.taken_from(network, hardware)
        loop_options = loop.LoopOptions.on_gpu() if hardware.on_gpu else loop.LoopOptions()
        return cls(decoder, codec, network.generation_config, hardware, loop_options)

    @property
    def precision(self) -> str:
        return self.hardware.precision

    @property
    def batch_size(self) -> int:
        """Larger batches are faster, but their attention caches take gigabytes."""
        words = self.decoder.words
        if not self.hardware.on_gpu:
            return 24 if words.shape[1] <= _MINI_WIDTH else 6
        row_bytes = _COLUMNS_OF_A_LONG_CLIP * 2 * len(self.decoder.layers) * words.shape[1] * words.element_size()
        return max(1, min(_LARGEST_GPU_BATCH, torch.cuda.get_device_properties(0).total_memory // 2 // row_bytes))

    def for_listening(self) -> "Fast":
        return self.quantised if self.hardware.int8_allowed else self

    @cached_property
    def quantised(self) -> "Fast":
        return replace(self, decoder=self.decoder.converted(Int8), hardware=Hardware("cpu", "int8"))

    def max_length(self, spec: ClipSpec) -> int:
        return self.config.max_length

    def waveforms(
        self, specs: Sequence[ClipSpec], transcripts: Sequence[list[int]], stop: StopToken = NEVER
    ) -> list[Waveform]:
        try:
            return self._together(specs, transcripts, stop)
        except torch.OutOfMemoryError:  # Many clips ran long, or another program shares the GPU.
            if len(specs) == 1:
                raise
        # The failed batch's memory is freed only once the `except` block has ended.
        half = len(specs) // 2
        return self.waveforms(specs[:half], transcripts[:half], stop) + self.waveforms(
            specs[half:], transcripts[half:], stop
        )

    @torch.inference_mode()
    def _together(
        self, specs: Sequence[ClipSpec], transcripts: Sequence[list[int]], stop: StopToken = NEVER
    ) -> list[Waveform]:
        streams = {spec.conditioning.utterance.description: spec.conditioning.streams[STREAM] for spec in specs}
        descriptions = [torch.tensor(stream.states[stream.mask]) for stream in streams.values()]
        unsteered = np.zeros(descriptions[0].shape[1])
        rows = [
            Row(
                list(streams).index(spec.conditioning.utterance.description),
                torch.tensor(spec.offsets.get(STREAM, unsteered), dtype=torch.float32),
                transcript,
                spec.seed,
                self.max_length(spec),
            )
            for spec, transcript in zip(specs, transcripts, strict=True)
        ]
        ending = loop.generate(self.decoder, self.config, descriptions, rows, self.loop_options, stop)
        clips, cut_off = {}, {}
        for number, codes in ending:
            codebooks, frames = codes.shape
            clips[number], cut_off[number] = self.codec(codes, stop), frames + codebooks == rows[number].max_length
        return [Waveform(clips[number].cpu().numpy(), cut_off[number]) for number in range(len(rows))]
