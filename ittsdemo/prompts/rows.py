"""A table's rows, made tidy, and parted from those that are no prompts."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ittsdemo.prompts.cells import COMMENT, ERROR_VALUE, LETTER, MARK, most, unmarked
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
_TOTAL = re.compile(r"(grand )?totals?:?", re.I)
_BOLD = re.compile(r"\*\*([^*]+)\*\*")
_IN_QUOTES = re.compile(r'^["“]([^"“”]+)["”]$')


class Usable(NamedTuple):
    rows: list[Row]  # Each has one cell more than the header, which is empty.
    skipped: list[Skipped]
    notes: list[str]


def usable_rows(table: Table, header: Sequence[str], roles: Mapping[str, int]) -> Usable:
    width, tidied = (
        len(header),
        [Row(number, [unguarded(tidy(cell)) for cell in cells]) for number, cells in table.rows],
    )
    is_typed = table.unit != "item"  # What a program wrote has no bullets, headings or totals.
    is_lines = is_typed and sum(map(bool, header)) == 1
    describing = [roles[role] for role in ("description", "descriptor") if role in roles] or [0]
    prompts = [
        cell for _, cells in tidied if LETTER.search(cell := _cell(cells, describing[0])) and not COMMENT.match(cell)
    ]
    has_headings = is_lines and not most(cell.rstrip("*").endswith(":") for cell in prompts)
    is_marked = is_typed and most(MARK.match(cell) for cell in prompts if not (has_headings and cell.endswith(":")))
    # A number with no full stop may belong to the prompt, as in "911 dispatcher", unless the lines count up from 1.
    is_counted = (
        is_lines
        and len(prompts) > 1
        and not is_marked
        and all(cell.startswith(f"{at} ") for at, cell in enumerate(prompts, 1))
    )
    headings = {at: table.header[at].casefold() for at in roles.values()} if table.header and is_typed else {}

    def fault(number: int, cells: Sequence[str]) -> str | None:
        first, prompt = next(filter(None, cells), ""), _cell(cells, describing[0])
        if not any(map(LETTER.search, cells)):
            return _NO_WORDS
        if table.unit == "line" and COMMENT.match(first) and (len(cells) != width or not any(cells[1:])):
            return _COMMENT
        if any(cells[width:]):
            return f"it has more cells than the list's {width} columns; put quotation marks round text with a comma"
        if headings and all(_cell(cells, at).casefold() == heading for at, heading in headings.items()):
            return _HEADER
        if len(headings) > 1 and {cell.casefold() for cell in cells}.issuperset(headings.values()):
            raise InputError(
                f"{table.unit.title()} {number} starts a list whose columns are in another order. Keep one."
            )
        if is_typed and number == tidied[-1].number and _TOTAL.fullmatch(first):
            return _A_TOTAL
        if has_headings and prompt.rstrip("*").endswith(":"):
            return _A_HEADING
        return _UNMARKED if is_lines and is_marked and not MARK.match(prompt) else None

    rows, skipped, errors = [], [], []
    for number, given in tidied:
        if reason := fault(number, given):
            skipped.append(Skipped(f"{table.unit} {number}", reason))
            continue
        cells = [*given[:width], *[""] * (width + 1 - min(len(given), width))]
        for at in describing if is_lines or is_marked else ():
            cells[at] = _IN_QUOTES.sub(r"\1", _BOLD.sub(r"\1", unmarked(cells[at])))
        if is_counted:
            cells[describing[0]] = cells[describing[0]].partition(" ")[2]
        for at in (at for at, cell in enumerate(given[:width]) if cell[:1] in "#E" and ERROR_VALUE.fullmatch(cell)):
            errors.append(f"{cells[at]} on {table.unit} {number}")
            cells[at] = ""
        rows.append(Row(number, cells))
    notes = (
        [f"A spreadsheet's error values are read as empty cells: {len(errors):,}, the first {errors[0]}."]
        if errors
        else []
    )
    return Usable(rows, skipped, notes)


def _cell(cells: Sequence[str], at: int) -> str:
    return cells[at] if at < len(cells) else ""
