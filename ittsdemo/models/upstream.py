"""Handling networks that another project defines."""

import hashlib
import pickle
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.overrides import TorchFunctionMode

from ittsdemo.runtime.errors import LoadError
from ittsdemo.runtime.seeds import digest

# Trainers save their learning rate beside the weights, at times as a float of NumPy 1 or 2.
_SCALAR = np.float64(0).__reduce__()[0]
_NUMPY_FLOATS: list[Any] = [_SCALAR, (_SCALAR, "numpy.core.multiarray.scalar"), np.dtype, np.dtypes.Float64DType]


def read_weights(path: Path, key: str | None = None) -> dict[str, torch.Tensor]:
    try:
        with torch.serialization.safe_globals(_NUMPY_FLOATS):
            saved = torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise LoadError(
            f"{path.name} is damaged or holds more than weights, and loading it could run any code."
        ) from error
    return saved[key] if key else saved


def content_hash(paths: Iterable[Path]) -> str:
    hashes = []
    for path in paths:
        with path.open("rb") as file:
            hashes.append(hashlib.file_digest(file, "sha256").hexdigest())
    return digest(*hashes)


class OwnGenerator(TorchFunctionMode):
    """Within this block, this thread's `rand`, `randn` and their `_like` forms draw from a generator of its own.

    Seeding torch's global generator is not enough, since other threads draw from it at the same time.
    """

    def __init__(self, seed: int, device: str) -> None:
        super().__init__()
        self._generator = torch.Generator(device).manual_seed(seed)

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        options = kwargs or {}
        if function in (torch.rand, torch.randn):
            return function(*args, **options | {"generator": self._generator})
        # These two take no generator in torch 2.8.
        if function is torch.rand_like:
            return torch.empty_like(*args, **options).uniform_(generator=self._generator)
        if function is torch.randn_like:
            return torch.empty_like(*args, **options).normal_(generator=self._generator)
        return function(*args, **options)


@contextmanager
def output_replaced(module: Any, output: torch.Tensor) -> Iterator[None]:
    """Within this block, the module gives `output`. Hold the model's lock around it."""
    hook = module.register_forward_hook(lambda module, inputs, own: output.to(own))
    try:
        yield
    finally:
        hook.remove()
