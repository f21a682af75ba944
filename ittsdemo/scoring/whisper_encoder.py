"""The first layers of Whisper tiny's encoder, on pieces of any length. Whisper's own code insists on 30 s."""

import numpy as np
from safetensors import safe_open

from ittsdemo.runtime.hub import fetch
from ittsdemo.runtime.progress import Progress, silent
from ittsdemo.scoring.signals import (
    Array,
    Signals,
    beside,
    framed,
    library_of,
    padded,
    placed,
    softmax,
    to_spectrum,
    within,
)
from ittsdemo.scoring.voicing import HOP, RATE

REPO, REVISION = "openai/whisper-tiny", "169d4a4341b33bc18d8881c4b69c2e104e1cc0af"
LAYERS = 2
_HEADS, _MELS, _SPECTRUM, _STEP = 6, 80, 400, HOP // 2
_PARTS = tuple(f"model.encoder.{part}" for part in ("conv", "embed", *(f"layers.{at}." for at in range(LAYERS))))


class WhisperEncoder:
    def __init__(self, progress: Progress = silent, device: str | None = None) -> None:
        with safe_open(fetch(REPO, REVISION, ["model.safetensors"], progress) / "model.safetensors", "np") as file:
            names = [name for name in file.keys() if name.startswith(_PARTS)]  # noqa: SIM118 (It is not a dict.)
            weights = {name.removeprefix("model.encoder."): file.get_tensor(name) for name in names}
        # A convolution becomes one product with the inputs of its three taps side by side.
        for name in ("conv1.weight", "conv2.weight"):
            weights[name] = weights[name].swapaxes(1, 2).reshape(len(weights[name]), -1)
        weights |= {"mel.weight": _mel_filters(), "window": np.hanning(_SPECTRUM + 1)[:-1]}
        self._weights = {name: placed(weight.astype(np.float32), device) for name, weight in weights.items()}

    def __call__(self, pieces: Signals) -> list[Array]:
        """The states after the convolutions and after each layer, [pieces, frames, width]. Pieces are whole frames."""
        states = self._log_mel(pieces)
        for name, stride in (("conv1", 1), ("conv2", 2)):
            steps = padded(states * within(states, pieces.lengths // _STEP)[..., None], 1, 1)
            taps = [steps[:, at : at + states.shape[1] : stride] for at in range(3)]
            states = _gelu(self._linear(name, library_of(states).concat(taps, axis=2)))
        by_depth, hidden = [states], ~within(states, pieces.lengths // HOP)[:, None, None]
        states = states + self._weights["embed_positions.weight"][: states.shape[1]]
        for layer in (f"layers.{at}" for at in range(LAYERS)):
            states = states + self._attend(
                f"{layer}.self_attn", self._norm(f"{layer}.self_attn_layer_norm", states), hidden
            )
            inner = _gelu(self._linear(f"{layer}.fc1", self._norm(f"{layer}.final_layer_norm", states)))
            by_depth.append(states := states + self._linear(f"{layer}.fc2", inner))
        return by_depth

    def _log_mel(self, pieces: Signals) -> Array:
        samples, xp = pieces.samples, library_of(pieces.samples)
        # Each piece is mirrored at both of its own ends.
        times = xp.arange(-_SPECTRUM // 2, samples.shape[1] + _SPECTRUM // 2 - 1, device=samples.device)
        last, rows = beside(samples, pieces.lengths[:, None] - 1), beside(samples, np.arange(len(samples))[:, None])
        frames = framed(samples[rows, (last - abs(last - abs(times))).clip(min=0)], _SPECTRUM, _STEP)
        power = self._linear("mel", _SPECTRUM * abs(to_spectrum(frames * self._weights["window"])) ** 2)
        mel = xp.log10((power * within(power, pieces.lengths // _STEP)[..., None]).clip(min=1e-10))
        return (xp.maximum(mel, xp.amax(mel, axis=(1, 2), keepdims=True) - 8) + 4) / 4

    def _attend(self, name: str, states: Array, hidden: Array) -> Array:
        query, keys, values = (
            self._linear(f"{name}.{part}_proj", states).reshape(*states.shape[:2], _HEADS, -1).swapaxes(1, 2)
            for part in "qkv"
        )
        scores = library_of(states).where(hidden, -np.inf, query @ keys.mT * query.shape[-1] ** -0.5)
        return self._linear(f"{name}.out_proj", (softmax(scores) @ values).swapaxes(1, 2).reshape(states.shape))

    def _linear(self, name: str, states: Array) -> Array:
        product = states.reshape(-1, states.shape[-1]) @ self._weights[f"{name}.weight"].T
        return product.reshape(*states.shape[:-1], -1) + self._weights.get(f"{name}.bias", 0)

    def _norm(self, name: str, states: Array) -> Array:
        centred = states - states.mean(axis=-1, keepdims=True)
        scaled = centred * ((centred * centred).mean(axis=-1, keepdims=True) + 1e-5) ** -0.5
        return scaled * self._weights[f"{name}.weight"] + self._weights[f"{name}.bias"]


def _gelu(values: Array) -> Array:
    """NumPy has no erf, so this uses formula 7.1.26 of Abramowitz and Stegun, which is as exact as float32."""
    t = 1 / (1 + 0.2316419 * (size := abs(values)))
    series = t * (0.127414796 + t * (-0.142248368 + t * (0.710706871 + t * (-0.726576014 + t * 0.530702714))))
    return values.clip(min=0) - size * series * library_of(values).exp(-0.5 * size * size)


def _mel_filters() -> np.ndarray:
    """[mels, bins]. Slaney's scale is linear up to 1 kHz, which is mel 15, and logarithmic above."""
    mels = np.linspace(0, 15 + 27 * np.log(RATE / 2000) / np.log(6.4), _MELS + 2)
    edges, bins = (
        np.where(mels < 15, mels * 200 / 3, 1000 * 6.4 ** ((mels - 15) / 27)),
        np.fft.rfftfreq(_SPECTRUM, 1 / RATE),
    )
    return np.array(
        [np.interp(bins, edges[at : at + 3], [0, 2 / (edges[at + 2] - edges[at]), 0]) for at in range(_MELS)]
    )
