"""Handling networks that another project defines."""

import hashlib
import pickle
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ittsdemo.errors import LoadError
from ittsdemo.seeds import digest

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


@contextmanager
def giving(module: Any, output: torch.Tensor) -> Iterator[None]:
    """Within this block, the module gives `output`. Hold the model's lock around it."""
    hook = module.register_forward_hook(lambda module, inputs, own: output.to(own))
    try:
        yield
    finally:
        hook.remove()
