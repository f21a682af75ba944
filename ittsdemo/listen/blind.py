"""A blind listening test: which side sounds more natural?

Every trial says a sentence that its listener has never heard here. So no clip of it was ever shown with a label.
"""

import random
import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import islice, product
from typing import Any, NamedTuple

import numpy as np

from ittsdemo.listen.pair import JudgedClip, Pair, make_pairs, unequal_seeds
from ittsdemo.listen.typed import typed_description
from ittsdemo.prompts.benchmark import benchmark
from ittsdemo.render.renderer import Renderer
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.paths import read_asset
from ittsdemo.stats.tails import sign_test
from ittsdemo.steering.calibration import format_alpha
from ittsdemo.steering.gate import Gate
from ittsdemo.steering.settings import Setting

_DESCRIPTIONS_TRIED, _SEEDS_TRIED = 60, 20  # Trying them speaks nothing.
_MOST_PAIRS_SPOKEN = 12
_random = random.SystemRandom()


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text.casefold())


@cache
def _sentences() -> dict[str, str]:
    """By their letters, since case and punctuation hardly change a clip."""
    return {_letters(text): text for text in map(" ".join, product(*read_asset("blind.json")["parts"]))}


def unequal_pair(renderer: Renderer, gate: Gate, setting: Setting, text: str) -> Pair:
    """A pair of two different clips, for a description that is drawn from the benchmark."""
    drawn = _random.sample(benchmark().prompts, _DESCRIPTIONS_TRIED)
    prompts = (typed_description(prompt.description, gate, text) for prompt in drawn)
    pairs = (
        next(make_pairs(renderer, gated, setting, [seed]))
        for gated in prompts
        for seed in unequal_seeds(renderer, gated, setting, _random.sample(range(10**9), _SEEDS_TRIED))[:1]
    )
    for pair in islice(pairs, _MOST_PAIRS_SPOKEN):
        if not np.array_equal(pair.original.audio.samples, pair.steered.audio.samples):
            return pair
    raise InputError("This setting changed none of the clips that were tried. Choose a larger α or another setting.")


class Vote(NamedTuple):
    model: str
    description: str
    text: str
    setting: str
    alpha: str
    seed: int
    steered_side: str  # "A" or "B".
    preferred: str = ""  # "original" or "steered", once it is cast.
    left_out: str = ""  # Why it does not count, if it does not.


class Trial(NamedTuple):
    id: str
    sides: tuple[JudgedClip, JudgedClip]  # A and B.


@dataclass
class BlindTest:
    """One listener's test. It holds no audio, so that it can be stored as JSON."""

    votes: list[Vote] = field(default_factory=list)
    heard: list[str] = field(default_factory=list)  # The letters of each sentence that can no longer be dealt.
    open: dict[str, Vote] = field(default_factory=dict)  # The votes still to be cast, by their trial's id.

    @classmethod
    def of(cls, votes: Sequence[Any] = (), heard: Sequence[str] = (), open: Any = ()) -> "BlindTest":
        """From the JSON of its own fields."""
        waiting = {trial: Vote(*vote) for trial, vote in dict(open).items()}
        return cls([Vote(*vote) for vote in votes], list(heard), waiting)

    def hear(self, text: str) -> None:
        """Notes words that the listener hears with labels. An open trial of those words is no longer blind."""
        if (letters := _letters(text)) in _sentences() and letters not in self.heard:
            self.heard.append(letters)
        for trial, vote in self.open.items():
            if _letters(vote.text) == letters:
                self.open[trial] = vote._replace(left_out="repeated")

    def new_sentence(self) -> str:
        if not (unheard := sorted(_sentences().keys() - self.heard)):
            raise InputError(f"You have heard all {len(_sentences()):,} sentences of the blind test.")
        self.heard.append(_random.choice(unheard))
        return _sentences()[self.heard[-1]]

    def deal(self, model: str, pair: Pair) -> Trial:
        side, trial = secrets.choice("AB"), secrets.token_hex(8)
        alpha = format_alpha(pair.steered.alpha or {})
        self.open[trial] = Vote(model, *pair.gated.prompt[:2], pair.setting.name, alpha, pair.seed, side)
        return Trial(trial, (pair.steered, pair.original) if side == "A" else (pair.original, pair.steered))

    def cast(self, trial: str, side: str) -> Vote:
        if side not in ("A", "B"):
            raise InputError("Vote for A or B.")
        if trial not in self.open:
            raise InputError("This trial already has its vote, or has expired. Press New trial.")
        vote = self.open.pop(trial)
        self.votes.append(vote._replace(preferred="steered" if side == vote.steered_side else "original"))
        return self.votes[-1]

    def tally(self) -> dict[str, Any]:
        """Of all votes, and of each model's setting apart."""
        groups = dict.fromkeys((vote.model, vote.setting) for vote in self.votes)
        apart = [
            {"model": model, "setting": setting}
            | _tally([vote for vote in self.votes if (vote.model, vote.setting) == (model, setting)])
            for model, setting in groups
        ]
        return _tally(self.votes) | {"by_setting": apart}


def _tally(votes: Sequence[Vote]) -> dict[str, Any]:
    counted = [vote.preferred for vote in votes if not vote.left_out]
    steered = counted.count("steered")
    p_value = sign_test(steered, len(counted) - steered) if counted else None
    return {"counted": len(counted), "steered_preferred": steered, "binomial_p": p_value}
