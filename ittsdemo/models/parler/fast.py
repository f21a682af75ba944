"""Speaking through our own decoder, loop and codec."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
import torch

from ittsdemo.models.parler import STREAM, loop
from ittsdemo.models.parler.batch import Row
from ittsdemo.models.parler.codec import Codec
from ittsdemo.models.parler.decoder import Decoder
from ittsdemo.models.parler.hardware import Hardware
from ittsdemo.models.parler.linear import Int8
from ittsdemo.models.protocol import ClipSpec, CutOffAudio, ShortAudio
from ittsdemo.runtime.audio import Audio
from ittsdemo.runtime.progress import NEVER, StopToken

_MINI_WIDTH = 1024
_COLUMNS_OF_A_LONG_CLIP = 1400  # The longest transcript takes about 15 s.
_MOST_ROWS = {"cpu": 32, "cuda": 256}  # More would gain little, and a run that is stopped would lose more.


def implements(network: Any) -> bool:
    return Decoder.implements(network) and Codec.implements(network) and loop.implements(network.generation_config)


@dataclass(frozen=True)
class Fast:
    decoder: Decoder
    codec: Codec
    config: Any
    hardware: Hardware
    loop_options: loop.LoopOptions
    rate: int
    stops_early = True

    @classmethod
    def taken_from(cls, network: Any, hardware: Hardware) -> "Fast":
        codec, decoder = Codec(network.audio_encoder.model, hardware), Decoder.taken_from(network, hardware)
        loop_options = loop.LoopOptions.on_gpu() if hardware.on_gpu else loop.LoopOptions()
        return cls(
            decoder,
            codec,
            network.generation_config,
            hardware,
            loop_options,
            network.audio_encoder.config.sampling_rate,
        )

    @property
    def precision(self) -> str:
        return self.hardware.precision

    @property
    def batch_size(self) -> int:
        """Twice as many as can run at once, so that there are clips to refill the room with."""
        return 2 * self._room()

    def _room(self) -> int:
        """How many clips run at once. More are faster, but their attention caches take gigabytes."""
        words = self.decoder.words
        if self.hardware.on_gpu:
            memory = torch.cuda.get_device_properties(0).total_memory / 2
        else:
            memory = 6.7e9 if words.shape[1] <= _MINI_WIDTH else 2.6e9  # Both then fit in 16 GB with their weights.
        column_bytes = 2 * len(self.decoder.layers) * words.shape[1] * self.decoder.cache_dtype.itemsize
        return max(1, min(_MOST_ROWS[self.hardware.device], int(memory / column_bytes / _COLUMNS_OF_A_LONG_CLIP)))

    def for_listening(self) -> "Fast":
        return self.quantised if self.hardware.int8_allowed else self

    @cached_property
    def quantised(self) -> "Fast":
        return replace(self, decoder=self.decoder.converted(Int8), hardware=Hardware("cpu", "int8"))

    def max_length(self, spec: ClipSpec) -> int:
        return self.config.max_length

    def waveforms(
        self, specs: Sequence[ClipSpec], transcripts: Sequence[list[int]], stop: StopToken = NEVER
    ) -> list[Audio]:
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
    ) -> list[Audio]:
        streams = {spec.conditioning.utterance.description: spec.conditioning.streams[STREAM] for spec in specs}
        descriptions = {words: torch.tensor(stream.states[stream.mask]) for words, stream in streams.items()}
        rows = [
            self._row(spec, descriptions[spec.conditioning.utterance.description], transcript)
            for spec, transcript in zip(specs, transcripts, strict=True)
        ]
        short, so_far, kinds = dict[int, Audio](), dict[int, torch.Tensor](), dict[int, type[Audio]]()

        def which_stop(beginnings: dict[int, torch.Tensor]) -> Collection[int]:
            sounds = self.sounds(specs, beginnings, stop, so_far)
            so_far.update(sounds)
            for rule in filter(None, {specs[number].early_stop for number in sounds}):
                numbers = [number for number in sounds if specs[number].early_stop == rule]
                heard = [ShortAudio(sounds[number].cpu().numpy(), self.rate) for number in numbers]
                short.update(compress(zip(numbers, heard, strict=True), rule.is_enough(heard)))
            return short.keys()

        for ended in loop.generate(self.decoder, self.config, rows, self._room(), self.loop_options, stop, which_stop):
            so_far.update(self.sounds(specs, ended, stop, so_far))
            for number, codes in ended.items():
                kinds[number] = CutOffAudio if sum(codes.shape) == rows[number].max_length else Audio
        return [short.get(at) or kinds[at](so_far[at].cpu().numpy(), self.rate) for at in range(len(rows))]

    def sounds(
        self, specs: Sequence[ClipSpec], codes: dict[int, torch.Tensor], stop: StopToken, begun: dict[int, torch.Tensor]
    ) -> dict[int, torch.Tensor]:
        """By their places in `specs`."""
        return self.codec(codes, stop, begun)

    def _row(self, spec: ClipSpec, description: torch.Tensor, transcript: list[int]) -> Row:
        offset = torch.tensor(spec.offsets.get(STREAM, np.zeros(description.shape[1])), dtype=torch.float32)
        seconds = spec.early_stop.seconds if spec.early_stop else ()
        frames = [math.ceil(each * self.rate / self.codec.samples_a_frame) for each in seconds]
        return Row(description, offset, transcript, spec.seed, self.max_length(spec), frames)
