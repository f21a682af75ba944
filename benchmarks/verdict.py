"""The time to a verdict for each of 60 jobs: `ittsdemo audit` against stock `generate()` with the same judge.

The weights are random and the labels simulated. RECORDINGS is a folder of real speech, which the judge hears in place
of the noise that such weights make. Verdicts are at 10 pp, and stock gets the fixed design that gives as many.
Each side runs in a process of its own, and is timed from that process's start.
"""

import argparse
import json
import multiprocessing
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from itertools import cycle, islice
from pathlib import Path
from typing import Any

Times = dict[str, Any]


def prepare(size: str, recordings: Path, scratch: Path) -> Times:
    """The first load is made here, since its comparison with stock is not repeated."""
    from benchmarks.random_parler import save_random
    from benchmarks.recorded_parler import DESCRIPTIONS, TEXT, save_recordings
    from ittsdemo.models.registry import load_model

    save_random(size, str(scratch / "model"))
    save_recordings(recordings, scratch / "voices.npz")
    rows = [{"description": each, "descriptor": f"job {at}", "text": TEXT} for at, each in enumerate(DESCRIPTIONS)]
    (scratch / "jobs.json").write_text(json.dumps(rows))
    model = load_model(str(scratch / "model"))
    return {"device": model.device, "precision": model.precision}


def stock_side(scratch: Path, batch_size: int) -> Times:
    """One batch is timed, with its judging. On a GPU it is compiled, by the recipe of parler-tts's INFERENCE.md."""
    import torch
    from parler_tts import ParlerTTSForConditionalGeneration
    from transformers import AutoTokenizer, StaticCache

    from benchmarks.parler_sides import jobs_of, stock
    from benchmarks.recorded_parler import DESCRIPTIONS, RATE, Recordings, job_of
    from ittsdemo.models.parler.checkpoint import Checkpoint
    from ittsdemo.models.parler.hardware import is_fast_at_bfloat16
    from ittsdemo.runtime.audio import Audio
    from ittsdemo.runtime.device import best_device
    from ittsdemo.scoring.judge import judge_each, load_judge

    device, tokenizer = best_device(), AutoTokenizer.from_pretrained(scratch / "model")
    dtype = torch.bfloat16 if is_fast_at_bfloat16(device) else torch.float32
    network = ParlerTTSForConditionalGeneration.from_pretrained(scratch / "model").to(device, dtype)
    checkpoint, judge, recordings = (
        Checkpoint(network, tokenizer, tokenizer, ""),
        load_judge(),
        Recordings(scratch / "voices.npz"),
    )
    jobs = [job_of(each, seed) for seed, each in enumerate(islice(cycle(DESCRIPTIONS), batch_size))]
    loaded = time.time()
    if device == "cuda":
        torch.backends.cuda.enable_cudnn_sdp(False)  # It would build a plan for each new length.
        # parler-tts reads a name that the transformers it pins has dropped, so its second call would fail.
        StaticCache.max_batch_size = property(lambda cache: cache.batch_size)
        network.generation_config.cache_implementation = "static"
        network.forward = torch.compile(network.forward, mode="reduce-overhead")
        # The first pass compiles. The second records the graphs, and lets cuDNN plan the codec for each length.
        stock(checkpoint, [job._replace(frames=8) for job in jobs], batch_size, padded_like=jobs)
        stock(checkpoint, jobs, batch_size, padded_like=jobs)
    else:
        stock(checkpoint, jobs_of([0.2]), 1)
    judge(Audio(recordings.heard(DESCRIPTIONS[0], 0, RATE), RATE))
    began, lengths = time.time(), stock(checkpoint, jobs, batch_size, padded_like=jobs)
    heard = [recordings.heard(job.line.description, seed, lengths[seed]) for seed, job in enumerate(jobs)]
    judge_each(judge, [Audio(samples, RATE) for samples in heard])
    return {"ready_at": loaded, "compile_s": began - loaded, "ms_a_clip": 1000 * (time.time() - began) / batch_size}


def our_side(scratch: Path, name: str, options: list[str], first_checks: bool = True) -> Times:
    """It is ready once the model is loaded and the controls have passed."""
    from benchmarks.recorded_parler import recorded_card
    from ittsdemo.audit import run, short_clips
    from ittsdemo.cli import main
    from ittsdemo.models.registry import CARDS
    from ittsdemo.scoring.judge import BuiltInJudge

    def noting(owner: Any, function: str) -> list[tuple[float, float]]:
        """When each call of it began and ended."""
        calls, plain = [], getattr(owner, function)

        def noted(*arguments: Any) -> Any:
            began, result = time.time(), plain(*arguments)
            calls.append((began, time.time()))
            return result

        setattr(owner, function, noted)
        return calls

    CARDS["recorded"], out = recorded_card(scratch / "model", scratch / "voices.npz"), scratch / name
    # It starts with the first load's result, and with no clip of another run.
    os.environ["ITTSDEMO_CACHE"] = str(shutil.copytree(scratch / "cache", scratch / f"{name}-cache"))
    short_clips.FIRST_CHECKS *= first_checks
    controls, judging = noting(run, "run_controls"), noting(BuiltInJudge, "each")
    with redirect_stdout(sys.stderr):
        main(
            [
                "audit",
                str(scratch / "jobs.json"),
                "--out",
                str(out),
                "--model",
                "recorded",
                "--settings",
                "original",
                "--tolerance",
                "10",
                *options,
            ]
        )
    ended, ready, summary = time.time(), controls[0][1], json.loads((out / "summary.json").read_bytes())
    verdicts = [each["verdict"] for each in summary["settings"]["original"]["by_descriptor"].values()]
    return {
        "ready_at": ready,
        "ended_at": ended,
        "clips": summary["planned_clips"],
        "ms_a_clip": 1000 * (ended - ready) / summary["planned_clips"],
        "judging_pct": 100 * sum(end - start for start, end in judging if start > ready) / (ended - ready),
        "short_clips": summary.get("short_clips"),
        "decided": sum(verdict != "inconclusive" for verdict in verdicts),
    }


def apart(label: str, work: Callable[..., Times], *arguments: Any) -> Times:
    began = time.time()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        times = fresh.submit(work, *arguments).result()
    times |= {name.replace("_at", "_s"): times.pop(name) - began for name in ("ready_at", "ended_at") if name in times}
    show(label, times)
    return times


def show(label: str, times: Times) -> None:
    print(
        label,
        json.dumps({name: round(each, 2) if isinstance(each, float) else each for name, each in times.items()}),
        flush=True,
    )


def compare(size: str, recordings: Path, batch_sizes: list[int], scratch: Path) -> None:
    import numpy as np

    from benchmarks.rounds import SPREADS, fixed_clips_for, in_rounds, verdicts
    from ittsdemo.audit.short_clips import FIRST_CHECKS

    on_gpu = apart(size, prepare, size, recordings, scratch)["device"] == "cuda"
    whole = apart("whole clips", our_side, scratch, "whole", ["--whole-clips", "--repeats", "50" if on_gpu else "1"])
    rates, random = SPREADS["even, 0 to 100%"], np.random.default_rng(0)
    if on_gpu:
        short = apart("until decided", our_side, scratch, "decided", ["--until-decided"])
        clips, decided, ours = short["clips"], short["decided"], short["ended_s"]
    else:
        # The whole run would take hours. So its clips are counted on simulated labels, and its first checks added.
        short = apart("short clips", our_side, scratch, "shortened", ["--repeats", "6"], False)
        runs = [in_rounds(rates, random) for _ in range(10)]
        clips, decided = np.mean([(len(run), (verdicts(run) != "inconclusive").sum()) for run in runs], axis=0)
        ours = short["ready_s"] + (clips * short["ms_a_clip"] + FIRST_CHECKS * whole["ms_a_clip"]) / 1000
    batch_sizes = batch_sizes or ([256] if on_gpu else [4, 8, 12])  # On a CPU, larger batches are slower.
    rivals = [apart(f"stock, batch {size}", stock_side, scratch, size) for size in batch_sizes]
    stock = min(rivals, key=lambda times: times["ms_a_clip"])

    def stock_seconds(clips: float) -> float:
        """Its batches are all alike, so one is scaled up. Its compiling is left out."""
        return stock["ready_s"] + clips * stock["ms_a_clip"] / 1000

    as_many = fixed_clips_for(decided, rates, random)
    factors = {
        "our_clips": clips,
        "verdicts": decided,
        "stock_clips": as_many,
        "fewer_clips": as_many / clips,
        "shorter_clips": whole["ms_a_clip"] / short["ms_a_clip"],
        "faster_loop": stock["ms_a_clip"] / whole["ms_a_clip"],
        "same_clips_from_start": stock_seconds(whole["clips"]) / whole["ended_s"],
        "stock_verdict_s": stock_seconds(as_many),
        "our_verdict_s": ours,
    }
    show("ratios", factors | {"time_to_verdict": stock_seconds(as_many) / ours})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recordings", type=Path, metavar="RECORDINGS")
    parser.add_argument("--size", choices=("mini", "large"), default="mini")
    parser.add_argument(
        "--batch", type=int, nargs="*", default=[], help="stock's batch sizes, of which the best counts"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(ITTSDEMO_CACHE=f"{scratch}/cache", ITTSDEMO_DATA=f"{scratch}/data")
        compare(options.size, options.recordings, options.batch, Path(scratch))


if __name__ == "__main__":
    main()
