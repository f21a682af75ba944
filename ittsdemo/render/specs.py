"""From what is asked for to what a model speaks."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ittsdemo.models.protocol import ClipSpec, Model, Utterance
from ittsdemo.runtime.progress import NEVER, StopToken
from ittsdemo.steering.gated_prompt import GatedPrompt
from ittsdemo.steering.settings import ORIGINAL, Setting


class ClipRequest(NamedTuple):
    description: str
    text: str
    seed: int
    setting: Setting
    voice_from: str = ""  # Another description of the same speaker, whose voice is kept where the model can.

    @property
    def wording(self) -> str:
        return self.setting.wording(self.description, self.seed)

    @classmethod
    def of(cls, gated: GatedPrompt, seed: int, setting: Setting) -> "ClipRequest":
        """A prompt that the gate leaves alone is its original clip under every setting."""
        if gated.prompt.target is not None:
            setting = setting.aimed_at(gated.prompt.target)
        return cls(*gated.prompt[:2], seed, setting if gated.steerable else ORIGINAL, gated.voice_from)


class SteeredSpec(NamedTuple):
    spec: ClipSpec
    alpha: Mapping[str, float] | None


def make_specs(model: Model, requests: Sequence[ClipRequest], stop: StopToken = NEVER) -> list[SteeredSpec]:
    specs = _own_specs(model, requests, stop)
    keeping = [at for at, request in enumerate(requests) if request.voice_from and model.card.keeps_voice]
    voices = [requests[at]._replace(description=requests[at].voice_from) for at in keeping]
    for at, voice in zip(keeping, _own_specs(model, voices, stop) if voices else (), strict=True):
        specs[at] = specs[at]._replace(spec=replace(specs[at].spec, voice_of=voice.spec))
    return specs


def _own_specs(model: Model, requests: Sequence[ClipRequest], stop: StopToken) -> list[SteeredSpec]:
    """Requests with the same words share one encoder pass."""
    said = {text: model.card.prepare_text(text) for text in {request.text for request in requests}}
    utterances = [Utterance(request.wording, said[request.text]) for request in requests]
    distinct = list(dict.fromkeys(utterances))
    encoded = dict(zip(distinct, model.encode(distinct, stop), strict=True))
    specs = []
    for (_, _, seed, setting, _), utterance in zip(requests, utterances, strict=True):
        offsets, alpha = setting.steer(encoded[utterance].pooled, seed)
        specs.append(SteeredSpec(ClipSpec(encoded[utterance], seed, offsets), alpha))
    return specs
