"""A header and rows of text, whatever kind of file they came from."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any, NamedTuple

from ittsdemo.prompts.columns import header_score, listed
from ittsdemo.runtime.errors import InputError, NoHeader
from ittsdemo.runtime.limits import MAX_ROWS

Row = tuple[int, Sequence[str]]  # Its number in the file, and its cells.

HEADER_WITHIN = 30
_MAX_COLUMNS = 200


class Table(NamedTuple):
    header: list[str]  # Empty for a bare list, whose rows have one cell each.
    rows: list[Row]
    unit: str = "line"
    above: Sequence[Row] = ()  # Titles and the like, above the header.
    sheet: str | None = None


def filled(rows: Iterable[Row], limit: int = MAX_ROWS + HEADER_WITHIN) -> list[Row]:
    """The rows that hold anything. Reading stops just past the limit, so that a refusal is quick."""
    return list(islice((row for row in rows if "".join(row[1]).strip()), limit + 1))


def find_header(rows: Sequence[Row], headings: Sequence[str]) -> tuple[int, int]:
    """The score and place of the first row with the most known headings."""
    scores = [header_score(cells, headings) for _, cells in rows[:HEADER_WITHIN]]
    return (max(scores), scores.index(max(scores))) if scores else (0, 0)


def under_header(rows: list[Row], at: int, unit: str) -> Table:
    header = [" ".join(cell.replace("\ufeff", "").split()) for cell in rows[at][1]]
    if len(header) > _MAX_COLUMNS and any(header[_MAX_COLUMNS:]):
        raise InputError(f"The list has {len(header):,} columns, past the limit of {_MAX_COLUMNS}.")
    return Table(header[:_MAX_COLUMNS], rows[at + 1 :], unit, rows[:at])


def bare_list(rows: list[Row], unit: str) -> Table:
    """Rows with no known header: fine when each holds one value, and a puzzle otherwise."""
    values = [(number, [cell for cell in cells if cell.strip()]) for number, cells in rows]
    if wide := next((row for row in values if len(row[1]) > 1), None):
        raise NoHeader(
            f"No description column was found: {unit} {wide[0]} holds {listed(wide[1])}. "
            "Head that column 'description', or name it.",
            [cell.strip() for cell in wide[1]],
        )
    return Table([], list(values), unit)


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return ", ".join(map(as_text, value))
    if isinstance(value, float) and (value.is_integer() or value != value):
        return str(int(value)) if value == value else ""
    return "" if value is None else str(value)
