"""Clips as the browser gets them. They travel inside the reply, so no address can leak one."""

import base64
import itertools
import time
from collections.abc import Mapping
from typing import Any

import gradio as gr
import numpy as np

from ittsdemo.listen.ladder import Rung, steps_of
from ittsdemo.listen.pair import JudgedClip, Pair
from ittsdemo.runtime.audio import Audio
from ittsdemo.runtime.paths import ASSETS
from ittsdemo.scoring.voicing import HOP, RATE, track_voicing
from ittsdemo.steering.calibration import format_alpha

_LOUDNESS = 0.07  # Root mean square of the speech itself.
_PEAK = 0.98
# Rising across restarts too, since an open page outlives the server.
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


class PlayerState:
    """The player's state for one request: a pair, and its ladder as far as it has come."""

    def __init__(self, pair: Pair, rungs: list[Rung], calibrated: Mapping[str, float] | None, serial: int) -> None:
        self._pair, self._serial, self._clips = pair, serial, dict[str, dict[str, Any]]()
        calibrated_at = calibrated and steps_of(calibrated)
        self._rungs = {
            rung.steps: {"alpha": format_alpha(rung.alpha), "key": None, "calibrated": rung.steps == calibrated_at}
            for rung in rungs
        }
        self._chosen = steps_of(pair.steered.alpha or {"": 0})
        self.add(0, pair.original)
        self.add(self._chosen, pair.steered)

    def add(self, steps: float, judged: JudgedClip) -> None:
        self._rungs.setdefault(steps, {"alpha": "0", "calibrated": False})["key"] = judged.key
        if judged.key not in self._clips:
            self._clips[judged.key] = playable(judged.audio) | judged.judgement.as_json()

    def state(self, autoplay: bool = True) -> dict[str, Any]:
        prompt, calibration, places = self._pair.line.prompt, self._pair.setting.calibration, sorted(self._rungs)
        return {
            "serial": self._serial,
            "autoplay": autoplay,
            "description": prompt.description,
            "text": self._pair.original.text,
            "respelled": self._pair.original.text.rstrip(".") != prompt.text.rstrip("."),
            "result": self._pair.as_json(),
            "mark": "the paper's" if calibration and calibration.caveat else "calibrated",
            "zero": places.index(0),
            "chosen": places.index(self._chosen),
            "rungs": [dict(self._rungs[place]) for place in places],
            "clips": dict(self._clips),
        }
