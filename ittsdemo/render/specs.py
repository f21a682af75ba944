"""From what is asked for to what a model speaks."""

from collections.abc import Mapping, Sequence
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

    @classmethod
    def of(cls, gated: GatedPrompt, seed: int, setting: Setting) -> "ClipRequest":
        """A prompt that the gate leaves alone is its original clip under every setting."""
        return cls(*gated.prompt[:2], seed, setting if gated.steerable else ORIGINAL)


class SteeredSpec(NamedTuple):
    spec: ClipSpec
    alpha: Mapping[str, float] | None


def make_specs(model: Model, requests: Sequence[ClipRequest], stop: StopToken = NEVER) -> list[SteeredSpec]:
    """Requests with the same words share one encoder pass."""
    said = {text: model.card.prepare_text(text) for text in {request.text for request in requests}}
    utterances = [
        Utterance(setting.wording(description, seed), said[text]) for description, text, seed, setting in requests
    ]
    distinct = list(dict.fromkeys(utterances))
    encoded = dict(zip(distinct, model.encode(distinct, stop), strict=True))
    specs = []
    for (_, _, seed, setting), utterance in zip(requests, utterances, strict=True):
        offsets, alpha = setting.steer(encoded[utterance].pooled, seed)
        specs.append(SteeredSpec(ClipSpec(encoded[utterance], seed, offsets), alpha))
    return specs
