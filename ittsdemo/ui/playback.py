"""Clips as the browser gets them. They travel inside the reply, so no address can leak one."""

import base64
import io
import itertools
import time
from typing import Any

import gradio as gr
import numpy as np
import soundfile

from ittsdemo.runtime.audio import Audio
from ittsdemo.runtime.paths import ASSETS
from ittsdemo.scoring.voicing import HOP, RATE, track_voicing

_LOUDNESS = 0.07  # Root mean square of the speech itself.
_PEAK = 0.98
_MP3_RATES = (16_000, 22_050, 24_000, 32_000, 44_100, 48_000)
# Serial numbers keep rising across restarts, since an open page outlives the server.
serials = itertools.count(int(time.time() * 1000))


def web_asset(name: str) -> str:
    return (ASSETS / "web" / name).read_text(encoding="utf-8")


def markup(value: str, elem_id: str, *scripts: str) -> gr.HTML:
    """The scripts run as one, in order. With samples.js among them, its `data-src` buttons play."""
    script = "\n".join(map(web_asset, scripts)) or None
    return gr.HTML(value, js_on_load=script, elem_id=elem_id, apply_default_css=False)


def data_url(media_type: str, data: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"


def _mp3(audio: Audio) -> bytes:
    rate, buffer = audio.rate if audio.rate in _MP3_RATES else max(_MP3_RATES), io.BytesIO()
    soundfile.write(buffer, audio.at(rate), rate, format="MP3", compression_level=0.4, bitrate_mode="VARIABLE")
    return buffer.getvalue()


def playable(audio: Audio, small: bool = False) -> dict[str, Any]:
    """At one loudness, since the louder of two clips always seems the better. A `small` one is MP3, and not WAV."""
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
    return sound | {"src": data_url("audio/mpeg", _mp3(audio)) if small else data_url("audio/wav", audio.encoded())}
