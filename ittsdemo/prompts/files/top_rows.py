"""Which row is the header. Where the first rows do not settle that, the user is asked."""

from collections.abc import Sequence

from ittsdemo.prompts.cells import (
    COMMENT,
    ERROR_VALUE,
    LETTER,
    LOOSE_MARK,
    is_phrase,
    is_prompt_like,
    kind_of,
    most,
    usual,
)
from ittsdemo.prompts.columns import can_describe, header_score, listed, numbered, plain
from ittsdemo.prompts.files.table import HEADER_WITHIN, MAX_COLUMNS, Grid, Reading, Row
from ittsdemo.prompts.wording import capitalised, tidy
from ittsdemo.runtime.errors import Hint, Question

_ROWS_COMPARED = 100


class TopRows:
    """The first rows that hold words, among which a header would be."""

    def __init__(self, grid: Grid, asked: Reading) -> None:
        self.grid, self.named = grid, asked.headings
        rows = (
            Row(number, [tidy(cell[:500]) for cell in cells[: MAX_COLUMNS + 1]])
            for number, cells in grid.rows[:_ROWS_COMPARED]
        )
        self.rows = [
            row for row in rows if any(LETTER.search(cell) and not ERROR_VALUE.fullmatch(cell) for cell in row.cells)
        ]
        self.width = usual((len(row.filled) for row in reversed(self.rows)), 1)
        self.is_spaced = most(row.number in grid.sentences for row in self.rows)

    def header(self) -> Row | None:
        scores = {at: header_score(row.cells, self.named) for at, row in enumerate(self.rows[:HEADER_WITHIN])}
        places = [at for at, score in scores.items() if score.known and self._could_head(at)]
        if not places:
            return None
        at = max(places, key=scores.__getitem__)
        row = self.rows[at]
        rivals = [self.rows[each] for each in places if scores[each] == scores[at] and scores[at].sure]
        # The same headings again are a repeated header, as in files that were joined.
        rivals = [each for each in rivals if self._headings(each) != self._headings(row)]
        if not rivals and self._has_only_titles_above(at):
            return next(each for each in self.grid.rows if each.number == row.number)
        if not scores[at].sure and self.width == 1 and at > 1:  # Far down a bare list, "job" is a prompt.
            return None
        earlier = [each for each in self.rows[:at] if not self._is_title(each)]
        first, second = (earlier[0], row) if earlier else (row, rivals[0])
        raise self._question(f"Either {self._quoted(first)} or {self._quoted(second)} could be the header.", first)

    def check_headless(self, knows_column: bool) -> None:
        """Asks, unless a list in which no header was found can be read from its first row."""
        rows = [row for row in self.rows if not COMMENT.match(row.filled[0]) and not row.filled[-1].endswith(":")]
        if not rows:
            return
        full = next((row for row in rows if not self._is_title(row)), rows[0])
        at = self.rows.index(full)
        full = self.rows[at := self._table_below(at) or at]
        if not knows_column:
            raise self._which_column(full, self._reads_as_data(at) and not self._stands_out(at))
        if full is not rows[0] or self._stands_out(at):
            row = full if self._stands_out(at) else rows[0]
            raise self._question(f"{capitalised(self._quoted(row))} may be a header or title, and no prompt.", row)

    def _could_head(self, at: int) -> bool:
        row, score = self.rows[at], header_score(self.rows[at].cells, self.named)
        if score.known == len(row.filled) > 1 and score.sure:
            return True
        # One everyday word is weak evidence. "Audio" is as likely a value, and so is "job" in a column with "style".
        if score.known == 1 and not score.sure:
            ((column, name),) = self._headings(row)
            rows = (each for each in self.rows if each.cells != row.cells and not self._is_title(each))
            others = [each.cells[column] for each in rows if column < len(each.cells)]
            is_a_value = self.width > 1 and header_score(others).known > 0
            if is_a_value or not (can_describe(name) or (len(row.filled) == 1 and not at)):
                return False
        if at and COMMENT.match(row.filled[0]) and self.width == 1:
            return False
        # A title can hold a heading, as "Prompts" does. What follows a header is data.
        if self.width > 1 and self._is_title(row) and score.known < 2:
            splits = len(row.cells) > 1 or self.grid.unit != "line"
            return splits and at + 1 < len(self.rows) and self._reads_as_data(at + 1)
        # So can a note, as "Description, Our new prompts" does. The real header then follows a gap.
        if any(map(is_phrase, row.cells)) and self._table_below(at):
            return False
        is_plain = score.named or (score.sure and (score.known > 1 or self._heads_phrases(at)))
        return not (self._holds_a_prompt(at) if is_plain else self._reads_as_data(at))

    def _has_only_titles_above(self, at: int) -> bool:
        row, score = self.rows[at], header_score(self.rows[at].cells, self.named)
        others = [each for each in self.rows[:at] if not self._is_title(each)]
        if not others:
            return True
        # Rows as wide as the list are titles too, if they hold no prompts and the header is plainly one.
        cells = [
            each.cells[column] for each in others for column, _ in self._headings(row)[:1] if column < len(each.cells)
        ]
        if any(map(is_prompt_like, cells)) or sum(map(is_phrase, cells)) > 2:
            return False
        if self._follows_gap(at) and not self._follows_gap(at + 1) and (score.sure or len(others) <= 2):
            return True
        is_alone = len(others) == 1 and self._heads_phrases(at) and not any(map(is_phrase, row.cells))
        return score.sure > 0 and (score.known > 1 or is_alone)

    def _table_below(self, at: int) -> int | None:
        """Where a table with a header of its own starts, after a gap."""
        start = next((each for each in range(at + 1, HEADER_WITHIN) if self._follows_gap(each)), None)
        is_apart = start and self.width > 1 and not self._holds_a_prompt(at) and not self._is_title(self.rows[start])
        return start if start and is_apart and self._stands_out(start) else None

    def _is_title(self, row: Row) -> bool:
        is_comment = bool(COMMENT.match(row.filled[0])) and (self.width == 1 or len(row.filled) != self.width)
        is_sentence = row.number in self.grid.sentences and not self.is_spaced
        return len(row.filled) < self.width or is_sentence or is_comment

    def _follows_gap(self, at: int) -> bool:
        return 0 < at < len(self.rows) and self.rows[at].number > self.rows[at - 1].number + 1

    def _columns(self, at: int) -> list[tuple[str, list[str]]]:
        """Each filled cell of a row, with the filled cells below it."""
        row = self.rows[at]
        below = [each.cells for each in self.rows[at + 1 :] if each.cells != row.cells]
        return [
            (cell, [cells[column] for cells in below if column < len(cells) and cells[column]])
            for column, cell in enumerate(row.cells)
            if cell
        ]

    def _heads_phrases(self, at: int) -> bool:
        return any(can_describe(cell) and most(map(is_phrase, below)) for cell, below in self._columns(at))

    def _holds_a_prompt(self, at: int) -> bool:
        return any(
            is_prompt_like(cell) and usual(map(kind_of, below), "") != "number" for cell, below in self._columns(at)
        )

    def _reads_as_data(self, at: int) -> bool:
        return self._holds_a_prompt(at) or any(
            cell in below or kind_of(cell) == usual(map(kind_of, below), "") != "word"
            for cell, below in self._columns(at)
        )

    def _stands_out(self, at: int) -> bool:
        """Whether a row differs from those below it, as an unknown header or a title would."""
        if self._holds_a_prompt(at):
            return False
        together = [not self._follows_gap(each) for each in range(at + 2, len(self.rows))]
        if self._follows_gap(at + 1) and together and all(together):
            return True
        columns = self._columns(at)
        if any(cell in below or kind_of(cell) == "file" for cell, below in columns):
            return False
        return any(_is_unlike(cell, below) for cell, below in columns if below and not LOOSE_MARK.match(below[0]))

    def _headings(self, row: Row) -> list[tuple[int, str]]:
        return [(at, plain(cell)) for at, cell in enumerate(row.cells) if header_score([cell], self.named).known]

    def _quoted(self, row: Row) -> str:
        return f"{self.grid.unit} {row.number} ({listed(row.filled[:4])})"

    def _question(self, doubt: str, row: Row) -> Question:
        advice = f"Give the number of the {self.grid.unit} just above the prompts, or 0 if there is none"
        return Question(f"{doubt} {advice}.", Hint("header-row"), row.filled)

    def _which_column(self, row: Row, is_data: bool) -> Question:
        missing = f"There is no column {self.named[0]!r}" if self.named else "No description column was found"
        found = f"{missing}: {self.grid.unit} {row.number} holds {listed(row.filled)}."
        if row.number in self.grid.sentences:
            found += " If each whole line is one prompt, put the heading 'description' above them."
        numbers = [numbered(column) for column in range(len(row.cells))]
        if is_data:
            likely = row.cells.index(max(row.filled, key=lambda cell: (is_prompt_like(cell), len(cell.split()))))
            advice = f"That is no header, so give the descriptions' column by its number, such as {likely + 1}."
        else:
            advice = "Name the descriptions' column by its heading, or by its number if that is no header."
        return Question(f"{found} {advice}", Hint("column", "description"), numbers if is_data else row.filled)


def _is_unlike(cell: str, below: Sequence[str]) -> bool:
    """As "Voice" is unlike "A nurse", and "Role" unlike "nurse"."""
    is_capitalised = cell[0].isupper() and not cell[:2].isupper()
    stands_above = is_capitalised and len(below) > 1 and most(each[0].islower() for each in below)
    return stands_above or kind_of(cell) == "word" != usual(map(kind_of, below), "")
