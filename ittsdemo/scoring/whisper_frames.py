"""What `whisper-probe` hears of each voiced frame: Whisper tiny's encoder states, and the pitch."""

import numpy as np
import torch
from safetensors import safe_open
from torch.nn.functional import gelu
from transformers import WhisperConfig
from transformers.audio_utils import mel_filter_bank
from transformers.models.whisper.modeling_whisper import WhisperEncoder

from ittsdemo.runtime.hub import fetch
from ittsdemo.runtime.progress import Progress, silent
from ittsdemo.scoring.voicing import HOP, RATE, Voicing, track_voicing

REPO, REVISION = "openai/whisper-tiny", "169d4a4341b33bc18d8881c4b69c2e104e1cc0af"
DEPTHS = (0, 2)  # Encoder layers passed. Probes at these two depths seldom err on the same voice.
_WINDOW_FRAMES = 60  # States depend on their context, so a long clip is heard in pieces as short as those of the fit.
_MOST_WINDOWS = 3  # The most voiced ones. More would add time, and seldom change a label.
_PITCH_BANDS = np.linspace(6, 9, 13)  # In octaves: 64 to 512 Hz.


class WhisperFrames:
    def __init__(self, progress: Progress = silent) -> None:
        folder = fetch(REPO, REVISION, ["config.json", "model.safetensors"], progress)
        config = WhisperConfig.from_pretrained(folder, encoder_layers=max(DEPTHS))
        # On a real device, initial weights would be drawn from the global generator, which speech models rely on.
        with torch.device("meta"):
            self._encoder = WhisperEncoder(config).eval()
        with safe_open(folder / "model.safetensors", "pt") as file:
            weights = {name: file.get_tensor(f"model.encoder.{name}").clone() for name in self._encoder.state_dict()}
        self._encoder.load_state_dict(weights, assign=True)
        filters = mel_filter_bank(201, config.num_mel_bins, 0, RATE / 2, RATE, norm="slaney", mel_scale="slaney")
        self._filters = torch.tensor(filters.T, dtype=torch.float32)

    def __call__(self, speech: np.ndarray) -> np.ndarray:
        """[depths, frames, features], of 16 kHz speech."""
        speech = (speech - speech.mean()) * (0.08 / speech.std())
        voicing = track_voicing(speech)
        heard = _heard(voicing)[: len(speech) // HOP]
        windows = np.array_split(np.arange(len(heard)), -(-len(heard) // _WINDOW_FRAMES))
        windows = sorted(windows, key=lambda frames: -heard[frames].sum())[:_MOST_WINDOWS]
        states = np.hstack([self._states(speech[frames[0] * HOP : (frames[-1] + 1) * HOP]) for frames in windows])
        frames = np.concatenate(windows)
        pitch = np.exp(-(((np.log2(voicing.hertz[frames, None]) - _PITCH_BANDS) / 0.25) ** 2) / 2)
        return np.dstack([states, np.stack([pitch] * len(DEPTHS))])[:, heard[frames]].astype(np.float32)

    @torch.inference_mode()
    def _states(self, samples: np.ndarray) -> np.ndarray:
        # Whisper's own front end and `forward` insist on 30 s, most of which would be padding.
        waveform = torch.tensor(samples, dtype=torch.float32)
        spectrum = torch.stft(waveform, 400, 160, window=torch.hann_window(400), return_complex=True)[:, :-1]
        mel = (self._filters @ spectrum.abs() ** 2).clamp(min=1e-10).log10()
        mel = (torch.maximum(mel, mel.max() - 8) + 4) / 4
        encoder = self._encoder
        states = [gelu(encoder.conv2(gelu(encoder.conv1(mel[None])))).transpose(1, 2)]  # [1, frames, width]
        state = states[0] + encoder.embed_positions.weight[: states[0].shape[1]]
        for layer in encoder.layers:
            states.append(state := layer(state, None, None)[0])
        return torch.cat([states[depth] for depth in DEPTHS]).numpy()


def _heard(voicing: Voicing) -> np.ndarray:
    """A clipped word can be too brief to give a voiced frame, and is then heard wherever it is loud."""
    return voicing.voiced if voicing.voiced[:-1].any() else voicing.active
