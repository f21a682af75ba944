"""The memory that Parler holds on a CPU, loaded from a full-size checkpoint with random weights."""

import argparse
import json
import multiprocessing
import resource
import tempfile
from concurrent.futures import ProcessPoolExecutor

import psutil

from benchmarks.parler_sides import Forced, jobs_of, ours
from benchmarks.random_parler import SIZES, save_random
from ittsdemo.models.parler.adapter import Parler
from ittsdemo.models.registry import load_model


def measure(folder: str) -> dict[str, float]:
    model = load_model(folder)
    assert isinstance(model, Parler)
    model.engine = Forced(**vars(model.engine))
    sizes = {"loaded_gb": psutil.Process().memory_info().rss}
    listening = model.for_listening()
    sizes["with_int8_gb"] = psutil.Process().memory_info().rss
    ours(listening, jobs_of([1, 1]))
    ours(model, jobs_of([1] * model.batch_size))
    sizes["peak_gb"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024  # Linux counts in KiB.
    return {name: round(size / 1e9, 2) for name, size in sizes.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", choices=SIZES, default="mini")
    size = parser.parse_args().size
    # A process each, so that building the weights is not counted.
    fresh = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1)
    with fresh, tempfile.TemporaryDirectory() as folder:
        fresh.submit(save_random, size, folder).result()
        print(json.dumps(fresh.submit(measure, folder).result() | {"size": size, "weights": "random"}))


if __name__ == "__main__":
    main()
