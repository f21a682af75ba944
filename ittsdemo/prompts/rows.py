"""A table's rows, made tidy, and parted from those that are no prompts."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from ittsdemo.prompts.cells import COMMENT, ERROR_VALUE, LETTER, LOOSE_MARK, MARK, most, unmarked
from ittsdemo.prompts.files.table import Row, Table
from ittsdemo.prompts.prompt import Skipped
from ittsdemo.prompts.wording import tidy
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.spreadsheet import unguarded

NOT_A_PROMPT = _HEADER, _COMMENT, _A_TOTAL, _A_HEADING, _NO_WORDS = (
    "it repeats the header",
    "it is a comment",
    "it is a total",
    "it is a heading",
    "it has no words",
)
_UNMARKED = "it has no bullet or number, as the prompts do"
_FOOTNOTE = "it stands alone below the table, as a note would"
_TOTAL = re.compile(r"(grand )?totals?:?", re.I)
_BOLD = re.compile(r"\*\*([^*]+)\*\*")
_IN_QUOTES = re.compile(r'^["“]([^"“”]+)["”]$')


class Usable(NamedTuple):
    rows: list[Row]  # Each has one cell more than the header, which is empty.
    skipped: list[Skipped]
    notes: list[str]


def usable_rows(table: Table, header: Sequence[str], roles: Mapping[str, int]) -> Usable:
    table = table._replace(
        rows=[Row(number, [unguarded(tidy(cell)) for cell in cells]) for number, cells in table.rows]
    )
    layout, width = _Layout(table, header, roles), len(header)
    rows, skipped, errors = [], [], []
    for row in table.rows:
        if reason := layout.fault(row):
            skipped.append(Skipped(f"{table.unit} {row.number}", reason))
            continue
        cells = [*row.cells[:width], *[""] * (width + 1 - min(len(row.cells), width))]
        cells[layout.column] = layout.bare(cells[layout.column])
        for at, cell in enumerate(cells):
            if cell.startswith(("#", "Err:")) and ERROR_VALUE.fullmatch(cell):
                errors.append(f"{cell} on {table.unit} {row.number}")
                cells[at] = ""
        rows.append(Row(row.number, cells))
    notes = [f"Error values are read as empty cells: {len(errors):,}, such as {first}." for first in errors[:1]]
    return Usable(rows, skipped, notes)


class _Layout:
    """What a person adds to a list: bullets, headings, totals and notes. JSON, which a program writes, has none."""

    def __init__(self, table: Table, header: Sequence[str], roles: Mapping[str, int]) -> None:
        self.column = roles.get("description", roles.get("descriptor", 0))
        self._unit, self._width, self._is_typed = table.unit, len(header), table.unit != "item"
        self._headings = {at: table.header[at].casefold() for at in roles.values()} if table.header else {}
        self._is_lines = self._is_typed and sum(map(bool, header)) == 1
        cells = (_cell(row, self.column) for row in table.rows)
        prompts = [cell for cell in cells if LETTER.search(cell) and not COMMENT.match(cell)]
        # Some models are prompted with "Say cheerfully:".
        self._has_headings = self._is_lines and not most(map(_ends_in_colon, prompts))
        prompts = [cell for cell in prompts if not (self._has_headings and _ends_in_colon(cell))]
        self._is_marked = self._is_typed and most(map(LOOSE_MARK.match, prompts))
        # A number with no full stop may belong to the prompt, as in "911 dispatcher", unless the lines count from 1.
        counts = all(cell.startswith(f"{at} ") for at, cell in enumerate(prompts, 1))
        self._is_counted = self._is_lines and len(prompts) > 1 and counts and not self._is_marked
        self._footnotes = _footnotes(table.rows) if self._is_typed else set()

    def bare(self, prompt: str) -> str:
        if self._is_counted:
            return prompt.partition(" ")[2]
        if self._is_lines or self._is_marked:
            return _IN_QUOTES.sub(r"\1", _BOLD.sub(r"\1", unmarked(prompt, LOOSE_MARK if self._is_marked else MARK)))
        return prompt

    def fault(self, row: Row) -> str | None:
        """Why a row is left out."""
        cells, first, prompt = row.cells, next(filter(None, row.cells), ""), _cell(row, self.column)
        if not self._is_typed:
            return None
        if not any(map(LETTER.search, cells)):
            return _NO_WORDS
        if self._unit == "line" and COMMENT.match(first) and (len(cells) != self._width or not any(cells[1:])):
            return _COMMENT
        if any(cells[self._width :]):
            return f"it has more cells than the list's {self._width}; put quotation marks round text with a comma"
        if self._headings and all(_cell(row, at).casefold() == name for at, name in self._headings.items()):
            return _HEADER
        if len(self._headings) > 1 and {cell.casefold() for cell in cells}.issuperset(self._headings.values()):
            raise InputError(f"A list with its columns in another order starts on {self._unit} {row.number}. Keep one.")
        if _TOTAL.fullmatch(first) and prompt in (first, ""):
            return _A_TOTAL
        if self._has_headings and _ends_in_colon(prompt):
            return _A_HEADING
        if self._is_lines and self._is_marked and not LOOSE_MARK.match(prompt):
            return _UNMARKED
        return _FOOTNOTE if row.number in self._footnotes else None


def _footnotes(rows: Sequence[Row]) -> set[int]:
    """The last rows, if a gap parts them from the table, and only they have a single cell."""
    start = next((at for at, row in enumerate(rows) if len(row.filled) < 2), 0)
    gaps = [at for at, (above, row) in enumerate(pairwise(rows[: start + 1]), 1) if row.number > above.number + 1]
    is_apart = gaps[-1:] == [start] and len(gaps) < start and all(len(row.filled) < 2 for row in rows[start:])
    return {row.number for row in rows[start:]} if is_apart else set()


def _ends_in_colon(cell: str) -> bool:
    return cell.rstrip("*").endswith(":")


def _cell(row: Row, at: int) -> str:
    return row.cells[at] if at < len(row.cells) else ""
