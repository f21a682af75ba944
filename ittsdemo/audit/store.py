"""A run's judged clips in SQLite, each stored as it comes."""

import json
import sqlite3
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from ittsdemo.audit.record import RunRecord
from ittsdemo.runtime.errors import InputError

FILE = "run.sqlite"
_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS run (record TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS prompts (prompt_id TEXT PRIMARY KEY, fields TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS clips (position INTEGER PRIMARY KEY, prompt_id TEXT NOT NULL, fields TEXT NOT NULL);
"""
FIRST_COLUMNS = ("description", "text", "stratum", "descriptor", "setting", "seed", "bypass", "p_female", "label")
Key = tuple[str, int, str]  # A clip's prompt id, repeat and setting.


class Held(NamedTuple):
    position: int
    faulty: bool  # No audio came for it.


class Store:
    """Clips keep the order in which they were added."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / FILE
        self._read = pd.DataFrame()  # The clips so far. An audit in rounds asks for all its clips after each round.
        self._database = sqlite3.connect(self._path, timeout=30)
        try:
            tables = {name for (name,) in self._database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
            if not tables <= {"run", "prompts", "clips"}:
                self.close()
                raise InputError(f"{self._path} is another program's database. Choose another folder.")
            self._database.executescript(_SCHEMA)
        except sqlite3.DatabaseError as error:
            self.close()
            if isinstance(error, sqlite3.OperationalError):
                raise
            raise InputError(
                f"{self._path} is damaged ({error}). Its clips.csv, if there is one, still opens."
            ) from error

    def close(self) -> None:
        self._database.close()

    def record(self) -> RunRecord | None:
        row = self._database.execute("SELECT record FROM run").fetchone()
        return row and json.loads(row[0])

    def begin(self, record: RunRecord, prompts: dict[str, dict[str, Any]]) -> None:
        with self._database:
            self._database.execute("INSERT INTO run VALUES (?)", [json.dumps(record)])
            rows = ((prompt_id, json.dumps(fields)) for prompt_id, fields in prompts.items())
            self._database.executemany("INSERT INTO prompts VALUES (?, ?)", rows)

    def amend(self, record: RunRecord) -> None:
        with self._database:
            self._database.execute("UPDATE run SET record = ?", [json.dumps(record)])

    def held(self) -> dict[Key, Held]:
        query = "SELECT position, prompt_id, json_extract(fields, '$.repeat', '$.setting', '$.fault') FROM clips"
        rows = self._database.execute(query).fetchall()
        fields = json.loads(f"[{','.join(row[2] for row in rows)}]")
        return {
            (prompt_id, repeat, setting): Held(position, fault is not None)
            for (position, prompt_id, _), (repeat, setting, fault) in zip(rows, fields, strict=True)
        }

    def last_round(self) -> int | None:
        return self._database.execute("SELECT max(json_extract(fields, '$.audit_round')) FROM clips").fetchone()[0]

    def __len__(self) -> int:
        return self._database.execute("SELECT count(*) FROM clips").fetchone()[0]

    def add(self, position: int, prompt_id: str, fields: dict[str, Any]) -> None:
        if position < len(self._read):
            self._read = pd.DataFrame()
        with self._database:
            self._database.execute("REPLACE INTO clips VALUES (?, ?, ?)", [position, prompt_id, json.dumps(fields)])

    def clips(self, count: int = -1) -> pd.DataFrame:
        """The first `count` clips, or all of them."""
        query = "SELECT prompt_id, fields FROM clips ORDER BY position LIMIT ? OFFSET ?"
        if count >= 0:
            clips = self._table(query, count, 0)
        else:
            parts = self._read, self._table(query, count, len(self._read))
            filled = [part for part in parts if len(part)] or [self._read]
            clips = self._read = pd.concat(filled, ignore_index=True).infer_objects()
        if clips.empty:
            return pd.DataFrame(columns=list(FIRST_COLUMNS))
        table = clips.merge(self._table("SELECT prompt_id, fields FROM prompts"), on="prompt_id", how="left")
        return table[[*FIRST_COLUMNS, *(column for column in table if column not in FIRST_COLUMNS)]]

    def _table(self, query: str, *values: int) -> pd.DataFrame:
        rows = self._database.execute(query, values).fetchall()
        fields = json.loads(f"[{','.join(fields for _, fields in rows)}]")
        return pd.DataFrame(fields).assign(prompt_id=[prompt_id for prompt_id, _ in rows])
