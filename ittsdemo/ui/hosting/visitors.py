"""What belongs to one visitor: a browser, or a client of the API."""

import json
import secrets
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import gradio as gr
from gradio.context import LocalContext

from ittsdemo.calibrate.resolve import stored_calibrations
from ittsdemo.listen.blind import BlindTest, Trial
from ittsdemo.models.protocol import ModelCard
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.paths import data_dir, write_whole
from ittsdemo.runtime.progress import StopToken
from ittsdemo.runtime.seeds import digest
from ittsdemo.steering.calibration import Calibration

DEFAULT, MINE = "default", "mine"
# visitor.js sends this with every request. A cookie would be refused in the frame that shows a Space.
TOKEN_HEADER = "x-ittsdemo-visitor"
_MOST_VISITORS = 500


def visitors_folder() -> Path:
    return data_dir() / "visitors"


def _tab() -> str | None:
    """The tab whose request is being handled."""
    request = LocalContext.request.get(None)
    return request.session_hash if request else None


@dataclass
class Visitor:
    """Its attributes last while the server runs. What it is given to `keep` also lasts across a restart."""

    owner: str = field(default_factory=lambda: secrets.token_hex(16))  # Names the browser, and is safe in a path.
    blind_test: BlindTest = field(default_factory=BlindTest)
    trial: Trial | None = None
    calibration: Calibration | None = None
    calibration_name: str = ""
    run: Path | None = None
    # Two tabs share a visitor, so hold this while reading, changing and keeping a value.
    lock: threading.RLock = field(default_factory=threading.RLock)
    _stops: dict[tuple[str | None, str], StopToken] = field(default_factory=dict)

    @property
    def folder(self) -> Path:
        return visitors_folder() / self.owner

    def keep(self, name: str, value: Any) -> None:
        """Saves a JSON value under a name that the code chose, for as long as uploads are kept."""
        with self.lock:
            write_whole(self.folder / f"{name}.json", json.dumps(value))

    def kept(self, name: str, default: Any = None) -> Any:
        try:
            return json.loads((self.folder / f"{name}.json").read_text(encoding="utf-8"))
        except FileNotFoundError:
            return default

    def begin(self, activity: str) -> StopToken:
        """Cancels this tab's last request of the kind, and gives the token that will cancel the new one."""
        with self.lock:
            self.stop(activity)
            return self._stops.setdefault((_tab(), activity), StopToken())

    def stop(self, *activities: str) -> None:
        """Cancels this tab's requests of these kinds, or of every kind."""
        with self.lock:
            for tab, activity in list(self._stops):
                if tab == _tab() and (activity in activities or not activities):
                    self._stops.pop((tab, activity)).set()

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


_visitors: dict[str, Visitor] = {}
_arriving = threading.Lock()


def visitor_of(request: gr.Request) -> Visitor:
    """A client of the API that sends no token is known by its session."""
    owner = digest(request.headers.get(TOKEN_HEADER) or request.session_hash or secrets.token_hex(16))
    with _arriving:
        # Visitors are held in order of use, and the oldest is dropped.
        visitor = _visitors[owner] = _visitors.pop(owner, Visitor(owner))
        if len(_visitors) > _MOST_VISITORS:
            del _visitors[next(iter(_visitors))]
        return visitor


def leave(request: gr.Request) -> None:
    """A tab that closes has no use for what it was waiting to hear."""
    visitor_of(request).stop()
