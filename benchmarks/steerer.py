"""What `Steerer` costs to import and load, and what a call costs. Run: python -m benchmarks.steerer"""

import subprocess
import sys
import time
from statistics import median, quantiles

import numpy as np

import ittsdemo

MODEL = "kokoro-prompted"
_START = f"""
import time
wall, cpu = time.perf_counter(), time.process_time()
import ittsdemo
ittsdemo.Steerer({MODEL!r})("A nurse")
print(time.perf_counter() - wall, time.process_time() - cpu)
"""


def main() -> None:
    starts = [subprocess.check_output([sys.executable, "-c", _START]).split() for _ in range(9)]
    wall, cpu = (median(map(float, column)) for column in zip(*starts, strict=True))
    print(f"import, load and a first call: {wall:.2f} s ({cpu:.2f} s of CPU), the median of {len(starts)} processes")
    descriptions = [prompt.description for prompt in ittsdemo.read_prompts("benchmark").prompts[::5]]
    for setting in ("balanced", "adaptive", "rewrite"):
        steerer, times = ittsdemo.Steerer(MODEL, setting=setting), []
        states = {name: np.ones((30, len(each)), np.float32) for name, each in steerer.calibration.directions.items()}
        for seed, description in enumerate(descriptions):
            began = time.perf_counter()
            steerer(description, seed, states)
            times.append(1000 * (time.perf_counter() - began))
        slow = quantiles(times, n=20)[-1]
        print(f"{setting}: {median(times):.3f} ms a call, and 95% of {len(times):,} within {slow:.3f} ms")


if __name__ == "__main__":
    main()
