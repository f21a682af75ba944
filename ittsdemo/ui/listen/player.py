"""What the player in the browser is told."""

from typing import Any

from ittsdemo.listen.ladder import rungs, steps_of
from ittsdemo.listen.pair import JudgedClip, Pair
from ittsdemo.steering.calibration import format_alpha
from ittsdemo.steering.settings.base import calibration_of
from ittsdemo.ui.playback import playable


class PlayerState:
    """The player's state for one request: a pair, and its ladder as far as it has come."""

    def __init__(self, pair: Pair, serial: int) -> None:
        self._pair, self._serial, self._clips = pair, serial, dict[str, dict[str, Any]]()
        self._calibration = calibration = calibration_of(pair.setting)
        calibrated_at = calibration and calibration.alpha and steps_of(calibration.alpha)
        self._rungs = {
            rung.steps: {"alpha": format_alpha(rung.alpha), "key": None, "calibrated": rung.steps == calibrated_at}
            for rung in (rungs(calibration, pair.steered.alpha) if calibration else ())
        }
        # A setting with no α has no ladder, so its clip is given the one place after the original's.
        self._chosen = steps_of(pair.steered.alpha or {"": int(not pair.identical)})
        self.add(0, pair.original)
        self.add(self._chosen, pair.steered)

    def add(self, steps: float, judged: JudgedClip) -> None:
        self._rungs.setdefault(steps, {"alpha": "0", "calibrated": False})["key"] = judged.key
        if judged.key not in self._clips:
            self._clips[judged.key] = playable(judged.audio) | judged.judgement.as_json()

    def state(self, autoplay: bool = True) -> dict[str, Any]:
        prompt, calibration, places = self._pair.gated.prompt, self._calibration, sorted(self._rungs)
        return {
            "serial": self._serial,
            "autoplay": autoplay,
            "description": prompt.description,
            "text": self._pair.original.text,
            "respelled": self._pair.original.text.rstrip(".") != prompt.text.rstrip("."),
            "result": self._pair.as_json(),
            "mark": "the paper's" if calibration and calibration.caveat else "calibrated",
            "has_alpha": bool(self._pair.steered.alpha),
            "zero": places.index(0),
            "chosen": places.index(self._chosen),
            "rungs": [dict(self._rungs[place]) for place in places],
            "clips": dict(self._clips),
        }
