"""Which row is the header. Where the first rows do not show that, the user is asked."""

from itertools import dropwhile, pairwise, takewhile

from ittsdemo.prompts.cells import ARTICLE, COMMENT, ERROR_VALUE, LETTER, MARK, ends_in_colon, most
from ittsdemo.prompts.columns import WHOLE, can_describe, headings_in, listed, numbered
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
        rows = [row for row in rows if any(map(_has_words, row.cells)) or headings_in(row.cells, asked.headings)]
        # "Occupations:" may head a whole list, but not one that goes on under "Traits:".
        has_sections = any(map(_is_aside, dropwhile(_is_aside, rows)))
        rows = [
            row
            for row in rows
            if not _is_aside(row) or (headings_in(row.cells, asked.headings) and (row.filled[1:] or not has_sections))
        ]
        self.rows = [TopRow(row, rows[at + 1 :], grid, asked) for at, row in enumerate(rows[:HEADER_WITHIN])]
        # A word such as "Occupation" may be a value. It counts only in the first row of several cells.
        first = next((row for row in self.rows if row.is_wide), None)
        self.headers = [row for row in self.rows if row.is_header or (row is first and row.is_likely_header)]

    def header(self) -> int | None:
        """The first row with a heading, if only titles stand above it and no other header follows."""
        if not self.headers:
            return None
        best = max(self.headers, key=lambda each: (each.is_named, each.is_wide))
        at = self.rows.index(best)
        for each in self.rows[:at]:
            is_title = each.is_wide < best.is_wide or each.is_apart or each.above(best.below).odd_cells
            if not is_title:
                raise self._either(each, best)
        for last, each in pairwise(self.rows[at:]):
            opens_table = each.row.number > last.row.number + 1 or len(each.row.filled) > len(best.row.filled)
            if (opens_table or last is best) and self._could_replace(best, each):
                raise self._either(best, each)
        return best.row.number

    def _could_replace(self, best: TopRow, later: TopRow) -> bool:
        """Titles such as "Prompts" and "Description, Our list" hold a heading too."""
        is_repeat = str(later.row.filled).casefold() == str(best.row.filled).casefold()
        if is_repeat or (later.is_data and later.is_wide):
            return False
        if later in self.headers and later.is_named >= best.is_named and len(later.headings) >= len(best.headings):
            return True
        is_unknown_header = later.is_wide > best.is_wide or (later.is_wide == best.is_wide and later.is_labels)
        return is_unknown_header and len(best.headings) == 1

    def check_headless(self, has_one_column: bool) -> None:
        """Asks, unless a list in which no header was found can be read from its first row."""
        if not self.rows or (has_one_column and most(MARK.match(each.row.filled[0]) for each in self.rows)):
            return
        first, above = self.rows[0], list(takewhile(lambda each: not each.is_data, self.rows))
        if has_one_column:
            likely = next((each for each in self.rows[1:2] if each.is_labels), first)
            is_doubted = likely.odd_cells or likely.is_apart
        else:
            likely = max(above or [first], key=lambda each: (each.is_wide, each.odd_cells))
            is_doubted = not first.is_data
            if not self.asked.counts_columns and (likely.is_data or not any(map(can_describe, likely.headings))):
                raise self._which_column(likely)
        if is_doubted:
            raise self._which_row(f"{capitalised(likely.quoted)} may be a header or title, and no prompt.", likely)

    def _either(self, first: TopRow, second: TopRow) -> Question:
        second = max([second, *self.headers], key=lambda each: (each is not first, len(each.row.filled)))
        return self._which_row(f"Either {first.quoted} or {second.quoted} could be the header.", second)

    def _which_row(self, doubt: str, likely: TopRow) -> Question:
        advice = f"Give the number of the {self.grid.unit} just above the prompts, such as {likely.row.number}"
        return Question(f"{doubt} {advice}, or 0 if there is none.", Hint("header-row"), likely.row.filled)

    def _which_column(self, likely: TopRow) -> Question:
        row, named, whole = likely.row, self.asked.headings, [WHOLE] if self.grid.sentences else []
        found = f"There is no column {named[0]!r}" if named else "No description column was found"
        found += f": {self.grid.unit} {row.number} holds {listed(row.filled)}."
        found += f" If each whole line is one prompt, give {WHOLE!r} as its column." if whole else ""
        if likely.is_data:
            at = row.cells.index(max(row.filled, key=lambda cell: (bool(ARTICLE.match(cell)), len(cell.split()))))
            advice = f"That is no header, so give the descriptions' column by its number, such as {at + 1}."
        elif likely.below:
            advice = "If that is no header, give 0 as the header row and the column by its number."
            advice += " Otherwise name the descriptions' column."
        else:
            advice = "If these are several prompts, put each on a line of its own."
        columns = list(map(numbered, range(len(row.cells)))) if likely.is_data else row.filled
        return Question(f"{found} {advice}", Hint("column", "description"), [*columns, *whole])


def _has_words(cell: str) -> bool:
    return bool(LETTER.search(cell)) and not ERROR_VALUE.fullmatch(cell)


def _is_aside(row: Row) -> bool:
    """A comment, a section's heading, or a detail such as "Version:" with its value."""
    return bool(COMMENT.match(row.filled[0])) or (len(row.filled) < 3 and ends_in_colon(row.filled[0]))
