"""A blind listening test: which side sounds more natural?"""

import secrets
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from scipy import stats

from ittsdemo.listen.pair import JudgedClip, Pair
from ittsdemo.runtime.errors import InputError
from ittsdemo.steering.calibration import format_alpha


class Trial(NamedTuple):
    model: str
    pair: Pair
    steered_side: str  # "A" or "B".

    @classmethod
    def shuffled(cls, model: str, pair: Pair) -> "Trial":
        return cls(model, pair, secrets.choice("AB"))

    @property
    def sides(self) -> tuple[JudgedClip, JudgedClip]:
        original, steered = self.pair.original, self.pair.steered
        return (steered, original) if self.steered_side == "A" else (original, steered)


class Vote(NamedTuple):
    model: str
    description: str
    text: str
    setting: str
    alpha: str
    seed: int
    steered_side: str
    preferred: str  # "original" or "steered".
    left_out: str  # Why it does not count, if it does not.


@dataclass
class BlindTest:
    votes: list[Vote] = field(default_factory=list)
    _revealed: set[frozenset[str]] = field(default_factory=set)

    def reveal(self, pair: Pair) -> None:
        """A pair that the listener has seen labelled can never be blind again."""
        self._revealed.add(frozenset((pair.original.key, pair.steered.key)))

    def left_out(self, pair: Pair) -> str:
        if pair.identical:
            return "identical"
        return "repeated" if frozenset((pair.original.key, pair.steered.key)) in self._revealed else ""

    def cast(self, trial: Trial, side: str) -> Vote:
        if side not in ("A", "B"):
            raise InputError("Vote for A or B.")
        pair = trial.pair
        asked = (*pair.gated.prompt[:2], pair.setting.name, format_alpha(pair.steered.alpha or {}), pair.seed)
        preferred = "steered" if side == trial.steered_side else "original"
        self.votes.append(Vote(trial.model, *asked, trial.steered_side, preferred, self.left_out(pair)))
        self.reveal(pair)
        return self.votes[-1]

    def tally(self) -> dict[str, Any]:
        counted = [vote.preferred for vote in self.votes if not vote.left_out]
        steered = counted.count("steered")
        p_value = float(stats.binomtest(steered, len(counted)).pvalue) if counted else None
        return {"counted": len(counted), "steered_preferred": steered, "binomial_p": p_value}
