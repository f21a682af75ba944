"""Our Parler loop against stock `generate()`, from text to waveform, on the GPU if there is one."""

import argparse
import copy
import json
from functools import partial
from typing import Any

import numpy as np
import torch

from benchmarks.parler_sides import adapter, jobs_of, ours, stock, timed
from benchmarks.random_parler import SIZES, random_checkpoint
from ittsdemo.models.parler.checkpoint import Checkpoint
from ittsdemo.models.parler.hardware import is_fast_at_bfloat16
from ittsdemo.runtime.device import best_device

PAIR = jobs_of([3]) * 2


def compared(checkpoint: Checkpoint, clips: int, batch_sizes: list[int]) -> dict[str, Any]:
    # The clips are sorted by length, which is the best that a user of `generate()` could do.
    audit, rivals = jobs_of(np.linspace(1.5, 6, clips).tolist()), {"float32": checkpoint}
    if is_fast_at_bfloat16(best_device()):  # Elsewhere it is far slower than float32.
        rivals["bfloat16"] = checkpoint._replace(network=copy.deepcopy(checkpoint.network).bfloat16())
    pairs = {
        name: timed(f"stock pair, {name}", partial(stock, each, batch_size=1), PAIR) for name, each in rivals.items()
    }
    best = list(rivals)[-1]
    audits = {
        size: timed(f"stock audit, {best}, batch {size}", partial(stock, rivals[best], batch_size=size), audit)
        for size in batch_sizes
    }
    model = adapter(checkpoint)
    listening = model.for_listening()
    our_pair = timed(f"our pair, {listening.precision}", partial(ours, listening), PAIR, runs=3)
    our_audit = timed(f"our audit, {model.precision}", partial(ours, model), audit)
    return {
        "pair_speedup": {name: round(seconds / our_pair, 2) for name, seconds in pairs.items()},
        "audit_speedup": round(min(audits.values()) / our_audit, 2),
        "stock_at_its_best": f"{best}, batch {min(audits, key=audits.__getitem__)}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a third of the clips, and one batch size for stock")
    parser.add_argument("--size", choices=SIZES, default="mini")
    options = parser.parse_args()
    # Stock is quicker without cuDNN's attention, which builds a plan for each new length.
    torch.backends.cuda.enable_cudnn_sdp(False)
    clips = 768 if best_device() == "cuda" else 24
    sizes = [clips // 3] if options.quick else [clips // 3, clips // 2, clips]
    results = compared(random_checkpoint(options.size), sizes[-1], sizes)
    print(json.dumps(results | {"size": options.size, "weights": "random"}))


if __name__ == "__main__":
    main()
