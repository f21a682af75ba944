"""A table's rows, made tidy, and parted from those that are no prompts."""

import re
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

from ittsdemo.prompts.blocks import set_apart
from ittsdemo.prompts.cells import COMMENT, ERROR_VALUE, LETTER, MARK, ends_in_colon, most, unmarked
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
_APART = "it stands alone after a blank row, as a note or a heading would"
_TOTAL = re.compile(r"(grand |sub-?)?totals?:?", re.I)
_SUMMARY = re.compile(r"(sum|average|mean|median|count):?", re.I)
_BOLD = re.compile(r"\*\*([^*]+)\*\*")
_IN_QUOTES = re.compile(r'["“*]([^"“”*]+)["”*]')
_ROWS_COMPARED = 1000


class Usable(NamedTuple):
    rows: list[Row]  # Each has one cell more than the header, which is empty.
    skipped: list[Skipped]
    notes: list[str]


def usable_rows(table: Table, header: Sequence[str], roles: Mapping[str, int]) -> Usable:
    width, rows, skipped, errors = len(header), [], [], []
    # JSON, which a program writes, has no bullets, totals or notes.
    layout = None if table.unit == "item" else _Layout(table, header, roles)
    for number, written in table.rows:
        cells = [*map(tidy, written), *[""] * (width - len(written))]
        if layout and (reason := layout.fault(number, cells)):
            skipped.append(Skipped(f"{table.unit} {number}", reason))
            continue
        cells[width:] = [""]
        if layout:
            cells[layout.column] = layout.bare(cells[layout.column])
        for at, cell in enumerate(cells):
            if cell.startswith(("#", "Err:", "'")):
                cells[at] = "" if ERROR_VALUE.fullmatch(cell) else unguarded(cell)
                errors += [] if cells[at] else [f"{cell} on {table.unit} {number}"]
        rows.append(Row(number, cells))
    notes = [f"Error values are read as empty cells: {len(errors):,}, such as {first}." for first in errors[:1]]
    return Usable(rows, skipped, notes)


class _Layout:
    """What a person adds to a list: bullets, headings, totals and notes."""

    def __init__(self, table: Table, header: Sequence[str], roles: Mapping[str, int]) -> None:
        self.column = column = roles.get("description", roles.get("descriptor", 0))
        self._unit, self._width, self._is_lines = table.unit, len(header), sum(map(bool, header)) == 1
        self._headings = {at: table.header[at].casefold() for at in roles.values()} if table.header else {}
        self._names = set(self._headings.values())
        cells = (tidy(row.cells[column]) for row in table.rows[:_ROWS_COMPARED] if column < len(row.cells))
        prompts = [cell for cell in cells if LETTER.search(cell) and not COMMENT.match(cell)]
        # Some models are prompted with "Say cheerfully:".
        self._has_headings = self._is_lines and not most(map(ends_in_colon, prompts))
        prompts = [cell for cell in prompts if not (self._has_headings and ends_in_colon(cell))]
        self._is_marked = most(map(MARK.match, prompts))
        # A number with no full stop may belong to the prompt, as in "911 dispatcher", unless the lines count from 1.
        counts = all(cell.startswith(f"{at} ") for at, cell in enumerate(prompts, 1))
        self._is_counted = counts and len(prompts) > 1 and not self._is_marked
        self._foot = set() if self._is_lines else {row.number for row in takewhile(_is_foot, reversed(table.rows))}
        self._apart = set_apart(table, self._is_lines)

    def bare(self, prompt: str) -> str:
        if self._is_marked or (self._is_lines and not prompt[:1].isalpha()):  # Elsewhere, "J." is an initial.
            prompt = prompt.partition(" ")[2] if self._is_counted else unmarked(prompt)
        prompt = _BOLD.sub(r"\1", prompt) if "**" in prompt else prompt
        return quoted[1] if self._is_lines and (quoted := _IN_QUOTES.fullmatch(prompt)) else prompt

    def fault(self, number: int, cells: Sequence[str]) -> str | None:
        """Why a row is left out."""
        first, prompt = cells[0] or next(filter(None, cells), ""), cells[self.column]
        if not LETTER.search(prompt) and not any(map(LETTER.search, cells)):
            return _NO_WORDS
        if COMMENT.match(first) and self._unit == "line" and (len(cells) > self._width or not any(cells[1:])):
            return _COMMENT
        if any(cells[self._width :]):
            return f"it has more cells than the list's {self._width}; put quotation marks round text with a comma"
        if prompt.casefold() in self._names or first.casefold() in self._names:
            if all(cells[at].casefold() == name for at, name in self._headings.items()):
                return _HEADER
            if len(self._names) > 1 and self._names.issubset(map(str.casefold, cells)):
                raise InputError(f"A list with its columns in another order starts on {self._unit} {number}. Keep one.")
        # "Mean" may also be a prompt, so such a word counts only at the foot of a table, beside figures alone.
        sums_up = number in self._foot and _SUMMARY.fullmatch(first) and not any(map(LETTER.search, cells[1:]))
        if (sums_up or _TOTAL.fullmatch(first)) and prompt in (first, ""):
            return _A_TOTAL
        if self._has_headings and ends_in_colon(prompt):
            return _A_HEADING
        if self._is_lines and self._is_marked and not MARK.match(prompt):
            return _UNMARKED
        return _APART if number in self._apart else None


def _is_foot(row: Row) -> bool:
    return len(row.filled) < 2 or any(words.fullmatch(row.filled[0]) for words in (_TOTAL, _SUMMARY))
