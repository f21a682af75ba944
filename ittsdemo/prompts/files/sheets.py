"""Which of a workbook's sheets holds the list."""

import re
from collections.abc import Sequence

from ittsdemo.prompts.cells import ARTICLE, most
from ittsdemo.prompts.columns import listed
from ittsdemo.prompts.files.table import Grid, Reading
from ittsdemo.prompts.files.top_rows import TopRows
from ittsdemo.runtime.errors import Hint, Question

_NOTES = re.compile(
    r"read ?me.*|about|notes?|legend|key|info|help|cover|instructions|guide|overview|summary|metadata"
    r"|glossary|codebook",
    re.I,
)


def list_sheet(sheets: Sequence[Grid], asked: Reading) -> Grid:
    """A legend also has headings such as Description. So a sheet is taken only if no other could be the list."""
    if len(sheets) < 2:
        return sheets[0] if sheets else Grid([], "row")
    others = [sheet for sheet in sheets if len(sheet.rows) > 1 and not _is_notes(sheet)]
    if len(others) == 1 and others == [sheet for sheet in sheets if TopRows(sheet, asked).headers]:
        return others[0]
    names = [sheet.sheet or "" for sheet in sheets]
    raise Question(f"Several sheets could hold the list: {listed(names)}. Choose one.", Hint("sheet"))


def _is_notes(sheet: Grid) -> bool:
    holds_prompts = most(any(map(ARTICLE.match, row.cells)) for row in sheet.rows)
    return bool(_NOTES.fullmatch((sheet.sheet or "").strip(" _"))) and not holds_prompts
