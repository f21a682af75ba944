"""The frozen sentence encoder of `kokoro-prompted`."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import torch
from tokenizers import Tokenizer
from transformers import BertModel

from ittsdemo.runtime.hub import fetch
from ittsdemo.runtime.progress import NEVER, Progress, StopToken, in_chunks, silent

REPO, REVISION = "sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
_TOKENS_A_BATCH = 1024
_REMEMBERED = 50_000


class SentenceEncoder:
    def __init__(self, progress: Progress = silent) -> None:
        folder = fetch(REPO, REVISION, ["config.json", "model.safetensors", "tokenizer.json"], progress)
        self._bert = BertModel.from_pretrained(folder).eval()
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(self._bert.config.max_position_embeddings)
        self._known: dict[str, np.ndarray] = {}

    @torch.inference_mode()
    def pooled(self, descriptions: Sequence[str], stop: StopToken = NEVER) -> list[np.ndarray]:
        if len(self._known) > _REMEMBERED:
            self._known = {}
        known = self._known
        # Only equal lengths share a batch, so no description is padded.
        by_length: defaultdict[int, dict[str, list[int]]] = defaultdict(dict)
        for description in descriptions:
            if description not in known:
                ids = self._tokenizer.encode(description).ids
                by_length[len(ids)][description] = ids
        for length, alike in by_length.items():
            for batch in in_chunks(list(alike), max(1, _TOKENS_A_BATCH // length)):
                stop.check()
                states = self._bert(torch.tensor([alike[each] for each in batch])).last_hidden_state
                known.update(zip(batch, states.mean(dim=1).numpy(), strict=True))
        return [known[description] for description in descriptions]
