"""Rows of text, whatever kind of file they came from, and what the user says about reading them."""

import gc
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from ittsdemo.prompts.columns import WHOLE, column_number, plain
from ittsdemo.prompts.templates import SLOT
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.limits import MAX_ROWS, limit

HEADER_WITHIN = 30
MAX_COLUMNS = 200
MAX_CELLS = 5_000_000
TOO_MANY_ROWS = f"The list has more than {MAX_ROWS:,} rows, which is the limit. Split it."
TOO_MANY_CELLS = (
    f"The list has more than {MAX_CELLS:,} cells (rows × columns), which is the limit. Remove some columns."
)


class Reading(NamedTuple):
    """`read_prompts`'s options."""

    columns: Mapping[str, str] = {}
    template: str | None = None
    sheet: str | None = None
    header_row: int | None = None  # 0 says that there is none.
    text: str | None = None

    @property
    def headings(self) -> list[str]:
        """Those that the user named, in a column's choice or in the template."""
        slots = [slot for slot in SLOT.findall(self.template or "") if slot.lower() not in ("a", "an")]
        names = (*self.columns.values(), *slots)
        return [name for name in names if name not in ("", WHOLE) and not column_number(name)]

    def names(self, heading: str) -> bool:
        return plain(heading) in map(plain, self.headings)

    @property
    def counts_columns(self) -> bool:
        return any(map(column_number, self.columns.values()))


class Row(NamedTuple):
    number: int
    cells: Sequence[str]

    @property
    def filled(self) -> list[str]:
        return [cell.strip() for cell in self.cells if cell.strip()]


class Grid(NamedTuple):
    """The rows that hold anything, before a header is found among them."""

    rows: list[Row]
    unit: str  # What a row is called: line, row or item.
    sheet: str | None = None
    sentences: Collection[int] = ()  # The lines of a delimited file whose separators are only punctuation.


class Table(NamedTuple):
    header: list[str]  # Empty for a bare list, whose rows have one cell each.
    rows: list[Row]
    unit: str
    sheet: str | None = None
    notes: Sequence[str] = ()


@contextmanager
def uncollected() -> Iterator[None]:
    """Rows hold no cycles, and searching them for some as they pile up takes a third of a long list's time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@uncollected()
def filled_rows(rows: Iterable[Row]) -> list[Row]:
    """Reading stops at the first limit that is passed, so that a refusal is quick."""
    kept, cells, characters, most_mb = [], 0, 0, limit("MAX_FILE_MB")
    for row in rows:
        if not (text := "".join(row.cells)) or text.isspace():
            continue
        kept.append(row)
        cells, characters = cells + len(row.cells), characters + len(text)
        if len(kept) > MAX_ROWS + HEADER_WITHIN:
            raise InputError(TOO_MANY_ROWS)
        if cells > MAX_CELLS:
            raise InputError(TOO_MANY_CELLS)
        if characters > most_mb * 10**6:
            raise InputError(f"The list's cells hold more than {most_mb} MB of text, which is the limit.")
    return kept


def check_shape(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"The list has {columns:,} columns, past the limit of {MAX_COLUMNS}.")
    if rows > MAX_ROWS:
        raise InputError(TOO_MANY_ROWS)
    if rows * columns > MAX_CELLS:
        raise InputError(TOO_MANY_CELLS)


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return ", ".join(map(as_text, value))
    if isinstance(value, float) and (value.is_integer() or value != value):
        return str(int(value)) if value == value else ""
    return "" if value is None else str(value)
