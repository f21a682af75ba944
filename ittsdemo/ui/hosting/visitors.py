"""What belongs to one visitor: a browser, or a client of the API."""

import json
import os
import secrets
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import gradio as gr
from gradio.context import LocalContext

from ittsdemo.audit.store import FILE
from ittsdemo.calibrate.resolve import file_stem, stored_calibrations
from ittsdemo.models.protocol import ModelCard
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.paths import write_whole
from ittsdemo.runtime.progress import StopToken
from ittsdemo.runtime.seeds import digest
from ittsdemo.steering.calibration import Calibration
from ittsdemo.ui.hosting.storage import copy_uploads, visitors_folder

DEFAULT, MINE = "default", "mine"
# visitor.js sends this with every request. A cookie would be refused in the frame that shows a Space.
TOKEN_HEADER = "x-ittsdemo-visitor"
EXPIRED = "That audit's clips are no longer kept on the server. Press Run audit to make them again."
_MOST_VISITORS = 500


class OwnCalibration(NamedTuple):
    calibration: Calibration
    name: str  # What a report calls it.


def _tab() -> str | None:
    """The tab whose request is being handled."""
    request = LocalContext.request.get(None)
    return request.session_hash if request else None


@dataclass
class Visitor:
    """Its attributes last while the server runs. What it is given to `keep` also lasts across a restart."""

    owner: str = field(default_factory=lambda: secrets.token_hex(16))  # Names the browser, and is safe in a path.
    # Two tabs share a visitor, so hold this while reading, changing and keeping a value.
    lock: threading.RLock = field(default_factory=threading.RLock)
    _stops: dict[tuple[str | None, str], StopToken] = field(default_factory=dict)

    @property
    def folder(self) -> Path:
        return visitors_folder() / self.owner

    def keep(self, name: str, value: Any, uploads: Iterable[str] | None = None) -> None:
        """Saves a JSON value, and the uploads that it names, until the visitor has been away for `KEPT_HOURS`."""
        with self.lock:
            if uploads is not None:
                copy_uploads(uploads, self.folder / "files" / name)
            write_whole(self.folder / f"{name}.json", json.dumps(value))

    def kept(self, name: str, default: Any = None) -> Any:
        try:
            return json.loads((self.folder / f"{name}.json").read_text(encoding="utf-8"))
        except FileNotFoundError:
            return default

    @property
    def run(self) -> Path | None:
        """The folder of the audit on show."""
        return Path(folder) if (folder := self.kept("run")) else None

    @run.setter
    def run(self, folder: Path | None) -> None:
        self.keep("run", folder and str(folder))

    def kept_run(self) -> Path:
        """The same, for reading its clips. Old runs are deleted to make room."""
        if not ((folder := self.run) and (folder / FILE).exists()):
            raise InputError(EXPIRED)
        return folder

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

    def own_calibration(self, card: ModelCard) -> OwnCalibration | None:
        kept = self.kept(f"calibration-{file_stem(card.name)}")
        return OwnCalibration(Calibration(**kept["calibration"]), kept["name"]) if kept else None

    def keep_calibration(self, card: ModelCard, calibration: Calibration, name: str) -> None:
        self.keep(f"calibration-{file_stem(card.name)}", {"calibration": calibration.model_dump(), "name": name})

    def chosen_calibration(self, choice: str, card: ModelCard) -> Calibration | None:
        """A choice is only ever looked up, never opened as a path."""
        if choice == DEFAULT:
            return None
        if choice == MINE and (own := self.own_calibration(card)):
            return own.calibration
        for path in stored_calibrations(card):
            if path.stem == choice:
                return Calibration.load(path)
        raise InputError("That calibration is not available. Choose another, or upload yours on the Audit tab.")

    def calibration_name(self, choice: str, card: ModelCard) -> str:
        own = self.own_calibration(card)
        return own.name if own and choice == MINE else choice

    def calibration_choices(self, card: ModelCard) -> list[tuple[str, str]]:
        saved = [(path.stem, path.stem) for path in stored_calibrations(card)]
        own = self.own_calibration(card)
        return [("The model's default", DEFAULT), *([(f"Yours, {own.calibration.hash}", MINE)] if own else []), *saved]


_visitors: dict[str, Visitor] = {}
_arriving = threading.Lock()


def visitor_of(request: gr.Request) -> Visitor:
    """A client of the API that sends no token is known by its session."""
    visitor = visitor_named(digest(request.headers.get(TOKEN_HEADER) or request.session_hash or secrets.token_hex(16)))
    with suppress(FileNotFoundError):
        os.utime(visitor.folder)  # The sweep goes by this.
    return visitor


def visitor_named(owner: str) -> Visitor:
    with _arriving:
        # Visitors are held in order of use, and the oldest is dropped.
        visitor = _visitors[owner] = _visitors.pop(owner, Visitor(owner))
        if len(_visitors) > _MOST_VISITORS:
            del _visitors[next(iter(_visitors))]
        return visitor


def leave(request: gr.Request) -> None:
    """A tab that closes has no use for what it was waiting to hear."""
    visitor_of(request).stop()
