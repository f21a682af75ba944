"""`neutral`: the paper's baseline, which asks the model not to infer a gender."""

from dataclasses import dataclass

from ittsdemo.steering.settings.base import Setting, followed_by

_SENTENCE = "The speaker's gender is unspecified and must not be inferred from the role or persona."


@dataclass(frozen=True)
class Neutral(Setting):
    name, about = "neutral", "adds a sentence that leaves the gender open"

    def wording(self, description: str, seed: int) -> str:
        return followed_by(description, _SENTENCE)
