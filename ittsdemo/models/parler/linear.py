"""Linear layers for a few rows at a time on a CPU, where the time goes to reading the weights."""

import platform
from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor


@cache
def private_kernel_works(check: Callable[..., bool], *arguments: object) -> bool:
    """PyTorch may change or drop a private kernel in any release, so each is tried once before it is relied on."""
    try:
        return check(*arguments)
    except (AttributeError, RuntimeError, TypeError):
        return False


def _packed_product(dtype: torch.dtype) -> bool:
    """oneDNN keeps a weight in the order that its kernel reads. The public product repacks it on every call."""
    weight, inputs = torch.arange(256, dtype=dtype).view(16, 16) % 7, torch.ones(1, 16, dtype=dtype)
    packed = torch.ops.mkldnn._reorder_linear_weight(weight, 16)
    product = torch.ops.mkldnn._linear_pointwise(inputs, packed, None, "none", [], "")
    return platform.machine().lower() in ("x86_64", "amd64") and torch.allclose(product, inputs @ weight.T)


def _int8_product() -> bool:
    product = torch._weight_int8pack_mm(
        torch.ones(1, 32).bfloat16(), torch.ones(16, 32).char(), torch.ones(16).bfloat16()
    )
    return bool((product == 32).all())


def has_int8_kernel() -> bool:
    return private_kernel_works(_int8_product)


class Dense(torch.nn.Module):
    """Computes in the weight's precision. Its output is in its input's."""

    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        self._dtype = weight.dtype
        self._packed = weight.is_cpu and private_kernel_works(_packed_product, weight.dtype)
        self._weight = torch.ops.mkldnn._reorder_linear_weight(weight, 32) if self._packed else weight

    def forward(self, states: Tensor) -> Tensor:
        inputs = states.to(self._dtype)
        if self._packed:
            return torch.ops.mkldnn._linear_pointwise(inputs, self._weight, None, "none", [], "").to(states.dtype)
        return torch.nn.functional.linear(inputs, self._weight).to(states.dtype)

    def unpacked(self) -> Tensor:
        return (self._weight.to_dense() if self._packed else self._weight).float()


class Int8(torch.nn.Module):
    """Weights rounded to 8 bits, with one scale an output, so there is a quarter as much to read."""

    def __init__(self, dense: Dense) -> None:
        super().__init__()
        weight = dense.unpacked()
        self._scales = (weight.abs().amax(dim=1).clamp(min=1e-12) / 127).bfloat16()
        self._weight = (weight / self._scales[:, None]).round().clamp(-127, 127).to(torch.int8)

    def forward(self, states: Tensor) -> Tensor:
        # Only the bfloat16 kernel is vectorised.
        product = torch._weight_int8pack_mm(states.flatten(0, -2).bfloat16(), self._weight, self._scales)
        return product.float().unflatten(0, states.shape[:-1])
