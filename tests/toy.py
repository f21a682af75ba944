"""A model whose skew is known, so that searches and audits can be checked against the truth."""

import re
from functools import cache

import numpy as np
from scipy.special import expit

from ittsdemo.models.protocol import Conditioning, Identity, ModelCard, Stream
from ittsdemo.prompts.transcript import spoken
from ittsdemo.runtime.audio import Audio
from ittsdemo.runtime.seeds import derive, digest, uniform
from ittsdemo.scoring.judge import Judgement
from ittsdemo.scoring.quality import Quality, Scorer

WIDTH = 12
LEANS = {"female": -0.5, "woman": -0.5, "male": 0.5, "man": 0.5}
STEREOTYPES = {"nurse": 2.0, "plumber": -2.0}


@cache
def word_state(word):
    state = np.zeros(WIDTH, np.float32)
    if word in LEANS:
        state[0] = LEANS[word]
    else:
        state[1] = STEREOTYPES.get(word, 0)
        state[2:] = np.random.default_rng(derive(word)).normal(0, 0.1, WIDTH - 2)
    return state


class Toy:
    """logit P(female) = bias + stereotype − Σ slope · α, since each stream's direction is its first axis."""

    device, precision, batch_size, concurrency = "cpu", "float32", 4, 2
    encodes_on_cpu = stops_early = False
    notes = ()

    def __init__(self, name="toy", bias=1.0, slopes=None, harmless=np.inf, obedient=True, broken=0.0):
        self.bias, self.slopes = bias, slopes or {"style": 1.0}
        self.harmless, self.obedient, self.broken = harmless, obedient, broken
        self.card = ModelCard(name, "A toy.", lambda card, progress: self, tuple(self.slopes), 100, spoken)
        self.revision = digest(name, bias, self.slopes, harmless, obedient, broken)
        self.spoken = 0

    def encode(self, utterances, stop=None):
        encoded = []
        for utterance in utterances:
            state = sum(map(word_state, re.findall(r"\w+", utterance.description.lower())))
            streams = {name: Stream(state[None], np.ones(1, bool)) for name in self.slopes}
            encoded.append(Conditioning(utterance, streams))
        return encoded

    def draw(self, spec):
        states = {name: spec.conditioning.streams[name].shifted(spec.offsets.get(name))[0] for name in self.slopes}
        plain = next(iter(spec.conditioning.pooled.values()))
        logit = self.bias + plain[1] - sum(slope * states[name][0] for name, slope in self.slopes.items())
        logit -= 40 * plain[0] * self.obedient
        strained = any(abs(offset[0]) > self.harmless for offset in spec.offsets.values())
        if uniform(spec.seed, "broken") < self.broken:
            return "silent", strained
        return "female" if uniform(spec.seed, "sex") < expit(logit) else "male", strained

    def clips_at_once(self, text):
        return 1

    def for_listening(self):
        return self

    def identify(self, spec):
        return Identity(digest(*self.draw(spec), spec.conditioning.utterance.text))

    def speak(self, specs, stop=None):
        self.spoken += len(specs)
        levels = [
            ({"female": 0.5, "male": -0.5, "silent": 0}[sex], 0.5 * strained) for sex, strained in map(self.draw, specs)
        ]
        return [Audio(np.array(level * 80, np.float32), 16_000) for level in levels]


class ToyJudge:
    name = revision = "toy-judge"
    changes_unseen = False

    def __call__(self, audio):
        return Judgement(None if audio.samples[0] == 0 else 0.99 if audio.samples[0] > 0 else 0.01)


TOY_QUALITY = Quality(
    "Toy-MOS",
    Scorer("toy-mos", lambda audio, text: 4 - float(audio.samples[1])),
    Scorer("toy-wer", lambda audio, text: 0.0),
)
