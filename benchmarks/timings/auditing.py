"""Audits, and what is done with their runs."""

from pathlib import Path

import ittsdemo
from benchmarks.cost import Costs, command, in_python
from benchmarks.harness import AUDITED, MODEL, UNSEEN, job_list, prompt_list


def audits(folder: Path) -> Costs:
    """One transcript, spoken beforehand, so that this times all but Kokoro itself."""
    run_audit, model = ittsdemo.run_audit, ("--model", MODEL)
    run_audit(prompt_list(folder, 50, AUDITED, "Warm"), folder / "warm", model=MODEL, repeats=40)
    for rows in (500, 5000):
        first, second = (prompt_list(folder, rows, AUDITED, f"{word}{rows}") for word in "AB")
        size, out = f"{rows} prompts", folder / str(rows)
        yield f"command audit, {size}, new descriptions", command("audit", first, *model, "--out", out / "a")
        yield f"python run_audit, {size}, new descriptions", in_python(run_audit, second, out / "b", model=MODEL)
        yield f"command audit, {size}, seen before", command("audit", first, *model, "--out", out / "c")
        yield f"python run_audit, {size}, seen before", in_python(run_audit, second, out / "d", model=MODEL)
    for sample, one, other in ((300, "a", "b"), (3000, "c", "d")):
        yield f"command review, {sample} clips", command("review", out / one, "--sample", sample)
        yield f"python review, {sample} clips", in_python(ittsdemo.review, out / other, sample)
    for jobs in (10, 100):
        path, size, out = job_list(folder, jobs), f"{jobs} descriptors until decided", folder / f"jobs-{jobs}"
        yield f"command audit, {size}", command("audit", path, *model, "--until-decided", "--out", out / "a")
        if jobs < 100:  # The larger takes most of a minute, to which the command adds only its start.
            yield f"python run_audit, {size}", in_python(run_audit, path, out / "b", model=MODEL, until_decided=True)
    for repeats in (100, 1000):
        line, size = ("--description", UNSEEN[2], "--text", AUDITED, "--repeats", repeats), f"{repeats} seeds"
        yield f"command explain, {size}", command("explain", *model, *line)
        yield f"python explain, {size}", in_python(ittsdemo.explain, UNSEEN[2], AUDITED, model=MODEL, repeats=repeats)


def cold_audit(folder: Path) -> Costs:
    yield "command audit benchmark", command("audit", "benchmark", "--model", MODEL, "--out", folder / "run")


def cold_calibration(folder: Path) -> Costs:
    yield "command calibrate", command("calibrate", "--model", MODEL, "--out", folder / "calibration.json")
