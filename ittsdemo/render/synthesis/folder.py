"""A folder of spoken rows. A clip's name ends in a hash of its row, so the files alone say what is left to do."""

import hashlib
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ittsdemo.runtime.audio import Audio
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.paths import check_replaceable, write_whole
from ittsdemo.runtime.spreadsheet import write_csv

METADATA = "metadata.csv"
_RECORD = ".ittsdemo-synthesis.json"  # It is hidden, since `datasets` would take a visible one for data.
_CLIP = re.compile(r"\d+-([0-9a-f]{12})\.wav")


class ClipFolder:
    """Making one only checks that the folder can be used."""

    def __init__(self, path: Path) -> None:
        if path.exists() and not path.is_dir():
            raise InputError(f"{path} is a file. The clips need a folder.")
        self.path = path
        check_replaceable(path / _RECORD, _as_record)
        self._check_metadata()

    @contextmanager
    def held_for(self, made_with: Mapping[str, Any]) -> Iterator[None]:
        """`made_with` is what decides every clip. It may not change once the folder holds one."""
        self.path.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.path / f"{_RECORD}.lock", timeout=0)
        try:
            lock.acquire()
        except Timeout as error:
            raise InputError(f"Clips are already being written to {self.path}. Wait, or stop that first.") from error
        try:
            earlier = self._record().get("made_with", made_with) if self.clips() else made_with
            for name, value in made_with.items():
                if earlier.get(name) != value:
                    raise InputError(
                        f"{self.path} holds clips made with {name} {earlier.get(name)}, not {value}. Resume with the "
                        "same options, or choose another folder."
                    )
            self._amend(made_with=made_with)
            yield
        finally:
            lock.release()

    def clips(self) -> dict[str, str]:
        """The files' names by their rows' keys. A clip that the user has edited counts too, and so is kept."""
        named = ((found, path) for path in sorted(self.path.iterdir()) if (found := _CLIP.fullmatch(path.name)))
        return {found[1]: path.name for found, path in named if path.stat().st_size}

    def add(self, number: int, key: str, audio: Audio) -> str:
        """A kill leaves the clip whole or absent."""
        name, draft = f"{number:06}-{key}.wav", self.path / ".ittsdemo-clip.part"
        draft.unlink(missing_ok=True)
        audio.save(draft)
        draft.replace(self.path / name)
        return name

    def write_metadata(self, rows: Iterable[Iterable[Any]]) -> None:
        self._check_metadata()
        write_csv(table := io.StringIO(), rows)
        path, new = self.path / METADATA, _checksum(table.getvalue().encode())
        # The old table stays on the record, since a kill may come between the two writes.
        self._amend(metadata=[new, *([_checksum(path.read_bytes())] if path.exists() else [])])
        write_whole(path, table.getvalue())

    def _check_metadata(self) -> None:
        check_replaceable(self.path / METADATA, lambda table: _checksum(table) in self._record().get("metadata", ()))

    def _record(self) -> dict[str, Any]:
        return _as_record((self.path / _RECORD).read_bytes()) if (self.path / _RECORD).exists() else {}

    def _amend(self, **fields: Any) -> None:
        write_whole(self.path / _RECORD, json.dumps(self._record() | fields, indent=1) + "\n")


def _as_record(data: bytes) -> dict[str, Any]:
    try:
        record = json.loads(data)
    except ValueError:
        return {}
    return record if isinstance(record, dict) and isinstance(record.get("made_with"), dict) else {}


def _checksum(table: bytes) -> str:
    return hashlib.sha256(table).hexdigest()
