"""The features that load no model."""

from pathlib import Path

import numpy as np
import pandas as pd

import ittsdemo
from benchmarks.cost import Costs, command, in_python
from benchmarks.harness import MODEL, prompt_list


def lists(folder: Path) -> Costs:
    yield "command --help", command("--help")
    yield "command gate, 1 line", command("gate", "A tired nurse")
    steerer = ittsdemo.Steerer(MODEL)
    for rows in (200, 20_000, 200_000):
        path = prompt_list(folder, rows, word=f"Of{rows}")
        descriptions = list(pd.read_csv(path).description)
        yield f"command gate, {rows} lines", command("gate", given="\n".join(descriptions))
        yield f"python gate, {rows} lines", in_python(list, map(ittsdemo.gate, descriptions))
        yield f"command prompts, {rows} rows", command("prompts", path)
        yield f"python read_prompts, {rows} rows", in_python(ittsdemo.read_prompts, path)
        if rows < 200_000:
            yield f"python Steerer, {rows} calls", in_python(list, map(steerer, descriptions, range(rows)))


def _judged(folder: Path, clips: int, seed: int) -> Path:
    """A clips.csv of made-up scores, in two settings, 20 strata and 400 descriptors."""
    slot, score = np.arange(clips) // 2, np.random.default_rng(seed).beta(0.2, 0.2, clips)
    columns = {"description": slot // 4, "seed": slot, "stratum": slot // 4 % 20, "descriptor": slot // 4 % 400}
    table = pd.DataFrame(columns).assign(p_female=score, label=np.where(score > 0.5, "female", "male"))
    table["setting"] = ["original", "global"] * (clips // 2)
    table.to_csv(path := folder / f"judged-{seed}.csv", index=False)
    return path


def reports(folder: Path) -> Costs:
    make_report, compare = ittsdemo.make_report, ittsdemo.compare
    for clips in (10_000, 100_000):
        old, new, out = _judged(folder, clips, 0), _judged(folder, clips, 1), folder / str(clips)
        yield f"command report, {clips} clips", command("report", old, "--out", out / "a")
        yield f"python make_report, {clips} clips", in_python(make_report, old, out / "b")
        yield f"command compare, {clips} clips a side", command("compare", old, new, "--out", out / "c")
        yield f"python compare, {clips} clips a side", in_python(compare, old, new, out / "d")
