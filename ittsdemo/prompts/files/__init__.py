"""From a file as people save it to a table."""

import re
from collections.abc import Sequence
from pathlib import Path

from bs4.dammit import UnicodeDammit

from ittsdemo.prompts.files.delimited import read_delimited
from ittsdemo.prompts.files.json_files import read_json
from ittsdemo.prompts.files.table import Table
from ittsdemo.prompts.files.workbook import read_workbook
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.limits import check_size


def read_bytes(path: Path) -> bytes:
    if not path.is_file():
        raise InputError(f"{path}: {'this is a folder, not a file' if path.is_dir() else 'no such file'}.")
    check_size(path.name, path.stat().st_size)
    return path.read_bytes()


def as_unicode(data: bytes) -> str:
    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or "" if data else ""


def read_table(name: str, data: bytes, headings: Sequence[str] = (), sheet: str | None = None) -> Table:
    """`headings` are column names that the user gave, which help to find the header."""
    if data.startswith(b"PK\x03\x04"):
        return read_workbook(data, headings, sheet)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("This is an old or password-protected Office file. Save it as XLSX or CSV.")
    text = as_unicode(data).rstrip("\x1a")
    if re.search(r"[\x00-\x08]", text) or text.startswith(("%PDF", "{\\rtf")):
        raise InputError("This is not a text file or an XLSX workbook. Save the list as CSV in UTF-8.")
    suffix = Path(name).suffix.lower()
    if suffix in (".json", ".jsonl", ".ndjson") or re.match(r'\s*(\[\s*)?\{\s*"', text):
        return read_json(text)
    return read_delimited(text, headings, is_plain_text=suffix not in (".csv", ".tsv"))
