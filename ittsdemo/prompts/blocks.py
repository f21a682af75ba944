"""The notes and section headings that blank rows set apart from a list's prompts."""

import re
from collections.abc import Sequence
from itertools import chain, islice, pairwise

from ittsdemo.prompts.cells import ARTICLE, MARK, is_phrase, unmarked
from ittsdemo.prompts.columns import headings_in
from ittsdemo.prompts.files.signs import stands_out
from ittsdemo.prompts.files.table import Row, Table

_CELLS_COMPARED = 20
Block = list[Row]


def set_apart(table: Table, has_one_column: bool) -> set[int]:
    """The numbers of those rows."""
    if len(blocks := _blocks(table)) < 2:
        return set()
    notes, headings = _in_column(blocks) if has_one_column else _in_table(blocks)
    # A stray blank row must not cost a prompt, so it takes two headings. The first may have been given as the header.
    is_header_one = has_one_column and bool(table.header) and not headings_in(table.header)
    return {row.number for row in notes + (headings if len(headings) + is_header_one > 1 else [])}


def _blocks(table: Table) -> list[Block]:
    blocks = [[row] for row in table.rows[:1]]
    for last, row in pairwise(table.rows):
        skipped = row.number - last.number - 1
        # A quoted cell can take several lines of a text file.
        if skipped and (table.unit != "line" or skipped > "".join(last.cells).count("\n")):
            blocks.append([])
        blocks[-1].append(row)
    return blocks


def _in_column(blocks: Sequence[Block]) -> tuple[Block, Block]:
    """Blocks of notes where no prompt has that form, and a word or two that stands out atop each further block."""
    notes, lists = list[Row](), list[Block]()
    for block in blocks:
        if all(_is_note(row.filled[0]) for row in block):
            notes += block
        else:
            lists.append(block)
    prompts = [row.filled[0] for row in islice(chain.from_iterable(block[1:] for block in lists), _CELLS_COMPARED)]
    if len(prompts) < 2 or any(map(_is_note, prompts)):
        return [], []

    def is_headed(block: Block) -> bool:
        cell = block[0].filled[0]
        return len(block) > 1 and not (is_phrase(cell) or MARK.match(cell)) and stands_out(cell, prompts)

    return notes, [block[0] for block in lists if is_headed(block)] if all(map(is_headed, lists[1:])) else []


def _in_table(blocks: Sequence[Block]) -> tuple[Block, Block]:
    """Rows of a single cell, if each is in a closing block of such rows, or is a word or two atop a block."""
    lone = [row for row in chain.from_iterable(blocks) if len(row.filled) == 1]
    lists = [block for block in blocks if any(len(row.filled) > 1 for row in block)]
    # Nothing is set apart where most rows have one cell, or a blank line follows every row.
    if 2 * len(lone) > sum(map(len, blocks)) or (len(lists) > 1 and max(map(len, lists)) == 1):
        return [], []
    notes = [row for row in lone if row.number > lists[-1][-1].number and not ARTICLE.match(row.filled[0])]
    tops = (block[0] for block in blocks if block[0].number <= lists[-1][0].number)
    headings = [row for row in tops if len(row.filled) == 1 and not is_phrase(row.filled[0])]
    return (notes, headings) if len(notes) + len(headings) == len(lone) else ([], [])


def _is_note(cell: str) -> bool:
    """As "Source: our own survey" is."""
    return bool(re.match(r"[^\W\d]+(?: \w+)?: \S", unmarked(cell)))
