"""Pairs and ladders that were rendered ahead, and play before any model is there."""

import json
from functools import cache
from typing import Any

from ittsdemo.models.kokoro import KOKORO_PROMPTED
from ittsdemo.runtime.audio import read_audio
from ittsdemo.runtime.paths import PRECOMPUTED
from ittsdemo.ui.playback import playable

FOLDER, EXAMPLES_MODEL = PRECOMPUTED / "examples", KOKORO_PROMPTED.name


@cache
def examples() -> list[dict[str, Any]]:
    states = json.loads((FOLDER / "examples.json").read_text(encoding="utf-8"))["examples"]
    for state in states:
        for key, clip in state["clips"].items():
            clip |= playable(read_audio(FOLDER / f"{key}.flac"))
    return states
