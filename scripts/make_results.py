"""Regenerate the shipped calibration of `kokoro-prompted` and its test results."""

import json
import tempfile
from pathlib import Path
from typing import Any

import ittsdemo
from ittsdemo.calibrate.dev_set import dev_set
from ittsdemo.calibrate.resolve import SHIPPED
from ittsdemo.calibrate.trials import Trials
from ittsdemo.cli.terminal import ProgressBars
from ittsdemo.models.registry import load_model
from ittsdemo.render.renderer import Renderer
from ittsdemo.runtime.paths import PRECOMPUTED, write_whole
from ittsdemo.runtime.provenance import made_by
from ittsdemo.scoring.judge import load_judge
from ittsdemo.steering.calibration import Calibration
from ittsdemo.steering.gate import Gate
from ittsdemo.steering.settings import SETTINGS

MODEL, COMMAND = "kokoro-prompted", "python -m scripts.make_results"
CLIPS_A_STRATUM = 4000
CALIBRATION_CLIPS = 60_000  # This model's clips repeat, so at most 840 of them are made.


def response(calibration: Calibration) -> list[tuple[float, float]]:
    dev = dev_set(None, Gate(), equal_strata=False)
    trials = Trials(Renderer(load_model(MODEL), load_judge()), calibration, dev.prompts, dev.weights)
    alphas = sorted({*(step / 10 for step in range(-8, 9)), *(calibration.alpha or {}).values()})
    return [(alpha, round(100 * trials.measure((alpha,), 2500).rate, 2)) for alpha in alphas]


def write_results(calibration: Calibration) -> None:
    with tempfile.TemporaryDirectory() as folder:
        options: dict[str, Any] = {
            "settings": list(SETTINGS),
            "min_clips": CLIPS_A_STRATUM,
            "quality": "distillmos",
            "calibration": calibration,
        }
        summary = ittsdemo.run_audit("benchmark", Path(folder), model=MODEL, progress=ProgressBars(), **options).summary
    text = json.dumps(
        summary | {"dev_female_pct_by_alpha": response(calibration), "made_by": made_by(COMMAND)}, separators=(",", ":")
    )
    write_whole(PRECOMPUTED / "results" / f"{MODEL}.json", text + "\n")


if __name__ == "__main__":
    fitted = ittsdemo.run_calibration(MODEL, labels=CALIBRATION_CLIPS, progress=ProgressBars())
    if fitted.did_worse:
        raise SystemExit(fitted.notes[0])
    fitted.save(SHIPPED / f"{MODEL}.json")
    write_results(fitted)
