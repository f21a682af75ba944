"""Which of a workbook's sheets holds the list."""

import re
from collections.abc import Sequence

from ittsdemo.prompts.cells import is_phrase
from ittsdemo.prompts.columns import can_describe, listed, plain
from ittsdemo.prompts.files.header import header_of
from ittsdemo.prompts.files.table import Grid, Reading
from ittsdemo.runtime.errors import Hint, Question

_NOTES = re.compile(
    r"read ?me|about|notes?|legend|key|info|help|cover|instructions|guide|metadata|glossary|codebook", re.I
)


def list_sheet(sheets: Sequence[Grid], asked: Reading) -> Grid:
    """A legend also has headings such as Description. So a sheet is taken only if no other could be the list."""
    if len(sheets) < 2:
        return sheets[0] if sheets else Grid([], "row")
    headed = [sheet for sheet in sheets if _is_headed(sheet, asked)]
    if len(headed) == 1 and not _is_notes(chosen := headed[0]):
        others = [sheet for sheet in sheets if sheet is not chosen and not _is_notes(sheet)]
        if all(len(sheet.rows) < len(chosen.rows) and _phrases(sheet) < 2 for sheet in others):
            return chosen
    names = [sheet.sheet or "" for sheet in sheets]
    raise Question(f"Several sheets could hold the list: {listed(names)}. Choose one.", Hint("sheet"))


def _is_headed(sheet: Grid, asked: Reading) -> bool:
    cells = header.cells if (header := header_of(sheet, asked)) else ()
    named = {plain(name) for name in asked.headings if not can_describe(name)}
    return named <= set(map(plain, cells)) if named else any(map(can_describe, cells))


def _is_notes(sheet: Grid) -> bool:
    return bool(_NOTES.fullmatch((sheet.sheet or "").strip(" _")))


def _phrases(sheet: Grid) -> int:
    return sum(any(map(is_phrase, row.cells)) for row in sheet.rows)
