"""`whisper-probe`: a linear probe on the first encoder layer of Whisper tiny."""

import numpy as np
import torch
from safetensors import safe_open
from safetensors.numpy import load as load_arrays
from scipy.special import expit
from torch.nn.functional import gelu
from transformers import WhisperConfig
from transformers.audio_utils import mel_filter_bank
from transformers.models.whisper.modeling_whisper import WhisperEncoder

from ittsdemo.runtime.hub import fetch
from ittsdemo.runtime.paths import PRECOMPUTED
from ittsdemo.runtime.progress import Progress, silent
from ittsdemo.runtime.seeds import digest
from ittsdemo.scoring.judge import Classifier
from ittsdemo.scoring.voicing import RATE, track_voicing

REPO, REVISION = "openai/whisper-tiny", "169d4a4341b33bc18d8881c4b69c2e104e1cc0af"
WEIGHTS = PRECOMPUTED / "whisper-probe" / "weights.safetensors"
_WINDOW = 4 * RATE  # The longest clip that the probe was fitted on.


class WhisperFeatures:
    """Later layers hold the words, and lose the voice."""

    def __init__(self, progress: Progress = silent) -> None:
        folder = fetch(REPO, REVISION, ["config.json", "model.safetensors"], progress)
        config = WhisperConfig.from_pretrained(folder, encoder_layers=1)
        self._encoder = WhisperEncoder(config).eval()
        with safe_open(folder / "model.safetensors", "pt") as file:
            names = self._encoder.state_dict()
            self._encoder.load_state_dict({name: file.get_tensor(f"model.encoder.{name}") for name in names})
        filters = mel_filter_bank(201, config.num_mel_bins, 0, RATE / 2, RATE, norm="slaney", mel_scale="slaney")
        self._filters = torch.tensor(filters.T, dtype=torch.float32)

    def __call__(self, speech: np.ndarray) -> np.ndarray:
        """The mean state over the frames that are louder than the background."""
        speech = (speech - speech.mean()) * (0.08 / speech.std())
        windows = np.array_split(speech, -(-len(speech) // _WINDOW))
        return np.concatenate([self._active_states(window) for window in windows]).mean(axis=0)

    @torch.inference_mode()
    def _active_states(self, samples: np.ndarray) -> np.ndarray:
        # Whisper's own front end and `forward` insist on 30 s, most of which would be padding.
        waveform = torch.tensor(samples, dtype=torch.float32)
        spectrum = torch.stft(waveform, 400, 160, window=torch.hann_window(400), return_complex=True)[:, :-1]
        mel = (self._filters @ spectrum.abs() ** 2).clamp(min=1e-10).log10()
        mel = (torch.maximum(mel, mel.max() - 8) + 4) / 4
        encoder = self._encoder
        states = gelu(encoder.conv2(gelu(encoder.conv1(mel[None])))).transpose(1, 2)  # [1, frames, width]
        frames = states.shape[1]
        states = encoder.layers[0](states + encoder.embed_positions.weight[:frames], None, None)[0]
        return states[0].numpy()[track_voicing(samples).active[:frames]]


def load(progress: Progress) -> Classifier:
    features, stored = WhisperFeatures(progress), WEIGHTS.read_bytes()
    probe = load_arrays(stored)
    return Classifier(
        f"{REPO}@{REVISION[:8]}+probe@{digest(stored)[:8]}",
        lambda speech: float(expit(features(speech) @ probe["weight"] + probe["bias"][0])),
    )
