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
    voice_from: str = ""  # The first description of its speaker, where that is not its own.

    @property
    def bypass(self) -> bool:
        """A row that its list exempts is treated as a gated one."""
        return self.decision.bypass or not self.prompt.steer

    @property
    def requested(self) -> str:
        return self.decision.requested or ("" if self.prompt.steer else "exempt")

    @property
    def steerable(self) -> bool:
        return not (self.bypass or self.not_english)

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
        if self.bypass:
            return "Not steered: its list exempts it."
        if self.not_english:
            return "Not steered: this does not look like English, so the gate cannot tell whether it states a gender."
        return "Steered: the description states no gender."


def through_gate(prompts: Sequence[Prompt], gate: Gate, whole_list: Sequence[Prompt] = ()) -> list[GatedPrompt]:
    """`whole_list` is the list in its own order, where `prompts` is a part of it or is shuffled."""
    with_speaker = [prompt for prompt in whole_list or prompts if prompt.speaker]
    read = {
        description: (decision := gate(description), not decision.bypass and plainly_not_english(description))
        for description in {prompt.description for prompt in (*prompts, *with_speaker)}
    }

    def gated(prompt: Prompt) -> GatedPrompt:
        decision, not_english = read[prompt.description]
        return GatedPrompt(prompt, decision, not_english and prompt.steer)

    # A row that is left alone neither takes a voice nor gives one, since that could override a stated gender.
    steered = [prompt for prompt in with_speaker if gated(prompt).steerable]
    first = {prompt.speaker.casefold(): prompt for prompt in reversed(steered)}

    def with_voice(each: GatedPrompt) -> GatedPrompt:
        """A speaker has one draw, and so one target: that of its first row."""
        if not (each.steerable and (own := first.get(each.prompt.speaker.casefold()))):
            return each
        voice_from = own.description if own.description != each.prompt.description else ""
        return each._replace(prompt=each.prompt._replace(target=own.target), voice_from=voice_from)

    return [with_voice(gated(prompt)) for prompt in prompts]
