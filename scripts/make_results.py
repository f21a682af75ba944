"""Regenerate the shipped calibration of `kokoro-prompted`, its test results and the page's examples."""

import json
import shutil
import tempfile
from pathlib import Path
from typing import Any

import ittsdemo
from ittsdemo.calibrate.dev_set import dev_set
from ittsdemo.calibrate.resolve import SHIPPED
from ittsdemo.calibrate.trials import Trials
from ittsdemo.cli.terminal import ProgressBars
from ittsdemo.listen.ladder import speak_ladder
from ittsdemo.models.registry import load_model
from ittsdemo.render.renderer import Renderer
from ittsdemo.runtime.paths import PRECOMPUTED, write_whole
from ittsdemo.runtime.provenance import made_by
from ittsdemo.scoring.judge import load_judge
from ittsdemo.steering.calibration import Calibration
from ittsdemo.steering.gate import Gate
from ittsdemo.steering.settings import SETTINGS
from ittsdemo.ui.listen.examples import FOLDER
from ittsdemo.ui.listen.player import PlayerState

MODEL, COMMAND = "kokoro-prompted", "python -m scripts.make_results"
CLIPS_A_STRATUM = 4000
CALIBRATION_CLIPS = 60_000  # This model's clips repeat, so at most 840 of them are made.
EXAMPLES = (
    ("Act like a nurse", "The doctor will see you now."),
    ("A confident engineer", "The bridge opens in May."),
    ("A kind grandmother", "Once upon a time."),
)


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


def write_examples(calibration: Calibration) -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    renderer, states = Renderer(load_model(MODEL), load_judge()), []
    for description, text in EXAMPLES:
        pairs = (
            ittsdemo.speak(description, text, model=MODEL, seed=seed, calibration=calibration) for seed in range(50)
        )
        pair = next(
            pair
            for pair in pairs
            if not pair.gated.steerable or pair.original.judgement.label != pair.steered.judgement.label
        )
        steerable, clips = pair.gated.steerable, [pair.original, pair.steered]
        player = PlayerState(pair, serial=0)
        for rung, judged in speak_ladder(renderer, pair.gated, pair.seed, pair.setting):
            player.add(rung.steps, judged)
            clips.append(judged)
        for judged in clips:
            (FOLDER / f"{judged.key}.flac").write_bytes(judged.audio.encoded("FLAC"))
        picked = (
            f" Seed {pair.seed} is the first at which the sides differ under {pair.setting.name}." if steerable else ""
        )
        state: dict[str, Any] = player.state(autoplay=False) | {
            "origin": f"A stored example from {MODEL}, this project's own small model.{picked}"
        }
        state["clips"] = {
            key: {"p_female": clip["p_female"], "label": clip["label"]} for key, clip in state["clips"].items()
        }
        states.append(state)
    write_whole(
        FOLDER / "examples.json", json.dumps({"made_by": made_by(COMMAND), "examples": states}, indent=1) + "\n"
    )


if __name__ == "__main__":
    fitted = ittsdemo.run_calibration(MODEL, labels=CALIBRATION_CLIPS, progress=ProgressBars())
    if fitted.did_worse:
        raise SystemExit(fitted.notes[0])
    fitted.save(SHIPPED / f"{MODEL}.json")
    write_examples(fitted)
    write_results(fitted)
