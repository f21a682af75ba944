"""From a file as people save it to a table."""

import re
from pathlib import Path
from typing import NamedTuple

from bs4.dammit import UnicodeDammit

from ittsdemo.prompts.files.delimited import read_delimited
from ittsdemo.prompts.files.header import table_in
from ittsdemo.prompts.files.json_files import parse_json, table_of
from ittsdemo.prompts.files.packed import parquet_as_json, read_workbook
from ittsdemo.prompts.files.sheets import list_sheet
from ittsdemo.prompts.files.table import Grid, Reading, Table
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.limits import check_size

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON_LINES = (".jsonl", ".ndjson")
# A Markdown code fence, and the line with which Excel is told the separator.
_NOT_CONTENT = re.compile(r'\n(?: *(?:```|~~~)[\w ]*|(?<=\A\n)"?sep=."?)$', re.M)
_OTHER_FORMATS = re.compile(r"%PDF|\{\\rtf|\s*<(?:\?xml|!doctype|html|table)", re.I)


class Opened(NamedTuple):
    sheet_names: list[str]
    contents: list[Grid] | Table  # A grid for each sheet that could hold the list.

    def grid(self, asked: Reading) -> Grid | None:
        return None if isinstance(self.contents, Table) else list_sheet(self.contents, asked)

    def table(self, asked: Reading) -> Table:
        if isinstance(self.contents, Table):
            return self.contents
        table = table_in(list_sheet(self.contents, asked), asked)
        others = [f"The list is the sheet {table.sheet!r}. The others were not read."] * (len(self.contents) > 1)
        return table._replace(notes=[*others, *table.notes])


def read_bytes(path: Path) -> bytes:
    if not path.is_file():
        raise InputError(f"{path}: {'this is a folder, not a file' if path.is_dir() else 'no such file'}.")
    check_size(path.name, path.stat().st_size)
    return path.read_bytes()


def as_unicode(data: bytes) -> str:
    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or "" if data else ""


def open_file(name: str, data: bytes, asked: Reading) -> Opened:
    if data.startswith(_WORKBOOKS):
        return Opened(*read_workbook(data, asked.sheet))
    if data.startswith(b"PAR1\x15"):
        return open_values(parse_json(parquet_as_json(data)), asked)
    text, suffix = as_unicode(data).rstrip("\x1a"), Path(name).suffix.lower()
    if re.search(r"[\x00-\x08]", text) or _OTHER_FORMATS.match(text) or suffix in (".yaml", ".yml", ".toml"):
        raise InputError("This is not a text file, a workbook or a Parquet file. Save the list as CSV in UTF-8.")
    text = _NOT_CONTENT.sub("\n", "\n" + text.replace("\r\n", "\n").replace("\r", "\n"))[1:]
    if suffix in (".json", *_JSON_LINES) or re.match(r'\s*(?:\[\s*["\[{]|\{\s*")', text):
        return open_values(parse_json(text, suffix in _JSON_LINES), asked)
    return Opened([], [read_delimited(text, asked, is_plain_text=suffix not in (".csv", ".tsv"))])


def open_values(document: object, asked: Reading) -> Opened:
    found = table_of(document, asked)
    return Opened([], found if isinstance(found, Table) else [found])
