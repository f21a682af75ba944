"""From what is asked for to what a model speaks."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ittsdemo.models.protocol import Model, ModelCard, Take, Utterance
from ittsdemo.steering.settings import Setting
from ittsdemo.transcript import spoken


class Order(NamedTuple):
    description: str
    text: str
    seed: int
    setting: Setting


class Steered(NamedTuple):
    take: Take
    alpha: Mapping[str, float] | None


def spoken_by(card: ModelCard, text: str) -> str:
    """A remote service reads numbers its own way, and that is part of what is audited."""
    return text if card.remote else spoken(text)


def make_takes(model: Model, orders: Sequence[Order]) -> list[Steered]:
    """Orders with the same words share one encoder pass."""
    said = {text: spoken_by(model.card, text) for text in {order.text for order in orders}}
    utterances = [Utterance(order.setting.wording(order.description, order.seed), said[order.text]) for order in orders]
    distinct = list(dict.fromkeys(utterances))
    encoded = dict(zip(distinct, model.encode(distinct), strict=True))
    takes = []
    for order, utterance in zip(orders, utterances, strict=True):
        offsets, alpha = order.setting.steer(encoded[utterance].pooled, order.seed)
        takes.append(Steered(Take(encoded[utterance], order.seed, offsets), alpha))
    return takes
