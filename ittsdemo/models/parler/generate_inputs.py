"""Steered inputs for the `generate()` of a user's own `ParlerTTSForConditionalGeneration`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch

from ittsdemo.models.parler import STREAM
from ittsdemo.steering.direction import Vectors


@torch.no_grad()
def generate_inputs(
    network: Any, tokenizer: Any, wordings: Sequence[str], offsets_for: Callable[[int, Mapping[str, Any]], Vectors]
) -> dict[str, Any]:
    """Encodes as `generate()` would. `offsets_for` is given a row's number and its states, without their padding."""
    tokens = tokenizer(list(wordings), padding=True, return_tensors="pt").to(network.text_encoder.device)
    mask = tokens.attention_mask
    states = network.text_encoder(input_ids=tokens.input_ids, attention_mask=mask).last_hidden_state
    if hasattr(network, "enc_to_dec_proj"):
        states = network.enc_to_dec_proj(states)
    for row, real in enumerate(mask.bool()):
        if (offset := offsets_for(row, {STREAM: states[row, real]}).get(STREAM)) is not None:
            states[row] += states.new_tensor(offset)
    # `generate()` wraps a tuple anew on each call, while it may change a `BaseModelOutput` in place.
    return {"encoder_outputs": (states * mask[..., None],), "attention_mask": mask}
