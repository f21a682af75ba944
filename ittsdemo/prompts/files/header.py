"""From rows to a table, under the header that was named or found, or under none."""

from collections.abc import Sequence
from statistics import median_low

from ittsdemo.prompts.cells import LETTER
from ittsdemo.prompts.columns import numbered
from ittsdemo.prompts.files.table import HEADER_WITHIN, Grid, Reading, Row, Table, check_shape
from ittsdemo.prompts.files.top_rows import TopRows
from ittsdemo.prompts.wording import tidy
from ittsdemo.runtime.errors import Hint, InputError


def table_in(grid: Grid, asked: Reading) -> Table:
    if (number := asked.header_row) is None and not (number := (top := TopRows(grid, asked)).header()):
        top.check_headless(has_one_column=_only_column(grid.rows) is not None)
    if not number:
        return _headless(grid, asked)
    for at, row in enumerate(grid.rows):
        if row.number == number:
            return _under(at, grid, asked)
    raise InputError(f"{grid.unit.title()} {number} is empty, so it is not the header.", Hint("header-row"))


def _under(at: int, grid: Grid, asked: Reading) -> Table:
    above, rows = grid.rows[:at], grid.rows[at + 1 :]
    headings = [tidy(cell) for cell in grid.rows[at].cells]
    # In a delimited file, cells past the header's come from a stray separator. In a sheet they are columns.
    if grid.unit != "line" or (len(headings) == 1 and asked.counts_columns):
        headings += [""] * (_width(rows, grid.unit) - len(headings))
    last = max((column for column, heading in enumerate(headings) if heading), default=0)
    check_shape(len(rows), last + 1)
    unheaded = [] if all(headings) else rows
    used = {column for _, cells in unheaded for column, cell in enumerate(cells[: len(headings)]) if cell.strip()}
    headings = [heading or numbered(column) * (column in used) for column, heading in enumerate(headings)]
    del headings[max(used | {last}) + 1 :]
    check_shape(len(rows), len(headings))
    notes = [
        f"{grid.unit.title()} {row.number} is above the header, and was read as a title."
        for row in above[:HEADER_WITHIN]
    ]
    return Table(headings, rows, grid.unit, grid.sheet, notes)


def _headless(grid: Grid, asked: Reading) -> Table:
    notes = [f"There is no header, so every {grid.unit} is a prompt, the first included."]
    only, width = _only_column(grid.rows), _width(grid.rows, grid.unit)
    if only is not None and (width == 1 or not asked.counts_columns):
        check_shape(len(grid.rows), 1)
        rows = [Row(number, cells[only : only + 1] or [""]) for number, cells in grid.rows]
        return Table([], rows, grid.unit, grid.sheet, notes)
    check_shape(len(grid.rows), width)
    return Table([numbered(column) for column in range(width)], grid.rows, grid.unit, grid.sheet, notes)


def _only_column(rows: Sequence[Row]) -> int | None:
    """The one column that is filled, apart from bullets or numbers before it."""
    worded, last = set[int](), 0
    for _, cells in rows:
        for column, cell in enumerate(cells):
            if cell.strip():
                last = max(last, column)
                worded |= {column} if LETTER.search(cell) else set()
        if worded - {last}:
            return None
    return last


def _width(rows: Sequence[Row], unit: str) -> int:
    widths = [len(cells) for _, cells in rows]
    return (median_low if unit == "line" else max)(widths or [1])
