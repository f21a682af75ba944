"""A user's own judge: a function of `(samples, rate)` that gives the chance that a voice sounds female."""

import math
from typing import Any

from ittsdemo.runtime.audio import Audio
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.plug_in import PlugIn
from ittsdemo.scoring.judge import LONGEST_SECONDS, Judgement
from ittsdemo.scoring.speech_check import SILENT
from ittsdemo.scoring.version import versioned


class PlugInJudge:
    """It hears each clip at the clip's own rate. It returns None for a clip with no voice."""

    def __init__(self, given: Any) -> None:
        self._plug_in = plug_in = PlugIn(given)
        if not callable(plug_in.target):
            raise InputError(f"The plug-in {plug_in.name} is not a function of (samples, rate).")
        self.name, self.revision = plug_in.name, versioned(plug_in.revision)
        self.changes_unseen = not plug_in.is_versioned

    def __call__(self, audio: Audio) -> Judgement:
        samples = audio.samples[: LONGEST_SECONDS * audio.rate].copy()
        if not samples.any():
            return Judgement(None, SILENT)
        if (score := self._plug_in.call(self._plug_in.target, samples, audio.rate)) is None:
            return Judgement(None, f"The judge {self.name} gave it no score.")
        try:
            p_female = float(score)
        except (TypeError, ValueError, RuntimeError):
            p_female = math.nan
        if not 0 <= p_female <= 1:
            raise self._plug_in.error(f"returned {str(score)[:40]}, where a number from 0 to 1 was expected")
        return Judgement(round(p_female, 4))
