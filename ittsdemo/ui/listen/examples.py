"""Rows that were rendered ahead, and play before any model is there."""

import json
from functools import cache
from typing import Any

from ittsdemo.models.kokoro import KOKORO_PROMPTED
from ittsdemo.runtime.paths import PRECOMPUTED
from ittsdemo.ui.playback import data_url

FOLDER, EXAMPLES_MODEL = PRECOMPUTED / "examples", KOKORO_PROMPTED.name
MEDIA_TYPES = {"wav": "audio/wav", "mp3": "audio/mpeg"}


@cache
def examples() -> list[dict[str, Any]]:
    """The player's states. On disk, each clip's `src` names a file."""
    states = json.loads((FOLDER / "examples.json").read_text(encoding="utf-8"))["examples"]
    for clip in (clip for state in states for clip in state["clips"].values()):
        clip["src"] = data_url(MEDIA_TYPES[clip["src"].split(".")[1]], (FOLDER / clip["src"]).read_bytes())
    return states
