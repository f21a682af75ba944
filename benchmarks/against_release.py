"""The same work by this checkout and by an earlier revision, side by side, each with its own empty cache."""

import argparse
import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.cost import Cost, Costs, command, median
from benchmarks.harness import AUDITED, MODEL, SHORT, UNSEEN, prompt_list

ROOT = Path(__file__).parents[1]
# The first audit loads the model. The earlier revision has no `benchmarks.cost`, so this times itself.
_IN_PYTHON = f"""
import json, resource, sys, time
import ittsdemo
*lists, out = sys.argv[1:]
for number, listed in enumerate(lists):
    wall, cpu = time.perf_counter(), time.process_time()
    ittsdemo.run_audit(listed, f"{{out}}/{{number}}", model={MODEL!r})
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(json.dumps([time.perf_counter() - wall, time.process_time() - cpu, peak / 10**6]))
"""


class Side(NamedTuple):
    tree: Path
    scratch: Path

    def emptied(self) -> "Side":
        return self._replace(scratch=Path(tempfile.mkdtemp(dir=self.scratch)))

    @property
    def where(self) -> dict[str, Any]:
        own = {
            "PYTHONPATH": self.tree,
            "ITTSDEMO_CACHE": self.scratch / "cache",
            "ITTSDEMO_DATA": self.scratch / "data",
        }
        return {"cwd": self.tree, "env": os.environ | {name: str(path) for name, path in own.items()}}

    def run(self, *arguments: Any, out: str) -> Cost:
        return command(*arguments, "--model", MODEL, "--out", self.scratch / out, **self.where)


def speak(side: Side) -> Costs:
    def once(side: Side, text: str) -> Cost:
        return side.run("speak", "--description", "Act like a nurse", "--text", text, out="pair")

    once(side, "Hello.")  # This reads the weights from the disk, or downloads them.
    yield "speak, an empty cache (median of 3)", median(once(side.emptied(), SHORT) for _ in range(3))
    yield "speak, new words (median of 3)", median(once(side, SHORT.replace("very", each)) for each in "ABC")


def memory(side: Side) -> Costs:
    (listed := side.scratch / "ten.txt").write_text("\n".join(UNSEEN[:10]))
    yield "audit of ten clips", side.run("audit", listed, "--settings", "original", out="run")


def cached_audit(side: Side) -> Costs:
    """Each side audits its default settings, of which 5e12fc6 has two and later revisions three."""
    first, second, third = (prompt_list(side.scratch, 5000, AUDITED, word) for word in ("Take", "Cue", "Line"))
    side.run("audit", first, out="warm")
    yield "audit of 5,000, command, the same list again", side.run("audit", first, out="again")
    yield "audit of 5,000, command, new descriptions", side.run("audit", second, out="new")
    lists = prompt_list(side.scratch, 10, AUDITED), first, third
    line = [sys.executable, "-c", _IN_PYTHON, *map(str, lists), str(side.scratch / "python")]
    _, again, new = (Cost(*json.loads(each)) for each in subprocess.check_output(line, **side.where).splitlines())
    yield "audit of 5,000, Python, the same list again", again
    yield "audit of 5,000, Python, new descriptions", new


def calibrate(side: Side) -> Costs:
    yield "calibrate from cold", side.run("calibrate", out="calibration.json")


PARTS = {"speak": speak, "memory": memory, "audit": cached_audit, "calibrate": calibrate}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--revision", default="5e12fc6", help="a git revision (default: 5e12fc6, release 0.1.0)")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        archive = subprocess.check_output(["git", "archive", options.revision], cwd=ROOT)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(earlier := Path(scratch, "earlier"), filter="data")
        for part in options.parts:
            sides = (PARTS[part](Side(tree, Path(scratch)).emptied()) for tree in (earlier, ROOT))
            for (name, old), (_, new) in zip(*sides, strict=True):
                ratios = "{:7.2f} × {:7.2f} × {:13.2f} ×".format(*(a / b for a, b in zip(new, old, strict=True)))
                print(f"{name}\n  {options.revision:10.10}{old}\n  {'now':10}{new}\n  {'ratio':10}{ratios}", flush=True)


if __name__ == "__main__":
    main()
