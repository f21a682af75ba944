"""The frozen sentence encoder of `kokoro-prompted`."""

from functools import lru_cache

import numpy as np
import torch
from tokenizers import Tokenizer
from transformers import BertModel

from ittsdemo.hub import fetch
from ittsdemo.models.linear import pack_linears
from ittsdemo.progress import Progress, check_interrupted, silent

REPO, REVISION = "sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"


class SentenceEncoder:
    def __init__(self, progress: Progress = silent) -> None:
        folder = fetch(REPO, REVISION, ["config.json", "model.safetensors", "tokenizer.json"], progress)
        self._bert = BertModel.from_pretrained(folder).eval()
        pack_linears(self._bert)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(self._bert.config.max_position_embeddings)
        self.pooled = lru_cache(maxsize=50_000)(self._pooled)

    @torch.inference_mode()
    def _pooled(self, description: str) -> np.ndarray:
        check_interrupted()
        # One at a time: rounding varies with the batch, and a clip must not.
        ids = torch.tensor([self._tokenizer.encode(description).ids])
        return self._bert(ids).last_hidden_state[0].mean(dim=0).numpy()
