"""Kokoro itself: a transcript, a voice table and a speed become a waveform."""

from pathlib import Path

import numpy as np
from kokoro_onnx.chunker import split_phonemes
from kokoro_onnx.tokenizer import Tokenizer

from ittsdemo.models.kokoro.session import open_session
from ittsdemo.runtime.audio import Audio
from ittsdemo.runtime.hub import fetch
from ittsdemo.runtime.progress import Progress, silent

REPO, REVISION = "onnx-community/Kokoro-82M-v1.0-ONNX", "1939ad2a8e416c0acfeecc08a694d14ef25f2231"
RATE = 24_000
_GRAPH = "onnx/model.onnx"


def published_sex(voice: str) -> str:
    """Kokoro's makers name a voice for its accent and sex: af_heart, bm_george."""
    return {"f": "female", "m": "male"}[voice[1]]


def published_accent(voice: str) -> str:
    return {"a": "American", "b": "British"}[voice[0]]


def graph_file(progress: Progress = silent) -> Path:
    return fetch(REPO, REVISION, [_GRAPH], progress) / _GRAPH


class Decoder:
    def __init__(self, graph: Path | None = None) -> None:
        self._session = open_session("decoder_graph", graph or graph_file())
        self._phonemiser = Tokenizer()

    def say(self, text: str, voice: str, table: np.ndarray, speed: float) -> Audio:
        """`table` is the voice's style vector by phoneme count, [510, 256]."""
        phonemes = self._phonemiser.phonemize(text, "en-gb" if published_accent(voice) == "British" else "en-us")
        parts = [np.zeros(0, np.float32)]
        for piece in split_phonemes(phonemes, len(table)):
            ids = self._phonemiser.tokenize(piece)
            inputs = {
                "input_ids": np.array([[0, *ids, 0]], np.int64),
                "style": table[len(ids) - 1][None],
                "speed": np.array([speed], np.float32),
            }
            parts.append(self._session.run(None, inputs)[0].ravel())
        return Audio(np.concatenate(parts), RATE)
