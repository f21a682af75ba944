"""Time and peak memory of each feature through each way in, at a small size and at ten times the usual one."""

import argparse
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module

from benchmarks.harness import nothing_cached

# Each is a module of benchmarks/timings and a function there.
USUAL = {
    "lists": "light.lists",
    "reports": "light.reports",
    "speak": "speaking.pairs",
    "synthesize": "speaking.new_transcripts",
    "audit": "auditing.audits",
    "listen": "page.listening",
    "page": "page.auditing",
    "api": "page.through_the_api",
}
PARTS = USUAL | {"benchmark": "auditing.cold_audit", "calibrate": "auditing.cold_calibration"}


def run_part(part: str) -> None:
    module, function = PARTS[part].split(".")
    with nothing_cached() as scratch:
        for name, cost in getattr(import_module(f"benchmarks.timings.{module}"), function)(scratch):
            print(f"{name:70}{cost}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(USUAL), help=f"any of {', '.join(PARTS)}")
    # Each part gets a new process, so that its memory is its own.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        for part in parser.parse_args().parts:
            pool.submit(run_part, part).result()
