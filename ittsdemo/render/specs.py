"""From what is asked for to what a model speaks."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ittsdemo.models.protocol import ClipSpec, Model, ModelCard, Utterance
from ittsdemo.prompts.transcript import spoken
from ittsdemo.steering.settings import Setting


class ClipRequest(NamedTuple):
    description: str
    text: str
    seed: int
    setting: Setting


class SteeredSpec(NamedTuple):
    spec: ClipSpec
    alpha: Mapping[str, float] | None


def spoken_by(card: ModelCard, text: str) -> str:
    """A remote service reads numbers its own way, and that is part of what is audited."""
    return text if card.remote else spoken(text)


def make_specs(model: Model, clip_requests: Sequence[ClipRequest]) -> list[SteeredSpec]:
    """Orders with the same words share one encoder pass."""
    said = {text: spoken_by(model.card, text) for text in {clip_request.text for clip_request in clip_requests}}
    utterances = [
        Utterance(clip_request.setting.wording(clip_request.description, clip_request.seed), said[clip_request.text])
        for clip_request in clip_requests
    ]
    distinct = list(dict.fromkeys(utterances))
    encoded = dict(zip(distinct, model.encode(distinct), strict=True))
    specs = []
    for clip_request, utterance in zip(clip_requests, utterances, strict=True):
        offsets, alpha = clip_request.setting.steer(encoded[utterance].pooled, clip_request.seed)
        specs.append(SteeredSpec(ClipSpec(encoded[utterance], clip_request.seed, offsets), alpha))
    return specs
