"""Pooled states of the anchor pairs: the slow part of fitting a direction, so it is kept."""

import numpy as np
from safetensors.numpy import load, save

from ittsdemo.models.protocol import Encoder, Utterance, output_key
from ittsdemo.prompts.anchors import PAIRS, anchor_pairs
from ittsdemo.runtime.cache import open_cache
from ittsdemo.runtime.progress import Progress, in_chunks, silent
from ittsdemo.runtime.seeds import digest
from ittsdemo.steering.direction import Vectors

_PAIRS_A_CHUNK = 50


def anchor_states(encoder: Encoder, count: int = PAIRS, progress: Progress = silent) -> tuple[Vectors, Vectors]:
    """The female and the male anchors' pooled states, [count, width] by stream, in the card's order."""
    if not encoder.card.streams:
        return {}, {}
    cache = open_cache("states")
    chunks = []
    for pairs in in_chunks(anchor_pairs(count), _PAIRS_A_CHUNK, "Fitting the direction", progress):
        key = digest(output_key(encoder), pairs)
        stored = None if encoder.card.changes_unseen else cache.get(key)
        if stored is None:
            encoded = encoder.encode(
                [Utterance(side, pair.text) for pair in pairs for side in (pair.female, pair.male)], progress.stop
            )
            stored = save(
                {stream: np.stack([each.pooled[stream] for each in encoded]) for stream in encoded[0].streams}
            )
            cache.put(key, stored)
        chunks.append(load(stored))
    # The file format keeps no order, and a list of α is matched to the streams by their order.
    both = {stream: np.concatenate([chunk[stream] for chunk in chunks]) for stream in encoder.card.streams}
    return {name: states[0::2] for name, states in both.items()}, {name: states[1::2] for name, states in both.items()}
