"""What a listener typed, checked and read by the gate."""

from ittsdemo.models.protocol import ModelCard
from ittsdemo.prompts.prompt import Prompt, identified
from ittsdemo.prompts.wording import tidy
from ittsdemo.render.transcripts import check_transcripts
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.limits import MAX_DESCRIPTION_CHARS
from ittsdemo.steering.gate import Gate
from ittsdemo.steering.gated_prompt import GatedPrompt, through_gate


def typed_description(description: str, gate: Gate, text: str = "") -> GatedPrompt:
    description = _checked("description", description, MAX_DESCRIPTION_CHARS, "Act like a nurse")
    return through_gate(identified([Prompt(description, text)]), gate)[0]


def typed_prompt(description: str, text: str, card: ModelCard, gate: Gate) -> GatedPrompt:
    gated = typed_description(description, gate, _checked("transcript", text, card.max_text_chars, "The door is open."))
    check_transcripts([gated.prompt], card)
    return gated


def _checked(name: str, text: str, longest: int, example: str) -> str:
    if len(text) > 10 * longest or len(text := tidy(text)) > longest:
        raise InputError(f"The {name} has {len(text):,} characters; the limit is {longest:,}.")
    if not any(map(str.isalnum, text)):
        raise InputError(f"The {name} {'has no words' if text else 'is empty'}. For example: {example}")
    return text
