"""XLSX workbooks."""

import io
import re
import zipfile
from collections.abc import Sequence
from typing import Any

from ittsdemo.prompts.columns import listed
from ittsdemo.prompts.files.table import Row, Table, as_text, bare_list, filled, find_header, under_header
from ittsdemo.runtime.errors import Hint, InputError, first_line
from ittsdemo.runtime.limits import check_archive

_MAX_CELLS = 30_000_000


def read_workbook(data: bytes, headings: Sequence[str], sheet: str | None) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        _check_workbook(zipfile.ZipFile(io.BytesIO(data)))
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        if sheet is not None and sheet not in book.sheet_names:
            raise InputError(f"There is no sheet {sheet!r}. The sheets are {listed(book.sheet_names)}.")
        visible = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
        sheets = {
            name: rows
            for name in ([sheet] if sheet else visible)
            if (rows := _cells(book.get_sheet_by_name(name, load_merged_cells=True)))
        }
    except (zipfile.BadZipFile, CalamineError, NotImplementedError, RuntimeError) as error:
        raise InputError(f"This is not a readable XLSX workbook: {first_line(error)}") from error
    headed = {name: rows for name, rows in sheets.items() if find_header(rows, headings)[0]}
    if len(headed or sheets) > 1:
        raise InputError(
            f"Several sheets could hold the list: {listed(list(headed or sheets))}. Choose one.", Hint("sheet")
        )
    sheet, rows = next(iter((headed or sheets).items()), (None, []))
    table = under_header(rows, find_header(rows, headings)[1], "row") if headed else bare_list(rows, "row")
    return table._replace(sheet=sheet)


def _check_workbook(archive: zipfile.ZipFile) -> None:
    check_archive("The workbook", archive)
    if "xl/workbook.xml" not in archive.namelist():
        raise InputError("This is a zip file but not an XLSX workbook. Save the list as XLSX or CSV.")
    for member in archive.namelist():
        # A sheet is read as a full rectangle, so one far-off value could take all the memory there is.
        cells = re.findall(rb'c [^>]*?r="([A-Z]+)(\d+)"[^>]*(?<!/)>', archive.read(member))
        letters = max((len(column) for column, _ in cells), default=0)
        if 26**letters * max((int(row) for _, row in cells), default=0) > _MAX_CELLS:
            raise InputError(
                "A sheet has values spread over too many rows and columns. Copy the list to a new workbook."
            )


def _cells(sheet: Any) -> list[Row]:
    grid = sheet.to_python(skip_empty_area=False)
    # A stratum merged down several rows belongs to each of them.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in grid[top + 1 : bottom + 1]:
            row[left : left + 1] = grid[top][left : left + 1]
    return filled((number, list(map(as_text, row))) for number, row in enumerate(grid, 1))
