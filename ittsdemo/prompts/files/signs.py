"""The signs that a row is a heading, or a prompt."""

import re
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import pairwise, starmap

from ittsdemo.prompts.cells import ARTICLE, MARK, is_phrase, most
from ittsdemo.prompts.columns import LABELS, can_describe, header_score, is_label, listed, plain
from ittsdemo.prompts.files.table import Grid, Reading, Row

_COLUMNS_COMPARED = 20
# A number or a file's name. A year is as likely to be a heading.
_FIGURE = re.compile(r"(?!(?:19|20)\d\d$)[\W\d]+|.*\.(?:wav|flac|mp3|ogg|opus|m4a|aac|webm)", re.I)


class TopRow:
    """One of a list's first rows, as it compares with the rows below it."""

    def __init__(self, rows: Sequence[Row], at: int, grid: Grid, asked: Reading) -> None:
        self.number, self.cells = row = rows[at]
        self.filled, self.score = row.filled, header_score(row.cells, asked.headings)
        self.quoted = f"{grid.unit} {row.number} ({listed(self.filled[:4])})"
        self.is_wide = len(self.filled) > 1 and row.number not in grid.sentences
        self.headings = [plain(cell) for cell in row.cells if header_score([cell], asked.headings).known]
        self._rows = rows[at + 1 :]
        gaps = [below.number > above.number + 1 for above, below in pairwise(rows[at:])]
        self.is_apart = len(gaps) > 1 and gaps[0] and not most(gaps[1:])

    @cached_property
    def _columns(self) -> list[tuple[str, list[str]]]:
        """Each filled cell, with the filled cells below it. Files that were joined repeat their header."""
        folded = "".join(self.cells[:_COLUMNS_COMPARED]).casefold()
        below = [cells for _, cells in self._rows if "".join(cells[:_COLUMNS_COMPARED]).casefold() != folded]
        return [
            (cell, [cells[column] for cells in below if column < len(cells) and cells[column]])
            for column, cell in enumerate(self.cells[:_COLUMNS_COMPARED])
            if cell
        ]

    @cached_property
    def differences(self) -> int:
        """How many signs there are of a header or title. None has a bullet or an "a", or comes again below."""
        return 0 if self._is_prompt else self.is_apart + sum(starmap(_differences, self._columns))

    @cached_property
    def _is_prompt(self) -> bool:
        return any(cell in below or _reads_as_prompt(cell) for cell, below in self._columns)

    @cached_property
    def is_data(self) -> bool:
        """Words above words could be either, so only phrases and figures count as alike."""
        is_alike = any(_is_content(cell) and most(map(_is_content, below)) for cell, below in self._columns)
        return self._is_prompt or (is_alike and not self.differences)

    @cached_property
    def is_header(self) -> bool:
        """An everyday word such as "Occupation" may be a value, unless it leads a list or there is a second sign."""
        named, sure, known = self.score
        if named or not known or (sure and known > 1):
            return known > 0
        # A phrase above the list's phrases is one of them, whatever word stands beside it.
        if self.is_data or is_phrase(next((cell for cell, below in self._columns if most(map(is_phrase, below))), "")):
            return False
        leads = can_describe(self.filled[0]) and len(self._rows) > 2
        return sure > 0 or self.differences >= min(2 - leads, len(self.filled))


@lru_cache(maxsize=4096)
def _forms(cell: str) -> tuple[bool, ...]:
    """A heading or a title has one of these, where the cells below it do not."""
    is_short, is_capitalised = not is_phrase(cell), cell[0].isupper() and not cell[:2].isupper()
    plainness = is_label(cell), is_short, not _FIGURE.fullmatch(cell), not ARTICLE.search(cell), cell[-1] != "."
    return *plainness, is_capitalised, is_capitalised and not is_short, cell.isupper() and len(cell) > 3


def _differences(cell: str, below: Sequence[str]) -> int:
    """Prompts vary in form, so a phrase must differ from all of them, and a word or two from most."""
    enough = all if is_phrase(cell) else most
    others = [_forms(each) for each in below if enough is most or not header_score([each]).known]
    return sum(has and enough(not each[at] for each in others) for at, has in enumerate(_forms(cell))) if others else 0


def _is_content(cell: str) -> bool:
    return is_phrase(cell) or bool(_FIGURE.fullmatch(cell))


def _reads_as_prompt(cell: str) -> bool:
    """As "- nurse" and "Act like a nurse" do, but not "1. occupation", "A list of voices" or "Is it a control?"."""
    is_caption = LABELS.search(cell) or cell.endswith("?") or header_score([cell]).known
    return bool(MARK.match(cell) or ARTICLE.search(cell)) and not is_caption
