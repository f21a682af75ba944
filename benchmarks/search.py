"""The quick search against the grid, on `kokoro-prompted`: labels spent, and error on the test split."""

import argparse
import json

import pandas as pd

from ittsdemo.calibrate.budget import Budget
from ittsdemo.calibrate.dev_set import dev_set
from ittsdemo.calibrate.fit import search
from ittsdemo.calibrate.resolve import calibration_for
from ittsdemo.calibrate.trials import Trials
from ittsdemo.models.registry import load_model
from ittsdemo.prompts.benchmark import benchmark
from ittsdemo.render.renderer import Renderer
from ittsdemo.scoring.judge import load_judge
from ittsdemo.steering.gate import Gate

LABELS = 10_000  # Spent near the optimum.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=8)
    options = parser.parse_args()
    model = load_model("kokoro-prompted")
    renderer, base, dev = Renderer(model, load_judge()), calibration_for(model), dev_set(None, Gate(), False)
    assert base
    test, rows = benchmark("test").prompts, []
    # Each point meets the same test clips. Neither search checks quality here: it would cost both the same.
    scoring = Trials(renderer, base, test, dev.weights)
    for seed in range(options.seeds):
        for kind in ("quick", "grid"):
            trials = Trials(renderer, base, dev.prompts, dev.weights, seed=seed, budget=Budget(60_000))
            point = search(trials, kind, LABELS)
            assert point
            e_agg, e_macro, _ = scoring.measure(point, len(test)).errors
            rows.append({"search": kind, "labels": trials.spent, "alpha": point[0], "e_agg": e_agg, "e_macro": e_macro})
    print(json.dumps(pd.DataFrame(rows).groupby("search").mean().round(3).to_dict("index")))


if __name__ == "__main__":
    main()
