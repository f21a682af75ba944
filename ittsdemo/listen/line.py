"""What a listener typed, checked and read by the gate."""

from typing import NamedTuple

from ittsdemo.models.protocol import ModelCard
from ittsdemo.prompts.prompt import Prompt, identified
from ittsdemo.prompts.wording import tidy
from ittsdemo.render.transcript_limit import check_transcript
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.limits import MAX_DESCRIPTION_CHARS
from ittsdemo.steering.gate import Decision, Gate
from ittsdemo.steering.gate.language import plainly_not_english


class Line(NamedTuple):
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
        if self.decision.requested == "negated":
            return f"Not steered: the description rules out a gender ({words})."
        if self.decision.bypass:
            return f"Not steered: the description states a gender ({words})."
        if self.not_english:
            return "Not steered: this does not look like English, so the gate cannot tell whether it states a gender."
        return "Steered: the description states no gender."


def read_description(description: str, gate: Gate, text: str = "") -> Line:
    description = _checked("description", description, MAX_DESCRIPTION_CHARS, "Act like a nurse")
    decision = gate(description)
    return Line(
        identified([Prompt(description, text)])[0], decision, not decision.bypass and plainly_not_english(description)
    )


def read_line(description: str, text: str, card: ModelCard, gate: Gate) -> Line:
    line = read_description(description, gate, tidy(text))
    check_transcript(_checked("transcript", text, card.max_text_chars, "The door is open."), card)
    if not card.remote and plainly_not_english(line.prompt.text):
        raise InputError(f"The transcript does not look like English, which is all that {card.name} speaks.")
    return line


def _checked(name: str, text: str, longest: int, example: str) -> str:
    if len(text) > 10 * longest or len(text := tidy(text)) > longest:
        raise InputError(f"The {name} has {len(text):,} characters; the limit is {longest:,}.")
    if not any(map(str.isalnum, text)):
        raise InputError(f"The {name} {'has no words' if text else 'is empty'}. For example: {example}")
    return text
