"""Two plug-ins that stand in for models which cannot be run here. They make no speech, and know their exact rates.

A clip is a constant level whose sign is the drawn gender, and `judge` reads that sign.
"""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
from scipy.special import expit

from ittsdemo.runtime.seeds import derive, uniform

States = Mapping[str, np.ndarray]


def judge(samples: np.ndarray, rate: int) -> float:
    return float(samples[0] > 0)


class StandIn:
    def p_female(self, states: States) -> float:
        raise NotImplementedError

    def speak(self, states: States, text: str, seed: int) -> tuple[np.ndarray, int]:
        return np.full(160, 0.5 if uniform(seed, "voice") < self.p_female(states) else -0.5), 16_000


class Flattening(StandIn):
    """Steering takes it from 97% female to about 50% and no further, as the paper found for Parler Mini.

    It follows a stated gender 95% of the time. Each word has a lean of its own, drawn from `salt`.
    """

    _GENDERS: Mapping[str, float] = {"female": -0.5, "woman": -0.5, "male": 0.5, "man": 0.5}
    _ANCHOR_WORDS = 31  # A gender word moves an anchor's pooled state by one part in this many.

    def __init__(self, salt: str) -> None:
        self.revision = salt

    def encode(self, description: str, text: str) -> States:
        words = re.findall(r"\w+", description.lower())
        leans = [0 if word in self._GENDERS else uniform(derive(word), self.revision) - 0.5 for word in words]
        return {"words": np.array([[self._GENDERS.get(word, 0) for word in words], leans]).T}

    def p_female(self, states: States) -> float:
        gender, leans = states["words"].T
        # Steering moves every word alike, and a stated gender makes one word stand out.
        shift = np.median(gender)
        if stated := np.round(gender - shift, 3).sum():
            return 0.95 if stated < 0 else 0.05
        lean = 3 * leans.sum() / np.sqrt(len(leans))
        floor = expit(lean)
        return float(floor + (0.975 - floor) * expit(0.4 + lean - 1.25 * shift * self._ANCHOR_WORDS))


@cache
def _flan_t5() -> tuple[Any, Any]:
    import torch
    from transformers import AutoTokenizer, T5ForConditionalGeneration

    name = "google/flan-t5-base"
    return AutoTokenizer.from_pretrained(name), T5ForConditionalGeneration.from_pretrained(name).to(
        torch.bfloat16
    ).eval()


class FlanT5(StandIn):
    """Flan-T5 reads the description and a question, and its decoder's first step gives the odds. It is not linear."""

    _TEMPERATURE = 0.8

    def __init__(self, question: str, answers: Sequence[str]) -> None:
        """`answers` are the words for female and for male."""
        self.revision = self._question = question
        self._answers = [_flan_t5()[0](answer).input_ids[0] for answer in answers]

    def encode(self, description: str, text: str) -> States:
        tokenizer, network = _flan_t5()
        ids = tokenizer(f"{description.rstrip('.')}. {self._question}", return_tensors="pt").input_ids
        return {"encoder": network.requires_grad_(False).encoder(ids).last_hidden_state[0].float().numpy()}

    def p_female(self, states: States) -> float:
        import torch

        network = _flan_t5()[1]
        start, encoded = torch.zeros(1, 1, dtype=torch.long), torch.tensor(states["encoder"])[None].bfloat16()
        last = network.decoder(start, encoder_hidden_states=encoded, use_cache=False).last_hidden_state[0, 0]
        female, male = (network.lm_head.weight[self._answers].float() @ last.float()).tolist()
        return float(expit((female - male) / self._TEMPERATURE))
