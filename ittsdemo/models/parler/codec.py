"""The decoder half of Parler's audio codec (DAC), on [clips, time, channels].

Weight norm is folded in once. Its activation, Snake, is (u + sin²u) / α with u = α·x, so the division and, where
possible, the product are folded into the layers beside it. On a CPU, long signals go through in pieces that fit its
cache.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import conv2d, linear, pad

from ittsdemo.models.fourier import fourier_plan
from ittsdemo.models.parler.hardware import Hardware
from ittsdemo.runtime.progress import NEVER, StopToken, in_chunks

Stage = Callable[[Tensor], Tensor]

_TAPS, _BLOCK = 7, 16
_OUTPUTS_A_BLOCK = _BLOCK - _TAPS + 1
_PIECE_VALUES_ON_CPU, _PIECE_VALUES_ON_GPU = 800_000, 100_000_000
_FRAMES_AT_ONCE_ON_GPU = 1100  # With one short clip, each kernel would end before the next is launched.


class Codec:
    @staticmethod
    def implements(network: Any) -> bool:
        return network.audio_encoder.config.model_type == "dac_on_the_hub"

    @torch.no_grad()
    def __init__(self, dac: Any, hardware: Hardware) -> None:
        self._hardware, self.samples_a_frame = hardware, int(dac.hop_length)
        books = dac.quantizer.quantizers
        tables = torch.stack([book.out_proj(book.codebook.weight.T[None])[0].T for book in books])
        self._tables = hardware.hold(tables, torch.float32)  # [codebooks, codes, channels]
        first, *blocks, snake, last, _ = dac.decoder.model
        self._stages = [_convolve(None, first, hardware)]
        reach, samples_a_frame = first.padding[0], 1
        for block in blocks:
            activation, upsampling, *units = block.block
            reach += (1 + sum(unit.block[1].padding[0] for unit in units) / upsampling.stride[0]) / samples_a_frame
            samples_a_frame *= upsampling.stride[0]
            self._stages += [
                _upsample(activation, upsampling, hardware),
                *(_residual(unit, hardware) for unit in units),
            ]
        self._stages.append(_convolve(snake, last, hardware))
        # A sample depends on this many frames to either side of it.
        self._reach = math.ceil(reach + last.padding[0] / samples_a_frame)

    def __call__(
        self, clips: Mapping[int, Tensor], stop: StopToken = NEVER, begun: Mapping[int, Tensor] = {}
    ) -> dict[int, Tensor]:
        """Each [codebooks, frames] on the CPU → [samples] on the device, without waiting for it.

        `begun` holds the samples of clips whose first frames were decoded before. Only their ends are decoded again.
        """
        hop, kept = self.samples_a_frame, dict[int, Tensor]()
        by_length: defaultdict[int, dict[int, Tensor]] = defaultdict(dict)
        for number, codes in clips.items():
            codes = codes[:, (codes < self._tables.shape[1]).all(dim=0)]  # A frame with a special token is no sound.
            if number in begun and (settled := len(begun[number]) // hop - self._reach) > self._reach:
                kept[number], codes = begun[number][: settled * hop], codes[:, settled - self._reach :]
            by_length[codes.shape[1]][number] = codes
        waveforms = dict.fromkeys(by_length.pop(0, ()), torch.zeros(1))
        for frames, alike in by_length.items():
            at_once = max(1, _FRAMES_AT_ONCE_ON_GPU // frames) if self._hardware.on_gpu else 1
            for numbers in in_chunks(list(alike), at_once):
                made = self._decode(torch.stack([alike[number] for number in numbers]), stop)
                waveforms.update(zip(numbers, made, strict=True))
        return waveforms | {at: torch.cat([start, waveforms[at][self._reach * hop :]]) for at, start in kept.items()}

    def _decode(self, codes: Tensor, stop: StopToken) -> Tensor:
        device = self._tables.device
        books, codes = torch.arange(codes.shape[1], device=device)[:, None], codes.to(device, non_blocking=True)
        signal = self._tables[books, codes].sum(dim=1).to(self._hardware.dtype)
        for stage in self._stages:
            stop.pause_and_check()
            signal = stage(signal)
        return signal[..., 0].float().tanh()


def _alpha(snake: Any) -> Tensor:
    return snake.alpha.flatten() + 1e-9


def _snake(scaled: Tensor, out: Tensor | None = None) -> Tensor:
    wave = scaled.sin()
    return torch.addcmul(scaled, wave, wave, out=wave if out is None else out)


def _residual(unit: Any, hardware: Hardware) -> Stage:
    before, wide, between, narrow = unit.block
    weight, bias = hardware.hold(narrow.weight[..., 0] / _alpha(between)), hardware.hold(narrow.bias)

    def finish(piece: Tensor, convolved: Tensor, out: Tensor) -> None:
        torch.add(piece, linear(_snake(convolved), weight, bias)[:, : piece.shape[1]], out=out)

    return _convolve(before, wide, hardware, _alpha(between), finish)


def _keep(piece: Tensor, convolved: Tensor, out: Tensor) -> None:
    out.copy_(convolved[:, : piece.shape[1]])


def _convolve(
    snake: Any,
    module: Any,
    hardware: Hardware,
    gain: Tensor | None = None,
    finish: Callable[[Tensor, Tensor, Tensor], None] = _keep,
) -> Stage:
    """Snake, if any, then a convolution whose outputs are multiplied by `gain`. `finish` writes each piece's result."""
    gain = torch.ones_like(module.bias) if gain is None else gain
    weight, bias = module.weight * gain[:, None, None], module.bias * gain
    alpha = None if snake is None else hardware.hold(_alpha(snake))
    weight = weight if snake is None else weight / _alpha(snake)[:, None]
    # The Fourier form is too imprecise in bfloat16, and saves no time on a GPU or where the width changes.
    in_bins = hardware.precision == "float32" and not hardware.on_gpu and module.in_channels == module.out_channels
    convolve = (
        _fourier(weight, bias, module.dilation[0]) if in_bins else _direct(weight, bias, module.dilation[0], hardware)
    )
    margin, whole = module.padding[0], _OUTPUTS_A_BLOCK * module.dilation[0]
    # Wide layers need long pieces, or the time goes to reading their weights.
    values = _PIECE_VALUES_ON_GPU if hardware.on_gpu else _PIECE_VALUES_ON_CPU
    longest = max(values // module.in_channels, 2500) // whole * whole
    channels = module.out_channels

    def stage(signal: Tensor) -> Tensor:
        clips, time, width = signal.shape
        out = signal.new_empty((clips, time, channels))
        for start in range(0, time, longest):
            end = min(time, start + longest)
            # cuDNN makes a plan for each length, so it is given only four an octave.
            step = 2 ** max(6, int(math.log2(end - start)) - 2) if hardware.on_gpu else whole
            window = signal.new_empty((clips, math.ceil((end - start) / step) * step + 2 * margin, width))
            inside, before = signal[:, max(0, start - margin) : end + margin], max(0, margin - start)
            window[:, :before], window[:, before + inside.shape[1] :] = 0, 0
            middle = window[:, before : before + inside.shape[1]]
            if alpha is None:
                middle.copy_(inside)
            else:
                _snake(inside * alpha, middle)
            finish(signal[:, start:end], convolve(window), out[:, start:end])
        return out

    return stage


def _direct(weight: Tensor, bias: Tensor, dilation: int, hardware: Hardware) -> Stage:
    """A convolution without padding. Only the two-dimensional one can read its channels last."""
    weight, bias = hardware.hold(weight.permute(0, 2, 1)), hardware.hold(bias)

    def convolve(signal: Tensor) -> Tensor:
        image, kernel = (each[:, None].permute(0, 3, 1, 2) for each in (signal, weight))
        return conv2d(image, kernel, bias, dilation=(1, dilation))[:, :, 0].mT

    return convolve


def _fourier(weight: Tensor, bias: Tensor, dilation: int) -> Stage:
    """The same as `_direct`, for one clip, seven taps and an output of whole blocks."""
    to_bins, of_taps, to_outputs = map(torch.tensor, fourier_plan(_TAPS, _BLOCK))
    weights, bins = torch.einsum("bt,oit->bio", of_taps, weight).contiguous(), len(to_bins)  # [bins, in, out]

    def convolve(signal: Tensor) -> Tensor:
        # A dilated convolution is `dilation` plain ones, interleaved: they sit side by side in a row here.
        rows = signal.view(signal.shape[1] // dilation, -1)
        blocks = rows.unfold(0, _BLOCK, _OUTPUTS_A_BLOCK)  # [blocks, dilation · in, 16]
        spectra = to_bins @ blocks.permute(2, 0, 1).reshape(_BLOCK, -1)
        products = torch.bmm(spectra.view(bins, -1, signal.shape[2]), weights)
        out = (to_outputs @ products.view(bins, -1)).view(_OUTPUTS_A_BLOCK, len(blocks), dilation, -1).transpose(0, 1)
        return torch.add(out, bias, out=torch.empty(out.shape)).view(1, -1, len(bias))

    return convolve


def _upsample(snake: Any, module: Any, hardware: Hardware) -> Stage:
    """Snake, then a transposed convolution twice as long as its stride: each output mixes two inputs in a row."""
    stride, crop, channels = module.stride[0], module.padding[0], module.out_channels
    taps = (module.weight / _alpha(snake)[:, None, None]).unflatten(2, (2, stride))  # [in, out, 2, stride]
    weight = hardware.hold(taps.permute(3, 1, 2, 0).reshape(stride * channels, -1))
    alpha, bias = hardware.hold(_alpha(snake)), hardware.hold(module.bias.repeat(stride))

    def upsample(signal: Tensor) -> Tensor:
        steps = pad(_snake(signal * alpha), (0, 0, 1, 1))
        out = linear(torch.cat([steps[:, 1:], steps[:, :-1]], dim=2), weight, bias)
        return out.view(len(signal), -1, channels)[:, crop:-crop]

    return upsample
