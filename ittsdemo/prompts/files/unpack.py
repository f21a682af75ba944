"""A program that prints a workbook or a Parquet file as JSON. It imports nothing of ours, so that it starts at once.

A small file of these kinds can unpack to gigabytes, and their libraries abort when memory runs out. So they get a
process of their own, with a limit on its memory.
"""

import io
import json
import sys
import zipfile
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import iterparse

UNREADABLE = 3
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
Merges = dict[tuple[int, int], int]  # The last row of each merged range, by its first row and column.


def parquet(data: bytes) -> Iterator[Any]:
    """A record for each row."""
    from arro3.io import read_parquet

    for batch in read_parquet(io.BytesIO(data), batch_size=256):
        names = [name for name in batch.column_names if not name.startswith("__index_level_")]
        for values in zip(*(batch.column(name).to_pylist() for name in names), strict=True):
            yield dict(zip(names, values, strict=True))


def workbook(data: bytes, wanted: str | None) -> Iterator[Any]:
    """The names of all sheets. Then the name of each that is wanted or else visible, and its numbered rows."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    book, merges_in_ods = CalamineWorkbook.from_filelike(io.BytesIO(data)), _merges_in_ods(data)
    sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    yield [each.name for each in sheets]
    for name in (
        each.name for each in sheets if each.name == wanted or (not wanted and each.visible == SheetVisibleEnum.Visible)
    ):
        sheet = book.get_sheet_by_name(name, load_merged_cells=merges_in_ods is None)
        yield name
        if merges_in_ods is None:
            yield from _rows(sheet, {first: last[0] for first, last in sheet.merged_cell_ranges})
        else:
            yield from _rows(sheet, merges_in_ods.get(name, {}))


def _rows(sheet: Any, merges: Merges) -> Iterator[Any]:
    if not sheet.start:
        return
    margin, carried = [""] * sheet.start[1], dict[int, tuple[int, Any]]()
    for at, values in enumerate(sheet.iter_rows(preserve_errors=True)):
        if values.count("") == len(values):
            continue
        cells = margin + values
        # A stratum merged down several rows belongs to each of them.
        for column in range(len(cells)) if merges else ():
            if (at, column) in merges:
                carried[column] = merges[at, column], cells[column]
            elif column in carried and at <= carried[column][0]:
                cells[column] = carried[column][1]
        while cells and cells[-1] == "":
            cells.pop()
        yield [at + 1, cells]


def _merges_in_ods(data: bytes) -> dict[str, Merges] | None:
    """By sheet, since the library does not report them. None for any other format."""
    if not data.startswith(b"PK") or "content.xml" not in (archive := zipfile.ZipFile(io.BytesIO(data))).namelist():
        return None
    sheets, merges, row = dict[str, Merges](), Merges(), 0
    for _, element in iterparse(archive.open("content.xml")):
        if element.tag == f"{_TABLE}table-row":
            column = 0
            for cell in element:
                if (span := int(cell.get(f"{_TABLE}number-rows-spanned", 1))) > 1:
                    merges[row, column] = row + span - 1
                column += int(cell.get(f"{_TABLE}number-columns-repeated", 1))
            row += int(element.get(f"{_TABLE}number-rows-repeated", 1))
            element.clear()
        elif element.tag == f"{_TABLE}table":
            sheets[element.get(f"{_TABLE}name", "")], merges, row = merges, {}, 0
    return sheets


def _as_text(value: Any) -> str:
    """For dates, a spreadsheet's error values and embedded audio."""
    return "" if isinstance(value, bytes) else str(getattr(value, "value", value))


def main(kind: str, sheet: str | None, memory: int, characters: int, cells: int) -> int:
    if sys.platform == "linux":  # Other systems have no such limit, or ignore it.
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    data, encode = sys.stdin.buffer.read(), json.JSONEncoder(ensure_ascii=False, default=_as_text).encode
    try:
        for value in parquet(data) if kind == "parquet" else workbook(data, sheet):
            characters -= sys.stdout.buffer.write(f"{encode(value)}\n".encode())
            cells -= len(value[1] if isinstance(value, list) and value[1:] and isinstance(value[1], list) else value)
            if characters < 0 or cells < 0:
                raise MemoryError
    except MemoryError:
        return 1
    except BaseException as error:  # A panic in either library is no `Exception`.
        sys.stderr.buffer.write(f"\n{' '.join(str(error).split())}".encode())
        return UNREADABLE
    return 0


if __name__ == "__main__":
    sys.exit(main(**json.loads(sys.argv[1])))
