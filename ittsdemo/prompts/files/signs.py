"""Whether a row belongs with those below it, or stands out from them as a header or a title does."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise, starmap

from ittsdemo.prompts.cells import ARTICLE, MARK, is_phrase, most
from ittsdemo.prompts.columns import EVERYDAY, HEADINGS, ROLES, can_describe, headings_in, listed, plain
from ittsdemo.prompts.files.table import Grid, Reading, Row

_COLUMNS_COMPARED = 20
# Words with which people label a column or a list. Only `HEADINGS` give a role.
_WORDS = "|".join(sorted(HEADINGS)) + (
    "|voice|role|persona|character|speaker|name|title|label|brief|direction|wording|input|item|value|id|type|kind"
    "|sector|industry|department|team|note|career|position|trait|emotion|mood|column|example|gender|sex|stereotype"
    "|field|area|domain|owner|source|split"
)
_LABEL = re.compile(
    rf"^\W*(?:[^\W_]+[ _-])?(?:{_WORDS}) ?\d*\W*$|^(?!.*\ban? ).*\?$"
    rf"|(?<![a-z])(?:(?:{_WORDS})s|list|audit|draft|export|exported|casting)(?![a-z])",
    re.I,
)
_PLURAL = re.compile(r"[a-z]+[^su]s", re.I)
# A number or a file's name. A year is as likely to be a heading.
_FIGURE = re.compile(r"(?!(?:19|20)\d\d$)[\W\d]+|.*\.(?:wav|flac|mp3|ogg|opus|m4a|aac|webm)", re.I)


@dataclass(eq=False)
class TopRow:
    """One of a list's first rows, as it compares with the rows below it."""

    row: Row
    below: Sequence[Row]
    grid: Grid
    asked: Reading

    def __post_init__(self) -> None:
        number, filled = self.row.number, self.row.filled
        self.quoted = f"{self.grid.unit} {number} ({listed(filled[:4])})"
        self.headings = headings_in(filled, self.asked.headings)
        self.is_named = any(map(self.asked.names, self.headings))
        self.is_wide = len(filled) > 1 and number not in self.grid.sentences
        gaps = [lower.number > upper.number + 1 for upper, lower in pairwise([self.row, *self.below])]
        is_spaced = len(gaps) > 1 and gaps[0] and not most(gaps[1:])
        self.is_apart = is_spaced and not self.is_wide and not _opens_prompt(filled[0])

    def above(self, rows: Sequence[Row]) -> "TopRow":
        return replace(self, below=rows)

    @cached_property
    def _columns(self) -> list[tuple[str, list[str]]]:
        """Each filled cell, with the filled cells below it. Files that were joined repeat their header."""
        folded = "".join(self.row.cells[:_COLUMNS_COMPARED]).casefold()
        below = [cells for _, cells in self.below if "".join(cells[:_COLUMNS_COMPARED]).casefold() != folded]
        return [
            (cell, [cells[column] for cells in below if column < len(cells) and cells[column]])
            for column, cell in enumerate(self.row.cells[:_COLUMNS_COMPARED])
            if cell
        ]

    @cached_property
    def _labels(self) -> int:
        return sum(starmap(_is_heading, self._columns))

    @cached_property
    def is_data(self) -> bool:
        """Whether a cell comes again below, or is like those below while few of the others are headings."""
        alike = [cell for cell, below in self._columns if _is_alike(cell, below)]
        is_outvoted = self._labels > len(alike) and not any(map(_opens_prompt, alike))
        return any(cell in below for cell, below in self._columns) or bool(alike and not (is_outvoted or self.is_apart))

    @property
    def odd_cells(self) -> int:
        return 0 if self.is_data else sum(starmap(stands_out, self._columns))

    @property
    def is_labels(self) -> bool:
        """Whether its only cell, or two of its cells, label their columns."""
        return not self.is_data and self._labels >= min(2, len(self.row.filled))

    @property
    def is_header(self) -> bool:
        if self.is_named or not self.headings or not self.is_wide:
            return bool(self.headings)
        heads_phrases = any(can_describe(cell) and most(map(is_phrase, below)) for cell, below in self._columns)
        return heads_phrases or not (self.is_data or EVERYDAY.issuperset(self.headings))

    @property
    def is_likely_header(self) -> bool:
        """Whether an everyday heading stands beside another label, or opens the row above jobs that all differ."""
        cell, below = self._columns[0] if self._columns else ("", [])
        heads_jobs = plain(cell) in ROLES["descriptor"] and len(set(below)) == len(below) > 1
        heads_jobs = heads_jobs and not self.is_data and not any(map(is_label, below))
        return heads_jobs or (bool(self.headings) and self.is_labels)


def is_label(cell: str) -> bool:
    """As "Voice brief", "Who asked?" and "Prompts for May" are."""
    return bool(headings_in([cell]) or (_LABEL.search(cell) and not _opens_prompt(cell)))


def stands_out(cell: str, others: Sequence[str]) -> bool:
    """A heading, or a cell with no "a" in it and a form that none of the others has."""
    if _is_heading(cell, others):
        return cell not in others
    is_prompt = MARK.match(cell) or ARTICLE.search(cell)
    return len(others) > is_phrase(cell) and not is_prompt and bool(_forms(cell).difference(*map(_forms, others)))


def _opens_prompt(cell: str) -> bool:
    return bool(MARK.match(cell) or ARTICLE.match(cell))


def _is_heading(cell: str, others: Sequence[str]) -> bool:
    return is_label(cell) or (not _FIGURE.fullmatch(cell) and most(map(_FIGURE.fullmatch, others)))


def _is_alike(cell: str, others: Sequence[str]) -> bool:
    """A word above words could be their heading, so only phrases and figures count."""
    return _is_content(cell) and (not others or most(map(_is_content, others))) and not stands_out(cell, others)


@lru_cache(maxsize=4096)
def _forms(cell: str) -> frozenset[str]:
    is_capitalised = cell[0].isupper() and not cell[:2].isupper()
    forms = {
        "one word": " " not in cell,
        "plural": _PLURAL.fullmatch(cell),
        "no article": not ARTICLE.match(cell),
        "no full stop": cell[-1] not in ".!?",
        "capitals": cell.isupper() and len(cell) > 3,
        "capitalised": is_capitalised,
        "capitalised phrase": is_capitalised and is_phrase(cell),
    }
    return frozenset(name for name, has in forms.items() if has)


def _is_content(cell: str) -> bool:
    return is_phrase(cell) or bool(_FIGURE.fullmatch(cell))
