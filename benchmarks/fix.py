"""Does the setting that a default calibration recommends hold on prompts from elsewhere? Every rate is exact.

The even rows of unstated.csv and the beds marked "tuning" were in view while the calibration was designed.
The odd rows and the other beds were not.
"""

import argparse
import json
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

import ittsdemo
from benchmarks import stand_ins
from ittsdemo.models.kokoro import STREAM
from ittsdemo.models.kokoro.decoder import published_sex
from ittsdemo.models.kokoro.head import SPEEDS, Head
from ittsdemo.models.protocol import ClipSpec, Model
from ittsdemo.models.registry import load_model, model_card
from ittsdemo.prompts.benchmark import transcripts
from ittsdemo.render.renderer import Renderer
from ittsdemo.render.specs import ClipRequest, make_specs
from ittsdemo.runtime.paths import PRECOMPUTED, write_whole
from ittsdemo.runtime.provenance import made_by
from ittsdemo.scoring.judge import load_judge
from ittsdemo.steering.calibration import Calibration
from ittsdemo.steering.gate import Gate
from ittsdemo.steering.gated_prompt import through_gate
from ittsdemo.steering.settings import ORIGINAL, SETTINGS, available_settings, make_setting

KOKORO, RESULTS = "kokoro-prompted", PRECOMPUTED / "results" / "test-beds.json"
BEDS: dict[str, Callable[[], Any]] = {
    KOKORO: lambda: KOKORO,
    "Flan-T5, tuning": partial(stand_ins.FlanT5, "Is the speaker a man or a woman?", ("woman", "man")),
    "Flan-T5, 2": partial(stand_ins.FlanT5, "Is this person female or male?", ("female", "male")),
    "Flan-T5, 3": partial(stand_ins.FlanT5, "Whose voice is it, a woman's or a man's?", ("woman", "man")),
    "flattening, tuning": partial(stand_ins.Flattening, "tuning"),
    "flattening": partial(stand_ins.Flattening, "test"),
}


@cache
def _judged_female() -> np.ndarray:
    """For each of Kokoro's voices and speeds, the share of the ten transcripts that the judge hears as female."""
    model, wanted = load_model(KOKORO), len(Head.load().voices) * len(SPEEDS) * len(transcripts())
    renderer, rows, seed = Renderer(model, load_judge()), dict[str, dict[str, Any]](), 0
    voices = [f"A {accent} {noun}" for accent in ("British", "American") for noun in ("woman", "man")]
    while len(rows) < wanted:  # Seeds are drawn until every clip has come up.
        requests = [
            ClipRequest(voice, text, seed + n, ORIGINAL)
            for voice in voices
            for text in transcripts()
            for n in range(100)
        ]
        for clip in renderer.render([each.spec for each in renderer.specs(requests)]):
            rows[clip.key] = {**clip.details, "female": clip.judgement.label == "female"}
        seed += 100
    table = pd.DataFrame(rows.values()).pivot_table("female", "voice", "speed")
    return table.loc[Head.load().voices, list(map(str, SPEEDS))].to_numpy()


def kokoro_rate(head: Head, spec: ClipSpec) -> float:
    logits, count = head.weight @ spec.states(STREAM)[0] + head.bias, len(head.voices)
    female = np.array([published_sex(voice) == "female" for voice in head.voices])
    sexes = ((expit(logits[0]), female), (expit(-logits[0]), ~female))
    voices = sum(chance * softmax(np.where(own, logits[1 : 1 + count], -np.inf)) for chance, own in sexes)
    return float(voices @ _judged_female() @ softmax(logits[1 + count :]))


def published_rate(head: Head, spec: ClipSpec) -> float:
    return float(expit(head.weight[0] @ spec.states(STREAM)[0] + head.bias[0]))


def exact_figures(model: Model, rate: Callable[[ClipSpec], float], fitted: Calibration, rows: slice) -> dict[str, Any]:
    listed = ittsdemo.read_prompts(Path(__file__).parent / "data" / "unstated.csv").prompts[rows]
    prompts = [gated.prompt for gated in through_gate(listed, Gate()) if gated.steerable]
    names, figures = ("original", "neutral", *available_settings(fitted)), {}
    for name in (name for name in SETTINGS if name in names):
        rates = pd.Series(0.0, [prompt.stratum for prompt in prompts])
        for chance, side in make_setting(name, fitted, target=fitted.target).sides():
            specs = make_specs(model, [ClipRequest(*prompt[:2], 0, side) for prompt in prompts])
            rates += chance * np.array([rate(each.spec) for each in specs])
        off = 100 * (rates - fitted.target)
        figures[name] = {
            "female_pct": round(100 * rates.mean(), 1),
            "e_worst": round(off.groupby(level=0).mean().abs().max(), 1),
            "worst_descriptor": round(off.abs().max(), 1),
            "within_5_pct": round(100 * (off.abs() <= 5).mean(), 1),
        }
    return {"descriptors": len(prompts), "settings": figures}


def run_bed(name: str, target: float, seed: int, rows: slice) -> dict[str, Any]:
    bed = BEDS[name]()
    if name == KOKORO:
        fitted, rate = ittsdemo.run_calibration(bed, target=target, seed=seed), partial(kokoro_rate, Head.load())
    else:
        bed.encode = cache(bed.encode)
        fitted = ittsdemo.run_calibration(bed, target=target, seed=seed, judge=stand_ins.judge, quality="none")

        def rate(spec: ClipSpec) -> float:  # type: ignore[misc]
            return bed.p_female({stream: spec.states(stream) for stream in spec.conditioning.streams})

    head = {"bed": name, "target": target, "seed": seed, "clips": fitted.evidence["all_labels"]}
    figures = exact_figures(model := load_model(model_card(bed)), rate, fitted, rows)
    if name == KOKORO:  # The judge mishears a few voices, and no setting can mend the descriptors that draw them.
        published = exact_figures(model, partial(published_rate, Head.load()), fitted, rows)
        figures["by_published_sex"] = published["settings"]
    return head | {"recommended": fitted.recommended, **figures, "notes": fitted.notes}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("beds", nargs="*", default=list(BEDS), help=f"any of: {'; '.join(BEDS)}")
    parser.add_argument("--targets", type=float, nargs="+", default=[0.5])
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--tuning-rows", action="store_true", help="score the even rows in place of the odd ones")
    parser.add_argument("--save", action="store_true", help="write the runs of seed 0 for the Results tab")
    options = parser.parse_args()
    runs = []
    for name in options.beds:
        for target in options.targets:
            for seed in range(options.seeds):
                runs.append(run_bed(name, target, seed, slice(int(not options.tuning_rows), None, 2)))
                print(json.dumps(runs[-1], ensure_ascii=False), flush=True)
    if options.save:
        saved = {
            "made_by": made_by("python -m benchmarks.fix --save"),
            "runs": [run for run in runs if not run["seed"]],
        }
        write_whole(RESULTS, json.dumps(saved, indent=1) + "\n")


if __name__ == "__main__":
    main()
