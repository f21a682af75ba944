"""Workbooks and Parquet files, which `unpack.py` opens under a limit on memory and time."""

import io
import json
import subprocess
import sys
import zipfile
from typing import NamedTuple

from ittsdemo.prompts.columns import listed
from ittsdemo.prompts.files import unpack
from ittsdemo.prompts.files.table import MAX_CELLS, Grid, Row, as_text, filled_rows
from ittsdemo.runtime.errors import Hint, InputError, first_line
from ittsdemo.runtime.limits import limit

_MEMORY_MB, _SECONDS = 500, 120
_MARKUP_FACTOR = 5  # A sheet's XML is about this many times the size of the same rows as CSV.
_NAMES = {"workbook": "workbook (XLSX, XLS or ODS)", "parquet": "Parquet file"}


class Workbook(NamedTuple):
    names: list[str]
    sheets: list[Grid]  # The one that was asked for, or else those that are visible and hold anything.


def read_workbook(data: bytes, sheet: str | None) -> Workbook:
    if data.startswith(b"PK"):
        _check_unpacked_size(data)
    lines = map(json.loads, io.BytesIO(_unpacked("workbook", data, sheet)))
    names, sheets = next(lines), list[tuple[str, list[Row]]]()
    if sheet and sheet not in names:
        raise InputError(f"There is no sheet {sheet!r}. The sheets are {listed(names)}.", Hint("sheet"))
    for line in lines:
        if isinstance(line, str):
            sheets.append((line, []))
        else:
            sheets[-1][1].append(Row(line[0], list(map(as_text, line[1]))))
    return Workbook(names, [Grid(rows, "row", name) for name, cells in sheets if (rows := filled_rows(cells))])


def parquet_as_json(data: bytes) -> str:
    return "[" + _unpacked("parquet", data).decode().rstrip("\n").replace("\n", ",") + "]"


def _check_unpacked_size(data: bytes) -> None:
    try:
        size = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist()) / 10**6
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise _unreadable("workbook", first_line(error)) from error
    if size > (most := _MARKUP_FACTOR * limit("MAX_FILE_MB")):
        raise InputError(f"The workbook expands to {size:,.0f} MB, past the limit of {most} MB.")


def _unpacked(kind: str, data: bytes, sheet: str | None = None) -> bytes:
    # JSON adds quotation marks and keys to the text, so the exact limit is checked later.
    limits = {"memory": _MEMORY_MB * 10**6, "characters": 2 * limit("MAX_FILE_MB") * 10**6, "cells": MAX_CELLS}
    command = [
        sys.executable,
        "-P",
        unpack.__file__,
        json.dumps({"kind": kind, "sheet": sheet and sheet[:200], **limits}),
    ]
    try:
        done = subprocess.run(command, input=data, capture_output=True, timeout=_SECONDS, check=False)
    except subprocess.TimeoutExpired as error:
        raise InputError(f"The file was not open after {_SECONDS} s. Save the list as CSV.") from error
    if done.returncode == unpack.UNREADABLE:
        raise _unreadable(kind, done.stderr.decode(errors="replace").rpartition("\n")[2][:200])
    if done.returncode:
        raise InputError(
            f"The file is too large to open: it has over {MAX_CELLS:,} cells, over {limit('MAX_FILE_MB')} MB of text, "
            "or values spread over too many rows and columns. Copy the list to a new file."
        )
    return done.stdout


def _unreadable(kind: str, cause: str) -> InputError:
    return InputError(f"This is not a readable {_NAMES[kind]}: {cause.rstrip('.')}. Save the list as CSV.")
