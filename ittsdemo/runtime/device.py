"""Where the larger scorers run."""

import os


def on_zero_gpu() -> bool:
    return os.environ.get("SPACES_ZERO_GPU", "").lower() in ("1", "t", "true")


def scoring_device() -> str:
    """ZeroGPU lends its GPU only inside wrapped calls, and scorers run outside them."""
    import torch

    return "cuda" if torch.cuda.is_available() and not on_zero_gpu() else "cpu"
