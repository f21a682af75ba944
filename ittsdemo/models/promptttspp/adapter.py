"""PromptTTS++ behind the model protocol, steered at the output of its prompt encoder."""

import sys
import threading
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path

import numpy as np
import torch
from hydra.utils import instantiate
from omegaconf import OmegaConf
from scipy import signal
from torchaudio.functional import filtfilt

from ittsdemo.models import promptttspp as layout
from ittsdemo.models.promptttspp import STREAM
from ittsdemo.models.protocol import ClipSpec, Conditioning, ModelCard, SeededModel, Stream, Utterance
from ittsdemo.models.upstream import OwnGenerator, content_hash, output_replaced, read_weights
from ittsdemo.runtime.audio import Audio
from ittsdemo.runtime.device import best_device
from ittsdemo.runtime.errors import LoadError
from ittsdemo.runtime.progress import NEVER, StopToken

# These values are those of upstream's demo.
_NOISE = 0.5
_PITCH_FILTER = signal.butter(5, 20, fs=100)
_FEWEST_FRAMES_TO_FILTER = 19
_NLTK_DATA = {"averaged_perceptron_tagger_eng": "taggers", "cmudict": "corpora"}


def _phonemiser() -> Callable[[str], list[str]]:
    import nltk

    def is_there(path: str) -> bool:
        return any(Path(root, path + ending).exists() for root in nltk.data.path for ending in ("", ".zip"))

    if absent := [name for name, kind in _NLTK_DATA.items() if not is_there(f"{kind}/{name}")]:
        raise LoadError(f"promptttspp needs NLTK's data: run python -m nltk.downloader {' '.join(absent)}")
    return import_module("g2p_en").G2p()


def _smoothed(log_pitch: torch.Tensor) -> torch.Tensor:
    """Upstream's own low-pass filter fails under NumPy 2.4."""
    if log_pitch.shape[-1] < _FEWEST_FRAMES_TO_FILTER:
        return log_pitch
    numerator, denominator = map(log_pitch.new_tensor, _PITCH_FILTER)
    return filtfilt(log_pitch, denominator, numerator, clamp=False)


class PromptTTSpp(SeededModel):
    precision = "float32"

    def __init__(self, card: ModelCard, folder: Path) -> None:
        self.card, self._phonemes = card, _phonemiser()
        self.revision = content_hash(folder / name for name in layout.FILES)
        self.device = best_device()
        sys.path.append(str(folder))  # The checkout goes last on the path, since it has an app.py of its own.
        self._text = import_module("promptttspp.text.eng")
        # Upstream would draw a progress bar for every clip.
        vars(import_module("promptttspp.modules.diffusion"))["tqdm"] = lambda steps, **options: steps
        vocoder_config = OmegaConf.load(folder / layout.VOCODER_CONFIG)
        self.network, self.vocoder = (
            instantiate(OmegaConf.load(folder / layout.MODEL_CONFIG)),
            instantiate(vocoder_config),
        )
        weights = read_weights(folder / layout.MODEL_WEIGHTS, "model")
        # transformers before 4.31 saved this constant among BERT's weights.
        self.network.load_state_dict(
            {name: each for name, each in weights.items() if not name.endswith("embeddings.position_ids")}
        )
        self.vocoder.load_state_dict(read_weights(folder / layout.VOCODER_WEIGHTS, "generator"))
        self.network.to(self.device).eval()
        self.vocoder.to(self.device).eval()
        self._mel, self._rate = OmegaConf.load(folder / layout.MEL_STATISTICS), vocoder_config.sampling_rate
        self._lock = threading.Lock()

    @torch.no_grad()
    def encode(self, utterances: Sequence[Utterance], stop: StopToken = NEVER) -> list[Conditioning]:
        styles = {}
        for description in {utterance.description for utterance in utterances}:
            with self._lock:
                style = self.network.prompt_encoder([description], self.device)  # [1, width, 1]
            styles[description] = Stream(style[:, :, 0].cpu().numpy(), np.ones(1, bool))
        return [Conditioning(utterance, {STREAM: styles[utterance.description]}) for utterance in utterances]

    @torch.no_grad()
    def speak(self, specs: Sequence[ClipSpec], stop: StopToken = NEVER) -> list[Audio]:
        return [self._say(spec) for spec in specs]

    def _say(self, spec: ClipSpec) -> Audio:
        description, text = spec.conditioning.utterance
        style = torch.tensor(spec.states(STREAM))[:, :, None]
        with self._lock, output_replaced(self.network.prompt_encoder, style), OwnGenerator(spec.seed, self.device):
            sounds = ("sil" if sound in (",", ".") else sound for sound in self._phonemes(text))
            ids = self._text.text_to_sequence(" ".join(filter(self._text.symbols.__contains__, sounds)))
            options = {"style_prompt": [description], "use_max": True, "noise_scale": _NOISE, "return_f0": True}
            mel, log_pitch, voicing = self.network.infer(torch.tensor([ids], device=self.device), **options)
            pitch = _smoothed(log_pitch).exp().masked_fill(voicing < 0.5, 0)
            waveform = self.vocoder(mel * self._mel.std + self._mel.mean, pitch)
        return Audio(waveform.flatten().cpu().numpy(), self._rate)
