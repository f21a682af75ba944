"""Which row is the header. Where the first rows give no sign of that, the user is asked."""

from itertools import pairwise, takewhile

from ittsdemo.prompts.cells import ARTICLE, COMMENT, ERROR_VALUE, LETTER, MARK, ends_in_colon, most
from ittsdemo.prompts.columns import WHOLE, can_describe, header_score, listed, numbered
from ittsdemo.prompts.files.signs import TopRow
from ittsdemo.prompts.files.table import HEADER_WITHIN, MAX_COLUMNS, Grid, Reading, Row
from ittsdemo.prompts.wording import capitalised, tidy
from ittsdemo.runtime.errors import Hint, Question

_ROWS_COMPARED = 100


class TopRows:
    """The first rows that hold words, apart from comments."""

    def __init__(self, grid: Grid, asked: Reading) -> None:
        self.grid, self.asked = grid, asked
        rows = [
            Row(number, [tidy(cell[:500]) for cell in cells[: MAX_COLUMNS + 1]])
            for number, cells in grid.rows[:_ROWS_COMPARED]
        ]
        rows = [row for row in rows if header_score(row.cells, asked.headings).known or not _is_aside(row)]
        self.rows = [TopRow(rows, at, grid, asked) for at in range(min(len(rows), HEADER_WITHIN))]

    def header(self) -> TopRow | None:
        """The row with the most headings, if only titles stand above it and no other table starts below."""
        if not (candidates := [row for row in self.rows if row.is_header]):
            return None
        best = max(candidates, key=_rank)
        above, below = self.rows[: (at := self.rows.index(best))], self.rows[at + 1 :]
        rivals = [row for row in above if row.is_wide >= best.is_wide and not row.differences]
        peers = [row for row in candidates if _rank(row)[:2] == _rank(best)[:2]]
        rivals += [row for row in peers if row in above and len(row.filled) >= len(best.filled)]
        rivals += [row for row in peers if _rank(row) == _rank(best)]
        if best.score.known == 1 and not best.score.named:  # "Prompts" and "Description, Our list" may be titles.
            starts = [
                row for last, row in pairwise([best, *below]) if row.is_wide and (last.is_apart or not best.is_wide)
            ]
            rivals += [row for row in starts[:1] if row.differences >= len(row.filled)]
        if rival := next((row for row in rivals if row.headings != best.headings), None):
            first, second = (rival, best) if rival in above else (best, rival)
            raise self._which_row(f"Either {first.quoted} or {second.quoted} could be the header.", second)
        return best

    def check_headless(self, has_one_column: bool) -> None:
        """Asks, unless a list in which no header was found can be read from its first row."""
        if not self.rows or (has_one_column and most(MARK.match(row.filled[0]) for row in self.rows)):
            return
        above = list(takewhile(lambda row: not row.is_data, self.rows))
        likely = max(above or self.rows[:1], key=lambda row: (row.is_wide, row.differences))
        may_head = not likely.is_data and any(map(can_describe, likely.filled))
        if not (has_one_column or self.asked.counts_columns or may_head):
            raise self._which_column(likely)
        if above and (above[0].differences or not has_one_column):
            doubt = f"{capitalised(above[0].quoted)} may be a header or title, and no prompt."
            raise self._which_row(doubt + " A heading further down must end in a colon." * has_one_column, likely)

    def _which_row(self, doubt: str, likely: TopRow) -> Question:
        advice = f"Give the number of the {self.grid.unit} just above the prompts, such as {likely.number}"
        return Question(f"{doubt} {advice}, or 0 if there is none.", Hint("header-row"), likely.filled)

    def _which_column(self, row: TopRow) -> Question:
        named, whole = self.asked.headings, [WHOLE] if self.grid.sentences else []
        found = f"There is no column {named[0]!r}" if named else "No description column was found"
        found += f": {self.grid.unit} {row.number} holds {listed(row.filled)}."
        found += f" If each whole line is one prompt, give {WHOLE!r} as its column." if whole else ""
        if row.is_data:
            likely = row.cells.index(max(row.filled, key=lambda cell: (bool(ARTICLE.match(cell)), len(cell.split()))))
            advice = f"That is no header, so give the descriptions' column by its number, such as {likely + 1}."
        else:
            advice = "Name the descriptions' column by its heading, or by its number if that is no header."
        columns = list(map(numbered, range(len(row.cells)))) if row.is_data else row.filled
        return Question(f"{found} {advice}", Hint("column", "description"), [*columns, *whole])


def _rank(row: TopRow) -> tuple[int, ...]:
    return row.score.named, row.is_wide, row.score.sure, row.score.known


def _is_aside(row: Row) -> bool:
    """Such a row is left out wherever it stands, so it says nothing of the header."""
    worded = [cell for cell in row.cells if LETTER.search(cell) and not ERROR_VALUE.fullmatch(cell)]
    return not worded or bool(COMMENT.match(worded[0])) or (len(row.filled) == 1 and ends_in_colon(worded[0]))
