"""Where Parler runs, and in what precision."""

import os
from typing import NamedTuple

import torch
from torch import Tensor

from ittsdemo.models.parler.linear import has_int8_kernel, private_kernel_works
from ittsdemo.runtime.device import best_device
from ittsdemo.runtime.errors import InputError

_NARROWEST_WORTH_QUANTISING = 512


class Hardware(NamedTuple):
    device: str
    precision: str
    int8_allowed: bool = False  # Whether listening may use int8 weights.

    @classmethod
    def for_width(cls, width: int) -> "Hardware":
        forced, device = os.environ.get("ITTSDEMO_PARLER_PRECISION", ""), best_device()
        if forced not in ("", "float32", "bfloat16"):
            raise InputError("ITTSDEMO_PARLER_PRECISION must be float32 or bfloat16.")
        if forced or width < _NARROWEST_WORTH_QUANTISING:
            return cls(device, forced or "float32")
        return cls(
            device,
            "bfloat16" if is_fast_at_bfloat16(device) else "float32",
            int8_allowed=device == "cpu" and has_int8_kernel(),
        )

    @property
    def on_gpu(self) -> bool:
        return self.device == "cuda"

    @property
    def dtype(self) -> torch.dtype:
        return getattr(torch, self.precision)

    @property
    def state_dtype(self) -> torch.dtype:
        """Of what passes between layers. On a GPU each conversion is one more kernel in every step."""
        return self.dtype if self.on_gpu else torch.float32

    def hold(self, weight: Tensor, dtype: torch.dtype | None = None) -> Tensor:
        """Weights are moved last: ZeroGPU has no GPU to compute on while a model loads."""
        return weight.detach().to(dtype or self.dtype).contiguous().to(self.device)


def is_fast_at_bfloat16(device: str) -> bool:
    return torch.cuda.get_device_capability() >= (8, 0) if device == "cuda" else private_kernel_works(_cpu_has_bfloat16)


def _cpu_has_bfloat16() -> bool:
    return torch.cpu._is_avx512_bf16_supported()
