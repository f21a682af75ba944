"""The decoder half of Parler's audio codec (DAC), as matrix products on [time, channels].

Weight norm is folded in once. On a CPU, long signals go through in pieces that fit its cache.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad

from ittsdemo.models.fourier import fourier_plan
from ittsdemo.models.parler.hardware import Hardware
from ittsdemo.runtime.progress import NEVER, StopToken

Stage = Callable[[Tensor], Tensor]

_TAPS, _BLOCK = 7, 16
_OUTPUTS_A_BLOCK = _BLOCK - _TAPS + 1
_PIECE_VALUES = {"cpu": 400_000, "cuda": 50_000_000}


class Codec:
    @staticmethod
    def implements(network: Any) -> bool:
        return network.audio_encoder.config.model_type == "dac_on_the_hub"

    @torch.no_grad()
    def __init__(self, dac: Any, hardware: Hardware) -> None:
        self._hardware = hardware
        books = dac.quantizer.quantizers
        tables = torch.stack([book.out_proj(book.codebook.weight.T[None])[0].T for book in books])
        self._tables = hardware.hold(tables, torch.float32)  # [codebooks, codes, channels]
        first, *blocks, snake, last, _ = dac.decoder.model
        self._stages: list[Stage] = [_padded(_direct(first, hardware), first)]
        for block in blocks:
            activation, upsampling, *units = block.block
            self._stages += [
                _snake(activation, hardware),
                _upsample(upsampling, hardware),
                *(_residual(unit, hardware) for unit in units),
            ]
        self._stages += [_snake(snake, hardware), _padded(_direct(last, hardware), last)]

    def __call__(self, codes: Tensor, stop: StopToken = NEVER) -> Tensor:
        """[codebooks, frames] on the CPU → [samples] on the device, without waiting for it."""
        codes = codes[:, (codes < self._tables.shape[1]).all(dim=0)]  # A frame with a special token is no sound.
        if not codes.numel():
            return torch.zeros(1)
        device = self._tables.device
        books, codes = torch.arange(len(codes), device=device)[:, None], codes.to(device, non_blocking=True)
        signal = self._tables[books, codes].sum(dim=0).to(self._hardware.dtype)
        for stage in self._stages:
            stop.pause_and_check()
            signal = stage(signal)
        return signal[:, 0].float().tanh()


def _snake(module: Any, hardware: Hardware) -> Stage:
    alpha, inverse = (hardware.hold(each.flatten()) for each in (module.alpha, (module.alpha + 1e-9).reciprocal()))

    def snake(signal: Tensor) -> Tensor:
        wave = (signal * alpha).sin_().square_()
        return torch.addcmul(signal, wave, inverse, out=wave)

    return snake


def _padded(convolve: Stage, module: Any) -> Stage:
    margin = module.padding[0]
    return lambda signal: convolve(pad(signal, (0, 0, margin, margin)))


def _direct(module: Any, hardware: Hardware) -> Stage:
    """A convolution without padding: one product a tap, on shifted views of the signal."""
    if hardware.on_gpu and module.kernel_size[0] > 1:
        return _side_by_side(module, hardware)
    taps = [hardware.hold(tap) for tap in module.weight.permute(2, 1, 0)]
    bias, dilation = hardware.hold(module.bias), module.dilation[0]

    def convolve(signal: Tensor) -> Tensor:
        length = len(signal) - dilation * (len(taps) - 1)
        out = torch.addmm(bias, signal[:length], taps[0])
        for at in range(1, len(taps)):
            out.addmm_(signal[at * dilation : at * dilation + length], taps[at])
        return out

    return convolve


def _side_by_side(module: Any, hardware: Hardware) -> Stage:
    """The same in one product: launching seven costs more than the copy, and cuDNN plans anew for each length."""
    weight, bias = hardware.hold(module.weight.permute(2, 1, 0).flatten(0, 1)), hardware.hold(module.bias)
    shifts = range(0, module.kernel_size[0] * module.dilation[0], module.dilation[0])

    def convolve(signal: Tensor) -> Tensor:
        length = len(signal) - shifts[-1]
        return torch.addmm(bias, torch.cat([signal[shift : shift + length] for shift in shifts], dim=1), weight)

    return convolve


def _fourier(module: Any) -> Stage:
    """The same as `_direct`, for seven taps and an output of whole blocks."""
    to_bins, of_taps, to_outputs = map(torch.tensor, fourier_plan(_TAPS, _BLOCK))
    weights = torch.einsum("bt,oit->bio", of_taps, module.weight).contiguous()  # [bins, in, out]
    bias, dilation, bins = module.bias.detach(), module.dilation[0], len(to_bins)

    def convolve(signal: Tensor) -> Tensor:
        # A dilated convolution is `dilation` plain ones, interleaved: they sit side by side in a row here.
        blocks = signal.view(len(signal) // dilation, -1).unfold(
            0, _BLOCK, _OUTPUTS_A_BLOCK
        )  # [blocks, dilation · in, 16]
        spectra = to_bins @ blocks.permute(2, 0, 1).reshape(_BLOCK, -1)
        products = torch.bmm(spectra.view(bins, -1, signal.shape[1]), weights)
        out = (to_outputs @ products.view(bins, -1)).view(_OUTPUTS_A_BLOCK, len(blocks), dilation, -1).transpose(0, 1)
        return torch.add(out, bias, out=torch.empty(out.shape)).view(-1, len(bias))

    return convolve


def _residual(unit: Any, hardware: Hardware) -> Stage:
    before, wide, between, narrow = unit.block
    first, second, mix = _snake(before, hardware), _snake(between, hardware), _direct(narrow, hardware)
    # The Fourier form is too imprecise in bfloat16, and saves no time on a GPU.
    convolve = _fourier(wide) if hardware.precision == "float32" and not hardware.on_gpu else _direct(wide, hardware)
    margin, whole = wide.padding[0], _OUTPUTS_A_BLOCK * wide.dilation[0]
    # Wide layers need long pieces, or the time goes to reading their weights.
    piece = max(_PIECE_VALUES[hardware.device] // wide.in_channels, 2500) // whole * whole

    def residual(signal: Tensor) -> Tensor:
        out = torch.empty_like(signal)
        for start in range(0, len(signal), piece):
            length = min(piece, len(signal) - start)
            low, high = start - margin, start + length + -length % whole + margin
            window = first(signal[max(0, low) : high])
            if low < 0 or high > len(signal):
                window = pad(window, (0, 0, max(0, -low), max(0, high - len(signal))))
            torch.add(
                signal[start : start + length], mix(second(convolve(window)[:length])), out=out[start : start + length]
            )
        return out

    return residual


def _upsample(module: Any, hardware: Hardware) -> Stage:
    """A transposed convolution twice as long as its stride: each output mixes one input and the one before."""
    stride, crop, channels = module.stride[0], module.padding[0], module.out_channels
    current, previous = map(hardware.hold, module.weight.permute(0, 2, 1).reshape(module.in_channels, 2, -1).unbind(1))
    bias = hardware.hold(module.bias.repeat(stride))

    def upsample(signal: Tensor) -> Tensor:
        out = bias.repeat(len(signal) + 1, 1)
        out[:-1].addmm_(signal, current)
        out[1:].addmm_(signal, previous)
        return out.view(-1, channels)[crop:-crop]

    return upsample
