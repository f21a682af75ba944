"""Does `kokoro-prompted` follow its prompt, and does its calibration hold on prompts from elsewhere?"""

import json
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import ittsdemo
from ittsdemo.models.registry import load_model
from ittsdemo.prompts.benchmark import transcripts
from ittsdemo.render.renderer import Renderer
from ittsdemo.render.specs import ClipRequest, make_specs
from ittsdemo.runtime.seeds import derive
from ittsdemo.scoring.judge import load_judge
from ittsdemo.scoring.voicing import RATE, prosody
from ittsdemo.steering.settings import ORIGINAL

MODEL, DATA = "kokoro-prompted", Path(__file__).parent / "data"
# None of these wordings is among the captions that the head was fitted on.
CONTRASTS = (
    "A narrator whose pitch is really low",
    "A narrator whose pitch is really high",
    "A narrator who takes things slow",
    "A narrator rattling it off at high speed",
    "A narrator from London",
    "A narrator from Ohio",
)


def specs_of(description: str, seeds: int) -> list[Any]:
    clip_requests = [
        ClipRequest(description, transcripts()[seed % 10], derive(seed), ORIGINAL) for seed in range(seeds)
    ]
    return [steered.spec for steered in make_specs(load_model(MODEL), clip_requests)]


def stated_gender_pct(file: str) -> float:
    model, rows = load_model(MODEL), pd.read_csv(DATA / file).to_dict("records")
    hits = [
        model.identify(spec).details["voice_sex"] == row["gender"]
        for row in rows
        for spec in specs_of(row["description"], 500)
    ]
    return round(100 * float(np.mean(hits)), 2)


def effect_of(description: str) -> dict[str, float]:
    clips = list(Renderer(load_model(MODEL), load_judge()).render(specs_of(description, 200), audio=True))
    heard = pd.DataFrame([prosody(clip.audio.at(RATE))._asdict() | dict(clip.details) for clip in clips if clip.audio])
    by_sex = heard.groupby("voice_sex").hertz.median()
    return {
        **{f"{sex}_hertz": round(hertz) for sex, hertz in by_sex.items()},
        "speaking_seconds": round(heard.speaking_seconds.mean(), 2),
        "british_pct": round(100 * heard.voice.str.startswith("b").mean()),
    }


def on_prompts_from_elsewhere() -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        settings = ("original", "global", "adaptive", "balanced", "rewrite")
        findings = ittsdemo.run_audit(DATA / "unstated.csv", folder, model=MODEL, settings=settings, repeats=50)
    shown = ("female_pct", "published_female_pct", "e_agg", "e_worst", "descriptor_sd")
    return {name: {key: figures.get(key) for key in shown} for name, figures in findings.summary["settings"].items()}


if __name__ == "__main__":
    stated = {file: stated_gender_pct(file) for file in ("stated-dev.csv", "stated.csv")}
    effects = {description: effect_of(description) for description in CONTRASTS}
    print(json.dumps({"stated_gender_pct": stated, "effects": effects, "elsewhere": on_prompts_from_elsewhere()}))
