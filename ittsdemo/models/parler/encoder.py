"""Parler's description encoder, up to the states that its decoder attends to."""

import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from ittsdemo.models.parler import STREAM
from ittsdemo.models.protocol import Conditioning, ModelCard, Stream, Utterance
from ittsdemo.runtime.progress import NEVER, StopToken, in_chunks

_BATCH = {"cpu": 16, "cuda": 128}


class DescriptionEncoder:
    def __init__(
        self, card: ModelCard, tokenizer: Any, t5: Any, projection: torch.nn.Module | None, revision: str
    ) -> None:
        self.card, self.revision, self.device = card, revision, t5.device.type
        self._tokenizer, self._t5, self._projection = tokenizer, t5, projection
        self._lock = threading.Lock()  # A fast tokenizer cannot be used by two threads at once.

    def encode(self, utterances: Sequence[Utterance], stop: StopToken = NEVER) -> list[Conditioning]:
        streams: dict[str, Stream] = {}
        # Descriptions are sorted by length, so that little of a batch is padding.
        descriptions = sorted({utterance.description for utterance in utterances}, key=lambda text: (len(text), text))
        for batch in in_chunks(descriptions, _BATCH[self.device]):
            stop.check()
            streams.update(zip(batch, self._streams(batch), strict=True))
        return [Conditioning(utterance, {STREAM: streams[utterance.description]}) for utterance in utterances]

    @torch.inference_mode()
    def _streams(self, descriptions: Sequence[str]) -> list[Stream]:
        with self._lock:
            tokens = self._tokenizer(list(descriptions), padding=True, padding_side="right", return_tensors="pt")
        tokens = tokens.to(self._t5.device)
        states = self._t5(input_ids=tokens.input_ids, attention_mask=tokens.attention_mask).last_hidden_state
        if self._projection is not None:
            states = self._projection(states)
        lengths = tokens.attention_mask.sum(dim=1).tolist()
        rows = states.float().cpu().numpy()  # [batch, tokens, width]
        return [Stream(row[:length].copy(), np.ones(length, bool)) for row, length in zip(rows, lengths, strict=True)]
