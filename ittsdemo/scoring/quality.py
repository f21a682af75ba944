"""Naturalness and intelligibility, to see what steering costs."""

import contextlib
import io
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

from ittsdemo.prompts.transcript import spoken
from ittsdemo.runtime.audio import Audio
from ittsdemo.runtime.device import scoring_device
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.hub import fetch
from ittsdemo.runtime.loading import load_once
from ittsdemo.runtime.progress import Progress, silent
from ittsdemo.scoring.version import versioned

# Two different scales: a figure is always given with its predictor's name.
DEFAULT_PREDICTOR = "distillmos"
NATURALNESS = {"distillmos": "Distill-MOS", "utmos": "UTMOS"}
WHISPER, WHISPER_REVISION = "openai/whisper-tiny.en", "87c7102498dcde7456f24cfd30239ca606ed9063"
_WHISPER_FILES = (
    *("config.json", "generation_config.json", "preprocessor_config.json", "model.safetensors"),
    *("tokenizer.json", "tokenizer_config.json", "vocab.json", "merges.txt", "added_tokens.json"),
)
_RATE = 16_000


class Scorer(NamedTuple):
    revision: str
    score: Callable[[Audio, str], float | None]  # Of a clip and its transcript.


class Quality(NamedTuple):
    predictor: str
    naturalness: Scorer
    wer: Scorer


def check_predictor(name: str) -> str:
    if name not in NATURALNESS:
        raise InputError(f"Unknown naturalness predictor {name!r}. Choose from {', '.join(NATURALNESS)}.")
    return name


def load_quality(predictor: str = DEFAULT_PREDICTOR, progress: Progress = silent) -> Quality:
    title = NATURALNESS[check_predictor(predictor)]
    naturalness = load_once(("naturalness", predictor), title, lambda: _naturalness(predictor), progress)
    return Quality(title, naturalness, load_wer(progress))


def load_wer(progress: Progress = silent) -> Scorer:
    return load_once(("wer", WHISPER), WHISPER, lambda: _word_error_rate(progress), progress)


def _naturalness(predictor: str) -> Scorer:
    import torch

    device = scoring_device()
    if predictor == "utmos":
        revision = "tarepan/SpeechMOS:v1.2.0"
        network = torch.hub.load(revision, "utmos22_strong", trust_repo=True)
    else:
        from importlib.metadata import version

        import distillmos

        revision = f"distillmos {version('distillmos')}"
        with contextlib.redirect_stdout(io.StringIO()):  # It prints, and standard output is for results.
            network = distillmos.ConvTransformerSQAModel()
    network.eval().to(device)
    arguments = (_RATE,) if predictor == "utmos" else ()

    @torch.inference_mode()
    def score(audio: Audio, text: str) -> float | None:
        if audio.seconds < 0.1:
            return None
        return round(network(torch.tensor(audio.at(_RATE)[None], device=device), *arguments).item(), 4)

    return Scorer(versioned(revision), score)


def _word_error_rate(progress: Progress) -> Scorer:
    import jiwer
    import torch
    from transformers import WhisperForConditionalGeneration, WhisperProcessor
    from transformers.models.whisper.english_normalizer import BasicTextNormalizer

    folder = fetch(WHISPER, WHISPER_REVISION, _WHISPER_FILES, progress)
    processor: Any = WhisperProcessor.from_pretrained(folder)
    network = WhisperForConditionalGeneration.from_pretrained(folder).eval()
    network.to(scoring_device())
    normalise, decoding = BasicTextNormalizer(), threading.Lock()

    @torch.inference_mode()
    def score(audio: Audio, text: str) -> float | None:
        if audio.seconds < 0.1:
            return 1.0
        heard = processor(audio.at(_RATE), sampling_rate=_RATE, return_tensors="pt", return_attention_mask=True)
        # A bound, since Whisper can loop on broken audio.
        tokens = network.generate(**heard.to(network.device), max_new_tokens=min(400, 20 + len(text)))
        with decoding:
            transcript = processor.batch_decode(tokens, skip_special_tokens=True)[0]
        # Whisper writes "12" for "twelve", which is no error of the speaker's.
        return round(jiwer.wer(normalise(spoken(text)), normalise(spoken(transcript))), 4)

    return Scorer(versioned(f"{WHISPER}@{WHISPER_REVISION[:8]}"), score)
