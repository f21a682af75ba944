"""A model on a ZeroGPU Space, which lends the GPU to one forked call at a time and charges it to the visitor."""

import math
from collections.abc import Sequence
from typing import Any, Self

import gradio as gr
import spaces

from ittsdemo.models.protocol import ClipSpec, Conditioning, Model, Utterance
from ittsdemo.runtime.audio import Audio
from ittsdemo.runtime.errors import UserError
from ittsdemo.runtime.progress import NEVER, StopToken, in_chunks

# A visitor is refused a lease that is longer than the quota they have left, so each asks for no more than it needs.
_SECONDS_TO_START = 10  # For the fork, CUDA's start and moving the weights.
_SECONDS_TO_ENCODE = 0.05
_LONGEST_LEASE = 40
_FEWEST_CHARACTERS = 60  # A clip of a short transcript may still run on.
_SHARE_OF_A_CLIP = 0.01  # Each clip adds this share of its batch's time.
_MOST_CLIPS = 256
_REMEMBERED_UTTERANCES = 256


class LeasedModel:
    """A lease costs seconds before any work is done, so each is given as much work as fits."""

    concurrency = 1
    stops_early = False  # The judge cannot be sent into a lease.

    def __init__(self, model: Model) -> None:
        self._model, self.identify = model, model.identify
        self.card, self.revision, self.device = model.card, model.revision, model.device
        self.precision, self.encodes_on_cpu = model.precision, model.encodes_on_cpu
        self.notes = model.notes
        self.batch_size = self.clips_at_once("")
        self._encoded: dict[Utterance, Conditioning] = {}

        # Both methods go through one function, since `spaces` keeps a warm worker for each function.
        @spaces.GPU(duration=lambda method, items, seconds: math.ceil(seconds))
        def in_fork(method: str, items: Sequence[Any], seconds: float) -> list[Any] | UserError:
            work: Any = model.encode if method == "encode" else self._speak_in_batches
            try:
                # The stop token stays behind. With it, the model would pause for a thread that the fork lacks.
                return work(items)
            except UserError as error:
                return error  # If the error were raised, `spaces` would hand back only the name of its class.

        self._in_fork = in_fork

    def for_listening(self) -> Self:
        return self

    def clips_at_once(self, text: str) -> int:
        """As many as fit in one lease."""
        fitting = (clips for clips in range(1, _MOST_CLIPS + 1) if self._seconds(clips, text) <= _LONGEST_LEASE)
        return max(fitting, default=1)

    def encode(self, utterances: Sequence[Utterance], stop: StopToken = NEVER) -> list[Conditioning]:
        """States are remembered, since a pair, its ladder and a search all encode the same words."""
        known = self._encoded
        encoded = {utterance: known[utterance] for utterance in utterances if utterance in known}
        new = [utterance for utterance in dict.fromkeys(utterances) if utterance not in encoded]
        for chunk in in_chunks(new, int((_LONGEST_LEASE - _SECONDS_TO_START) / _SECONDS_TO_ENCODE)):
            seconds = _SECONDS_TO_START + _SECONDS_TO_ENCODE * len(chunk)
            made = (
                self._model.encode(chunk, stop) if self.encodes_on_cpu else self._lease("encode", chunk, seconds, stop)
            )
            encoded.update(zip(chunk, made, strict=True))
        self._encoded = dict(list((self._encoded | encoded).items())[-_REMEMBERED_UTTERANCES:])
        return [encoded[utterance] for utterance in utterances]

    def speak(self, specs: Sequence[ClipSpec], stop: StopToken = NEVER) -> list[Audio]:
        longest = max((spec.conditioning.utterance.text for spec in specs), key=len)
        chunks = in_chunks(specs, self.clips_at_once(longest))
        return [
            clip for chunk in chunks for clip in self._lease("speak", chunk, self._seconds(len(chunk), longest), stop)
        ]

    def _speak_in_batches(self, specs: Sequence[ClipSpec]) -> list[Audio]:
        return [clip for batch in in_chunks(specs, self._model.batch_size) for clip in self._model.speak(batch)]

    def _seconds(self, clips: int, text: str) -> float:
        a_batch = self.card.gpu_seconds_a_character * max(len(text), _FEWEST_CHARACTERS)
        return _SECONDS_TO_START + a_batch * (math.ceil(clips / self._model.batch_size) + _SHARE_OF_A_CLIP * clips)

    def _lease(self, method: str, items: Sequence[Any], seconds: float, stop: StopToken) -> list[Any]:
        stop.pause_and_check()  # Nothing can stop or pause a lease once it has begun.
        try:
            result = self._in_fork(method, items, seconds)
        except gr.Error as error:  # This is how `spaces` reports a spent quota, a full queue or an aborted call.
            raise UserError(f"{error.title}: {str(error.message).strip()}") from error
        if isinstance(result, UserError):
            raise result
        return result
