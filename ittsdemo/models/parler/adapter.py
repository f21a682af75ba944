"""Parler-TTS behind the model protocol."""

import copy
import threading
from collections.abc import Sequence
from typing import Self

from ittsdemo.models.parler import fast
from ittsdemo.models.parler.encoder import DescriptionEncoder
from ittsdemo.models.parler.first_load import Loaded
from ittsdemo.models.parler.stock import Stock
from ittsdemo.models.protocol import ClipSpec, ModelCard, SeededModel
from ittsdemo.runtime.audio import Audio
from ittsdemo.runtime.device import best_device, on_zero_gpu
from ittsdemo.runtime.progress import NEVER, StopToken


class Parler(SeededModel):
    def __init__(self, card: ModelCard, loaded: Loaded) -> None:
        self.card, self.device = card, best_device()
        (network, descriptions, self._transcripts, self.revision), engine, self.notes = loaded
        self._use(engine)
        # On ZeroGPU this saves a lease for each description. Stock `generate()` needs its network on one device.
        self.encodes_on_cpu = on_zero_gpu() and isinstance(self.engine, fast.Fast)
        # The encoder always runs in float32, because calibrations were fitted to those states.
        t5 = network.text_encoder.to("cpu" if self.encodes_on_cpu else self.device)
        projection = getattr(network, "enc_to_dec_proj", None)
        self.encode = DescriptionEncoder(
            card, descriptions, t5, projection and projection.to(t5.device), self.revision
        ).encode
        self._lock = threading.Lock()  # A fast tokenizer cannot be used by two threads at once.

    def _use(self, engine: fast.Fast | Stock) -> None:
        self.engine, self.precision, self.batch_size = engine, engine.precision, engine.batch_size
        self.stops_early = engine.stops_early

    def for_listening(self) -> Self:
        quicker = copy.copy(self)
        quicker._use(self.engine.for_listening())
        return quicker

    def speak(self, specs: Sequence[ClipSpec], stop: StopToken = NEVER) -> list[Audio]:
        with self._lock:
            transcripts = self._transcripts([spec.conditioning.utterance.text for spec in specs]).input_ids
        return self.engine.waveforms(specs, transcripts, stop)
