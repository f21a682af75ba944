"""Our Parler adapter against stock `generate()`, from text to waveform, on the GPU if there is one."""

import argparse
import copy
import json
from functools import partial
from typing import Any

import numpy as np
import torch
from transformers import StaticCache

from benchmarks.parler_sides import Job, adapter, jobs_of, ours, stock, timed
from benchmarks.random_parler import BOS, SIZES, random_checkpoint
from ittsdemo.models.parler import STREAM
from ittsdemo.models.parler.adapter import Parler
from ittsdemo.models.parler.batch import Row, prefill
from ittsdemo.models.parler.checkpoint import Checkpoint
from ittsdemo.models.parler.fast import Fast
from ittsdemo.models.parler.hardware import is_fast_at_bfloat16
from ittsdemo.runtime.device import best_device

PAIR, LADDER = jobs_of([3]) * 2, jobs_of([3]) * 11
AUTHORS_BATCH = 8


def audit_of(clips: int) -> list[Job]:
    return jobs_of(np.linspace(1.5, 6, clips).tolist())


def halved(checkpoint: Checkpoint) -> Checkpoint:
    return checkpoint._replace(network=copy.deepcopy(checkpoint.network).bfloat16())


def on_cpu(checkpoint: Checkpoint, quick: bool) -> dict[str, Any]:
    audit, rivals = audit_of(8 if quick else 24), {"float32": checkpoint}
    if is_fast_at_bfloat16("cpu"):  # Elsewhere it is far slower than float32.
        rivals["bfloat16"] = halved(checkpoint)
    pair = {
        name: timed(f"stock pair, {name}", partial(stock, each, batch_size=1), PAIR) for name, each in rivals.items()
    }
    best = min(pair, key=pair.__getitem__)
    audits = [
        timed(f"stock audit, {best}, batch {size}", partial(stock, rivals[best], batch_size=size), audit)
        for size in ((8,) if quick else (12, 24))
    ]
    model = adapter(checkpoint)
    listening = model.for_listening()
    our_pair = timed(f"our pair, {listening.precision}", partial(ours, listening), PAIR, runs=1 if quick else 3)
    our_audit = timed(f"our audit, {model.precision}", partial(ours, model), audit)
    return {
        "pair_speedup": pair["float32"] / our_pair,
        "pair_speedup_bfloat16": pair["bfloat16"] / our_pair if "bfloat16" in pair else None,
        "audit_speedup": min(audits) / our_audit,
        "pair_seconds": our_pair,
        "audit_seconds": our_audit,
        "audit_precision": model.precision,
        "int8_error": rounding_error(model, listening),
    }


def on_gpu(checkpoint: Checkpoint, quick: bool) -> dict[str, Any]:
    audit, half = audit_of(512), halved(checkpoint)
    # Stock is quicker without cuDNN's attention, which builds a plan for each new length.
    torch.backends.cuda.enable_cudnn_sdp(False)
    pair = timed("stock pair, float32", partial(stock, checkpoint, batch_size=1), PAIR)
    # All 64 batches would take many minutes. These four are evenly spaced in length.
    sample = [job for at, job in enumerate(audit) if (at - 60) % 128 < AUTHORS_BATCH]
    share = sum(job.frames for job in sample) / sum(job.frames for job in audit)
    authors = timed("stock, batch 8, a sample", partial(stock, half, batch_size=AUTHORS_BATCH), sample) / share
    audits = {
        f"batch {size}": timed(f"stock audit, batch {size}", partial(stock, half, batch_size=size), audit)
        for size in ((256,) if quick else (256, 512))
    }
    torch.cuda.empty_cache()

    model = adapter(checkpoint)
    our_pair, our_ladder, our_audit = (
        timed(f"our {name}, {model.precision}", partial(ours, model), jobs, runs=3)
        for name, jobs in (("pair", PAIR), ("ladder", LADDER), ("audit", audit))
    )
    if not quick:
        audits["compiled"] = compiled_audit(half, audit, 256)
    return {
        "pair_speedup": pair / our_pair,
        "audit_speedup": min(audits.values()) / our_audit,
        "audit_speedup_batch_8": authors / our_audit,
        "stock_at_its_best": min(audits, key=audits.__getitem__),
        "pair_seconds": our_pair,
        "ladder_seconds": our_ladder,
        "audit_seconds": our_audit,
        "audit_precision": model.precision,
        "gpu": torch.cuda.get_device_name(),
    }


def compiled_audit(checkpoint: Checkpoint, audit: list[Job], batch_size: int) -> float:
    """The recipe of parler-tts's INFERENCE.md. Compiling and recording its graphs take two passes, not counted."""
    network = checkpoint.network
    # parler-tts reads a name that the transformers it pins has dropped, so its second call would fail.
    StaticCache.max_batch_size = property(lambda cache: cache.batch_size)
    network.generation_config.cache_implementation = "static"
    network.forward = torch.compile(network.forward, mode="reduce-overhead")
    speak = partial(stock, checkpoint, batch_size=batch_size, padded_like=audit)
    return timed(f"stock audit, compiled, batch {batch_size}", speak, audit, warm_ups=[audit[-batch_size:]] * 2)


@torch.inference_mode()
def rounding_error(model: Parler, listening: Parler) -> dict[str, float]:
    """Of int8 weights against the model's own, on the logits of a first step."""
    assert isinstance(model.engine, Fast) and isinstance(listening.engine, Fast)
    lines = [job.line for job in jobs_of([2] * 8)]
    descriptions = [torch.tensor(each.streams[STREAM].states) for each in model.encode(lines)]
    rows = [Row(at, torch.zeros(descriptions[0].shape[1]), range(at + 3, at + 12), 0, 0) for at in range(len(lines))]
    exact, rounded = (prefill(each.decoder, descriptions, rows, BOS)[0] for each in (model.engine, listening.engine))
    divergence = (exact.softmax(-1) * (exact.log_softmax(-1) - rounded.log_softmax(-1))).sum(-1).mean()
    return {"relative": round(float((rounded - exact).norm() / exact.norm()), 4), "kl": round(float(divergence), 6)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one batch size for stock, and no compiling")
    parser.add_argument("--size", choices=SIZES, default="mini")
    options = parser.parse_args()
    compare = on_gpu if best_device() == "cuda" else on_cpu
    results = compare(random_checkpoint(options.size), options.quick) | {"size": options.size, "weights": "random"}
    print(json.dumps({name: round(each, 2) if isinstance(each, float) else each for name, each in results.items()}))


if __name__ == "__main__":
    main()
