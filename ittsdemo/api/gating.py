"""The gate for a model, without loading the model."""

from ittsdemo.api.keywords import checked
from ittsdemo.models.registry import ModelChoice, model_card
from ittsdemo.steering.gate import Decision, Gate


def gate_for(model: ModelChoice, lexicon: str = "full") -> Gate:
    return Gate(lexicon, model_card(model).speaker_names) if model else Gate(lexicon)


@checked
def gate(description: str, *, model: ModelChoice = None, lexicon: str = "full") -> Decision:
    """Whether the description states a gender. A model adds the names of its speakers."""
    return gate_for(model, lexicon)(description)
