"""What the rest of the package asks of a text-to-speech model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Protocol, Self

import numpy as np

from ittsdemo.runtime.audio import Audio
from ittsdemo.runtime.progress import NEVER, Progress, StopToken
from ittsdemo.runtime.seeds import digest
from ittsdemo.steering.gate.speaker_names import NO_SPEAKERS, SpeakerNames


class Utterance(NamedTuple):
    description: str
    text: str


class Stream(NamedTuple):
    """Conditioning states. A global style vector is a stream of one token."""

    states: np.ndarray  # float32, [tokens, width]
    mask: np.ndarray  # bool, [tokens]

    @classmethod
    def unpadded(cls, states: np.ndarray) -> "Stream":
        return cls(states.astype(np.float32, copy=False), np.ones(len(states), bool))

    def pooled(self) -> np.ndarray:
        return self.states[self.mask].mean(axis=0)

    def shifted(self, offset: np.ndarray | None) -> np.ndarray:
        """The states with `offset` added to every unmasked token."""
        if offset is None:
            return self.states
        return self.states + self.mask[:, None] * offset.astype(self.states.dtype)


@dataclass(frozen=True, eq=False)
class Conditioning:
    """An encoded utterance, always unsteered. A model that exposes no states has no streams."""

    utterance: Utterance
    streams: Mapping[str, Stream] = field(default_factory=dict)

    @cached_property
    def pooled(self) -> dict[str, np.ndarray]:
        return {name: stream.pooled() for name, stream in self.streams.items()}


class EarlyStop(NamedTuple):
    """A clip ends at the first of these `seconds` at which `is_enough` says so of its beginning."""

    seconds: tuple[float, ...]
    is_enough: Callable[[Sequence[Audio]], Sequence[bool]]
    revision: str  # Of `is_enough`.


@dataclass(frozen=True, eq=False)
class ClipSpec:
    """All that decides one clip. The steering is part of it, and is never kept on a model."""

    conditioning: Conditioning
    seed: int
    offsets: Mapping[str, np.ndarray] = field(default_factory=dict)
    voice_of: "ClipSpec | None" = None  # The clip whose voice this one keeps, if the card has `keeps_voice`.
    early_stop: EarlyStop | None = None  # Only for a model that `stops_early`.

    def states(self, stream: str) -> np.ndarray:
        """As steered."""
        return self.conditioning.streams[stream].shifted(self.offsets.get(stream))


class CutOffAudio(Audio):
    """What `speak` gives for a clip that ran to the model's length cap, and did not end by itself."""


class ShortAudio(Audio):
    """What `speak` gives for a clip that its `early_stop` ended."""


class Identity(NamedTuple):
    key: str  # Equal keys mean the same audio, so it is made and judged once.
    # What the model knows of the voice it drew. Each entry becomes a column of clips.csv.
    details: Mapping[str, str] = {}


class Encoder(Protocol):
    @property
    def card(self) -> "ModelCard": ...

    @property
    def device(self) -> str:
        """Such as "cpu" or "cuda". Each rounds and draws in its own way, so it enters cache keys."""

    @property
    def revision(self) -> str:
        """Changes whenever the weights do. It enters cache keys and reports."""

    def encode(self, utterances: Sequence[Utterance], stop: StopToken = NEVER) -> list[Conditioning]: ...


class Model(Encoder, Protocol):
    """Safe to call from several threads."""

    @property
    def precision(self) -> str: ...

    @property
    def batch_size(self) -> int:
        """How many clips one call of `speak` should get."""

    @property
    def concurrency(self) -> int:
        """How many calls of `speak` should run at once."""

    @property
    def encodes_on_cpu(self) -> bool:
        """Whether `encode` does without the GPU, even though `speak` uses it."""

    @property
    def stops_early(self) -> bool:
        """Whether it speaks in the order of time, so that a clip's beginning costs less than all of it."""

    @property
    def notes(self) -> Sequence[str]:
        """What a user should know of how it runs here."""

    def clips_at_once(self, text: str) -> int:
        """How many clips of this transcript listening should ask for in one call, in case it needs them later."""

    def for_listening(self) -> "Model":
        """The same model, or a quicker form of it with another `precision`."""

    def identify(self, spec: ClipSpec) -> Identity: ...

    def speak(self, specs: Sequence[ClipSpec], stop: StopToken = NEVER) -> list[Audio]: ...


class SeededModel:
    """What most adapters share: a clip is decided by its words, seed and offsets, and made one at a time."""

    device = "cpu"
    batch_size = 1
    concurrency = 1
    encodes_on_cpu = False
    stops_early = False
    notes: Sequence[str] = ()

    def clips_at_once(self, text: str) -> int:
        return 1

    def for_listening(self) -> Self:
        return self

    def identify(self, spec: ClipSpec) -> Identity:
        offsets = {stream: offset.tobytes() for stream, offset in spec.offsets.items()}
        shortened = (spec.early_stop.seconds, spec.early_stop.revision) if spec.early_stop else ()
        return Identity(digest(*spec.conditioning.utterance, spec.seed, offsets, *shortened))


@dataclass(frozen=True)
class ModelCard:
    """What is known of a model without loading it."""

    name: str
    about: str
    loader: Callable[["ModelCard", Progress], Model]
    streams: tuple[str, ...]
    max_text_chars: int
    # From a transcript as written to what the model is given. Cache keys hold its result, so it needs no `version`.
    prepare_text: Callable[[str], str] = str
    english_only: bool = True
    speaker_names: SpeakerNames = NO_SPEAKERS
    paper_alpha: Mapping[str, float] | None = None
    grid: Mapping[str, tuple[float, ...]] | None = None  # Coarse sizes of α, where the usual ones do not suit.
    uses_gpu: bool = False
    keeps_voice: bool = False  # It can speak one description in the voice that another would get.
    loads_itself: bool = False  # Its weights are a server's or a plug-in's business, so we keep no loaded copy.
    changes_unseen: bool = False  # It has no revision to go by, so its clips are never reused by another run.
    is_set_up: Callable[[], bool] = lambda: True
    # The pace on two CPU cores, which estimates use until a clip has been timed here.
    seconds_a_character: float | None = None
    clips_a_transcript: int | None = None  # How many different clips of one transcript there can be.
    version: int = 1  # Raise the adapter's version whenever the same weights would give other states or audio.
    # What a batch takes on ZeroGPU, by its longest transcript. It is a generous estimate for Parler Mini.
    gpu_seconds_a_character: float = 0.05


def output_key(encoder: Encoder) -> str:
    """What decides a model's states and clips, apart from its input and precision."""
    return digest(encoder.revision, encoder.card.version, encoder.device)
