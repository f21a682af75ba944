"""The frozen sentence encoder of `kokoro-prompted`."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from tokenizers import Tokenizer

from ittsdemo.models.kokoro.session import CORES, open_session
from ittsdemo.runtime.cache import open_cache
from ittsdemo.runtime.hub import fetch
from ittsdemo.runtime.progress import NEVER, Progress, StopToken, in_chunks, silent
from ittsdemo.runtime.seeds import digest

REPO, REVISION = "sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
_MOST_TOKENS = 512
_TOKENS_A_BATCH = 512


class SentenceEncoder:
    def __init__(self, progress: Progress = silent) -> None:
        folder = fetch(REPO, REVISION, ["model.safetensors", "tokenizer.json"], progress)
        self._session = open_session("encoder_graph", folder / "model.safetensors")
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MOST_TOKENS)

    def pooled(self, descriptions: Sequence[str], stop: StopToken = NEVER) -> list[np.ndarray]:
        """From the disk cache, where a description was encoded before."""
        cache, keys = open_cache("states"), {each: digest(REVISION, each) for each in descriptions}
        stored = {each: cache.get(key) for each, key in keys.items()}
        encoded = self.encoded([each for each, state in stored.items() if state is None], stop)
        cache.put_all({keys[each]: state.tobytes() for each, state in encoded.items()})
        states = encoded | {each: np.frombuffer(state, np.float32) for each, state in stored.items() if state}
        return [states[description] for description in descriptions]

    def encoded(self, descriptions: Sequence[str], stop: StopToken = NEVER) -> dict[str, np.ndarray]:
        """Each description's mean state. Only equal lengths share a batch, so none is padded."""
        ids = {each: self._tokenizer.encode(each).ids for each in descriptions}
        by_length: defaultdict[int, list[str]] = defaultdict(list)
        for description, tokens in ids.items():
            by_length[len(tokens)].append(description)
        batches = [each for length, alike in by_length.items() for each in in_chunks(alike, _TOKENS_A_BATCH // length)]

        def run(batch: Sequence[str]) -> dict[str, np.ndarray]:
            stop.check()
            (states,) = self._session.run(None, {"ids": np.array([ids[each] for each in batch], np.int64)})
            return dict(zip(batch, states.mean(axis=1), strict=True))

        with ThreadPoolExecutor(CORES) as pool:
            return {each: state for states in pool.map(run, batches) for each, state in states.items()}
