"""A user's own TTS behind the model protocol: a function, or an object whose states can be steered."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np

from ittsdemo.models.protocol import ClipSpec, Conditioning, ModelCard, SeededModel, Stream, Utterance
from ittsdemo.runtime.audio import Audio
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.plug_in import PlugIn
from ittsdemo.runtime.progress import NEVER, StopToken

_TRIAL = Utterance("A calm voice.", "Hello.")
_RATES = range(1000, 384_001)


@runtime_checkable
class SteerableTts(Protocol):
    def encode(self, description: str, text: str) -> Mapping[str, Any]: ...

    def speak(self, states: Any, text: str, seed: int) -> Any: ...


AnyTts = Callable[[str, str, int], Any]


def plug_in_card(given: str | AnyTts | SteerableTts) -> ModelCard:
    """A steerable one encodes a few words here, since only its answer says which streams it has."""
    plug_in = PlugIn(given)
    steerable = isinstance(plug_in.target, SteerableTts)
    if not (steerable or callable(plug_in.target)):
        raise InputError(
            f"The plug-in {plug_in.name} is neither a function of (description, text, seed) nor an object with "
            "encode and speak."
        )
    widths = {name: each.states.shape[1] for name, each in _streams(plug_in, _TRIAL).items()} if steerable else {}
    return ModelCard(
        name=plug_in.name,
        about="A model that the operator added.",
        loader=lambda card, progress: PlugInModel(card, plug_in, widths),
        streams=tuple(widths),
        max_text_chars=4096,
        english_only=False,
        loads_itself=True,
        changes_unseen=not plug_in.is_versioned,
    )


class PlugInModel(SeededModel):
    precision = device = "unknown"

    def __init__(self, card: ModelCard, plug_in: PlugIn, widths: Mapping[str, int]) -> None:
        self.card, self.revision, self._plug_in, self._widths = card, plug_in.revision, plug_in, widths

    def encode(self, utterances: Sequence[Utterance], stop: StopToken = NEVER) -> list[Conditioning]:
        encoded = []
        for utterance in utterances:
            stop.check()
            streams = _streams(self._plug_in, utterance) if self._widths else {}
            if {name: each.states.shape[1] for name, each in streams.items()} != self._widths:
                raise self._plug_in.error(f"changed its streams or their widths for {utterance.description[:40]!r}")
            encoded.append(Conditioning(utterance, streams))
        return encoded

    def speak(self, specs: Sequence[ClipSpec], stop: StopToken = NEVER) -> list[Audio]:
        return [self._say(spec) for spec in specs]

    def _say(self, spec: ClipSpec) -> Audio:
        plug_in, (description, text) = self._plug_in, spec.conditioning.utterance
        seed = spec.seed % 2**31  # NumPy's global generator and most servers take no larger seed.
        if self._widths:
            # They are copied, since other clips share these states and a plug-in may change them in place.
            states = {name: spec.states(name).copy() for name in self._widths}
            return self._audio(plug_in.call(plug_in.target.speak, states, text, seed))
        return self._audio(plug_in.call(plug_in.target, description, text, seed))

    def _audio(self, returned: Any) -> Audio:
        try:
            samples, rate = returned
            audio = Audio.of(as_array(samples).squeeze(), int(rate))
            usable = audio.rate in _RATES
        except (TypeError, ValueError, InputError):
            usable = False
        if not usable:
            raise self._plug_in.error("did not return (samples, rate), with an array of samples and a rate in Hz")
        if not np.isfinite(audio.samples).all():
            return Audio.missing(f"The plug-in {self.card.name} returned NaN or infinite samples.")
        if not audio.samples.any():
            return Audio.missing(f"The plug-in {self.card.name} returned silence.")
        # Clips are stored as 16-bit audio, which would distort any sample past full scale.
        return Audio(audio.samples / max(1, np.abs(audio.samples).max()), audio.rate)


def as_array(value: Any) -> np.ndarray:
    """A torch tensor may be on a GPU, track gradients or be in bfloat16."""
    if hasattr(value, "detach"):
        value = value.detach().cpu()
        value = value.float() if value.is_floating_point() else value
    return np.asarray(value)


def _streams(plug_in: PlugIn, utterance: Utterance) -> dict[str, Stream]:
    returned = plug_in.call(plug_in.target.encode, *utterance)
    try:
        arrays = {name: as_array(states).astype(np.float32) for name, states in returned.items()}
    except (AttributeError, TypeError, ValueError):
        arrays = {}
    if not arrays or any(not isinstance(name, str) or each.ndim != 2 or not each.size for name, each in arrays.items()):
        raise plug_in.error("did not return {stream: array[tokens, width]} from encode")
    if not all(np.isfinite(each).all() for each in arrays.values()):
        raise plug_in.error(f"returned NaN or infinite states for {utterance.description[:40]!r}")
    return {name: Stream(each, np.ones(len(each), bool)) for name, each in arrays.items()}
