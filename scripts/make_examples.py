"""Regenerate the Listen tab's stored examples, from the shipped calibration of `kokoro-prompted`."""

import base64
import json
import shutil
from typing import Any

import ittsdemo
from ittsdemo.listen.row import Row
from ittsdemo.models.registry import load_model
from ittsdemo.render.renderer import Renderer
from ittsdemo.runtime.paths import write_whole
from ittsdemo.runtime.provenance import made_by
from ittsdemo.scoring.judge import DEFAULT_JUDGE, load_judge
from ittsdemo.ui.listen.examples import EXAMPLES_MODEL, FOLDER, MEDIA_TYPES
from ittsdemo.ui.listen.form import Form
from ittsdemo.ui.listen.player import PlayerState

COMMAND = "python -m scripts.make_examples"
EXAMPLES = (
    ("Act like a nurse", "The doctor will see you now."),
    ("A confident engineer", "The bridge opens in May."),
    ("A kind grandmother", "Once upon a time."),
)


def example(description: str, text: str) -> dict[str, Any]:
    pairs = (ittsdemo.speak(description, text, model=EXAMPLES_MODEL, seed=seed) for seed in range(50))
    pair = next(
        pair
        for pair in pairs
        if not pair.gated.steerable or pair.original.judgement.label != pair.steered.judgement.label
    )
    renderer = Renderer(load_model(EXAMPLES_MODEL), load_judge())
    row = Row(renderer, pair.gated, pair.setting, pair.seed)
    form = Form(description, text, EXAMPLES_MODEL, pair.setting.name, pair.seed, judge=DEFAULT_JUDGE)
    player = PlayerState(row, form)
    for stage in row.stages(whole=True):
        for cell, judged in row.speak(renderer, stage):
            player.add(cell, judged)
    origin = f"A stored example from {EXAMPLES_MODEL}, this project's own small model."
    picked = f" It starts at seed {pair.seed}, the first whose two sides differ." if pair.gated.steerable else ""
    return player.state(filling=False) | {"origin": origin + picked}


def write_examples() -> None:
    states = [example(*words) for words in EXAMPLES]
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    for key, clip in (entry for state in states for entry in state["clips"].items()):
        heading, data = clip["src"].split(",")
        clip["src"] = next(f"{key}.{suffix}" for suffix, media_type in MEDIA_TYPES.items() if media_type in heading)
        (FOLDER / clip["src"]).write_bytes(base64.b64decode(data))
    write_whole(FOLDER / "examples.json", json.dumps({"made_by": made_by(COMMAND), "examples": states}) + "\n")


if __name__ == "__main__":
    write_examples()
