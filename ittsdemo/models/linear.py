"""Linear layers for a few rows at a time on a CPU, where the time goes to reading the weights."""

import platform

import torch
from torch import Tensor

# oneDNN keeps a weight in the order that its kernel reads. The usual product repacks it on every call.
_CAN_PACK = torch.backends.mkldnn.is_available() and platform.machine().lower() in ("x86_64", "amd64")


class Dense(torch.nn.Module):
    """Computes in the weight's precision. Its output is in its input's."""

    def __init__(self, weight: Tensor, bias: Tensor | None = None) -> None:
        super().__init__()
        self._dtype, self._bias = weight.dtype, bias
        self._packed = _CAN_PACK and weight.dtype == torch.float32 and weight.device.type == "cpu"
        self._weight = torch.ops.mkldnn._reorder_linear_weight(weight, 16) if self._packed else weight

    def forward(self, states: Tensor) -> Tensor:
        inputs = states.to(self._dtype)
        if self._packed:
            return torch.ops.mkldnn._linear_pointwise(inputs, self._weight, self._bias, "none", [], "")
        return torch.nn.functional.linear(inputs, self._weight, self._bias).to(states.dtype)

    def unpacked(self) -> Tensor:
        return (self._weight.to_dense() if self._packed else self._weight).float()


class Int8(torch.nn.Module):
    """Weights rounded to 8 bits, with one scale an output: a quarter of the reading."""

    def __init__(self, dense: Dense) -> None:
        super().__init__()
        weight = dense.unpacked()
        self._scales = (weight.abs().amax(dim=1).clamp(min=1e-12) / 127).bfloat16()
        self._weight = (weight / self._scales[:, None]).round().clamp(-127, 127).to(torch.int8)

    def forward(self, states: Tensor) -> Tensor:
        # Only the bfloat16 kernel is vectorised.
        product = torch._weight_int8pack_mm(states.flatten(0, -2).bfloat16(), self._weight, self._scales)
        return product.float().unflatten(0, states.shape[:-1])


def pack_linears(network: torch.nn.Module) -> None:
    for parent in list(network.modules()):
        for name, child in parent.named_children():
            if isinstance(child, torch.nn.Linear):
                setattr(parent, name, Dense(child.weight.detach(), None if child.bias is None else child.bias.detach()))
