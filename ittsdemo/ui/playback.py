"""Clips as the browser gets them. They travel inside the reply, so no address can leak one."""

import base64
import itertools
import time
from typing import Any

import gradio as gr
import numpy as np

from ittsdemo.runtime.audio import Audio
from ittsdemo.runtime.paths import ASSETS
from ittsdemo.scoring.voicing import HOP, RATE, track_voicing

_LOUDNESS = 0.07  # Root mean square of the speech itself.
_PEAK = 0.98
# Serial numbers keep rising across restarts, since an open page outlives the server.
serials = itertools.count(int(time.time() * 1000))


def web_asset(name: str) -> str:
    return (ASSETS / "web" / name).read_text(encoding="utf-8")


def markup(value: str, elem_id: str, script: str | None = None) -> gr.HTML:
    """With samples.js as its script, its `data-src` buttons play."""
    return gr.HTML(value, js_on_load=script and web_asset(script), elem_id=elem_id, apply_default_css=False)


def playable(audio: Audio) -> dict[str, Any]:
    """At one loudness, since the louder of two clips always seems the better."""
    samples = audio.at(RATE)
    sound: dict[str, Any] = {"hertz": None, "start": 0, "end": audio.seconds}
    if len(samples) > HOP and np.ptp(samples) > 1e-3:
        voicing = track_voicing(samples)
        active = np.flatnonzero(voicing.active)
        level = np.sqrt(np.mean(samples[np.repeat(voicing.active, HOP)[: len(samples)]] ** 2))
        audio = Audio(audio.samples * min(_LOUDNESS / level, _PEAK / np.abs(audio.samples).max()), audio.rate)
        sound = {
            "hertz": voicing.median_hertz,
            "start": int(active[0]) * HOP / RATE,
            "end": int(active[-1] + 1) * HOP / RATE,
        }
    return sound | {"src": "data:audio/wav;base64," + base64.b64encode(audio.encoded()).decode()}
