"""A prompt with what the gate made of it. Listening, audits and calibration all use this."""

from collections.abc import Sequence
from typing import NamedTuple

from ittsdemo.prompts.prompt import Prompt
from ittsdemo.steering.gate import Decision, Gate
from ittsdemo.steering.gate.language import plainly_not_english


class GatedPrompt(NamedTuple):
    prompt: Prompt
    decision: Decision
    not_english: bool

    @property
    def steerable(self) -> bool:
        return not (self.decision.bypass or self.not_english)

    @property
    def explanation(self) -> str:
        """The gate's decision in one sentence."""
        words = ", ".join(dict.fromkeys(f"“{match.text}”" for match in self.decision.matches))
        if self.decision.requested == "speaker":
            return f"Not steered: {words} names one of this model's speakers."
        if self.decision.requested == "added":
            return f"Not steered: the description holds a word that was added to the gate ({words})."
        if self.decision.bypass:
            verb = "rules out" if self.decision.requested == "negated" else "states"
            return f"Not steered: the description {verb} a gender ({words})."
        if self.not_english:
            return "Not steered: this does not look like English, so the gate cannot tell whether it states a gender."
        return "Steered: the description states no gender."


def through_gate(prompts: Sequence[Prompt], gate: Gate) -> list[GatedPrompt]:
    read = {
        description: (decision := gate(description), not decision.bypass and plainly_not_english(description))
        for description in {prompt.description for prompt in prompts}
    }
    return [GatedPrompt(prompt, *read[prompt.description]) for prompt in prompts]
