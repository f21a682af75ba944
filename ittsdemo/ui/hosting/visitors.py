"""What belongs to one visitor, and goes when they leave."""

import threading
from dataclasses import dataclass, field
from pathlib import Path

import gradio as gr

from ittsdemo.calibrate.resolve import stored_calibrations
from ittsdemo.listen.blind import BlindTest, Trial
from ittsdemo.models.protocol import ModelCard
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.progress import StopToken
from ittsdemo.steering.calibration import Calibration

DEFAULT, MINE = "default", "mine"
_MOST_VISITORS = 500


@dataclass
class Visitor:
    blind_test: BlindTest = field(default_factory=BlindTest)
    trial: Trial | None = None
    calibration: Calibration | None = None
    calibration_name: str = ""
    run: Path | None = None
    _stops: dict[str, StopToken] = field(default_factory=dict)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def begin(self, activity: str) -> StopToken:
        """Cancels this visitor's last request of the kind, and gives the token that will cancel the new one."""
        with self._lock:
            self.stop(activity)
            return self._stops.setdefault(activity, StopToken())

    def stop(self, *activities: str) -> None:
        for activity in activities or list(self._stops):
            if running := self._stops.pop(activity, None):
                running.set()

    def chosen_calibration(self, choice: str, card: ModelCard) -> Calibration | None:
        """A choice is only ever looked up, never opened as a path."""
        if choice == DEFAULT:
            return None
        if choice == MINE and self.calibration:
            return self.calibration
        for path in stored_calibrations(card):
            if path.stem == choice:
                return Calibration.load(path)
        raise InputError("That calibration is not available. Choose another, or upload yours on the Audit tab.")

    def calibration_choices(self, card: ModelCard) -> list[tuple[str, str]]:
        saved = [(path.stem, path.stem) for path in stored_calibrations(card)]
        return [("The model's default", DEFAULT), *([("Yours", MINE)] if self.calibration else []), *saved]


_visitors: dict[str | None, Visitor] = {}
_arriving = threading.Lock()


def visitor_of(request: gr.Request) -> Visitor:
    if not request.session_hash:
        return Visitor()
    with _arriving:
        # An API client never says that it has left, so visitors are kept in order of use and the oldest is dropped.
        visitor = _visitors.pop(request.session_hash, Visitor())
        _visitors[request.session_hash] = visitor
        if len(_visitors) > _MOST_VISITORS:
            _visitors.pop(next(iter(_visitors))).stop()
        return visitor


def leave(request: gr.Request) -> None:
    with _arriving:
        if visitor := _visitors.pop(request.session_hash, None):
            visitor.stop()
