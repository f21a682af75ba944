"""Pitch and pace, to see whether steering flattens the way in which voices speak."""

from functools import lru_cache

from ittsdemo.prompts.transcript import spoken
from ittsdemo.runtime.audio import Audio
from ittsdemo.scoring.quality import Scorer
from ittsdemo.scoring.version import versioned
from ittsdemo.scoring.voicing import RATE, Prosody, prosody, track_voicing

_FEWEST_VOICED_FRAMES = 5


@lru_cache(maxsize=8)  # The three scorers ask for each clip in turn.
def _measured(audio: Audio) -> Prosody | None:
    samples = audio.at(RATE)
    has_voice = audio.seconds >= 0.1 and track_voicing(samples).voiced.sum() >= _FEWEST_VOICED_FRAMES
    return prosody(samples) if has_voice else None


def _pitch(audio: Audio, text: str) -> float | None:
    return round(found.hertz, 1) if (found := _measured(audio)) else None


def _pitch_range(audio: Audio, text: str) -> float | None:
    return round(found.spread_semitones, 2) if (found := _measured(audio)) else None


def _pace(audio: Audio, text: str) -> float | None:
    found = _measured(audio)
    return round(60 * len(spoken(text).split()) / found.speaking_seconds, 1) if found and text else None


# The names are those of the columns in clips.csv.
STYLE_SCORERS = {
    name: Scorer(versioned(f"{name} 1"), score)
    for name, score in (("pitch_hz", _pitch), ("pitch_range_st", _pitch_range), ("pace_wpm", _pace))
}
