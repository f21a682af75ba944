"""Starting the page on a ZeroGPU Space. Import this before anything asks about CUDA, since `spaces` patches torch."""

import os
import sys

import spaces

from ittsdemo.models.registry import load_model
from ittsdemo.runtime.errors import UserError
from ittsdemo.ui.hosting.config import PageConfig


@spaces.GPU
def _never_called() -> None:
    """A ZeroGPU Space with no decorated function does not start, and the page's models may all run on the CPU."""


def prepare_zero_gpu() -> PageConfig:
    """ZeroGPU wants its models on CUDA before the page starts."""
    # Each lease is a fork, in which the tokenizers' own threads would be missing.
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    config = PageConfig()
    for card in config.models.values():
        if card.uses_gpu:
            try:
                load_model(card.name)
            except UserError as error:
                # The page still opens, and says the same to whoever asks for this model.
                print(error, file=sys.stderr)
    return config
