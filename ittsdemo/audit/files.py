"""The files of a report: telling ours from a user's own, and noticing edits."""

import hashlib
import io
import json
from pathlib import Path
from typing import Any

import pandas as pd

from ittsdemo.audit.store import Store
from ittsdemo.runtime.paths import check_replaceable
from ittsdemo.runtime.spreadsheet import write_csv

CLIPS, SUMMARY, REPORT = "clips.csv", "summary.json", "report.html"
DESCRIPTORS = "by_descriptor.csv"
_HEAD_BYTES = 1000  # The start of report.html holds its title and the checksum of the clips.csv written with it.


def as_csv(clips: pd.DataFrame) -> str:
    table, cells = io.StringIO(), clips.astype(object).where(clips.notna(), None)
    write_csv(table, [cells.columns, *cells.itertuples(index=False, name=None)])
    return table.getvalue()


def checksum(table: bytes) -> str:
    return hashlib.sha256(table).hexdigest()


def our_summary(data: bytes) -> dict[str, Any] | None:
    try:
        saved = json.loads(data)
    except ValueError:
        return None
    return saved if isinstance(saved, dict) and saved.get("format") == 1 and "settings" in saved else None


def check_report_files(folder: Path) -> None:
    check_replaceable(folder / SUMMARY, our_summary)
    check_replaceable(folder / DESCRIPTORS, lambda table: table.startswith(b"setting,stratum,descriptor,n,recordings,"))
    check_replaceable(folder / REPORT, lambda page: b"<title>Voice gender audit" in page[:_HEAD_BYTES])


def is_as_reported(folder: Path, table: bytes) -> bool:
    """Whether `table` is the clips.csv that was written with this folder's report."""
    if not (folder / REPORT).is_file():
        return False
    with (folder / REPORT).open("rb") as page:
        return checksum(table).encode() in page.read(_HEAD_BYTES)


def was_edited(folder: Path, store: Store) -> bool:
    """Whether a run's clips.csv differs from what the run wrote, at its end or when it was last stopped."""
    if not (folder / CLIPS).is_file() or is_as_reported(folder, table := (folder / CLIPS).read_bytes()):
        return False
    summary = our_summary((folder / SUMMARY).read_bytes()) if (folder / SUMMARY).is_file() else None
    counts = {len(store), summary["clips"]} if summary and not summary.get("edited") else {len(store)}
    return all(table != as_csv(store.clips(count)).encode() for count in counts)
