"""CSV, TSV, and text with one prompt a line."""

import csv
import io
import re
from collections.abc import Iterator, Sequence

from ittsdemo.prompts.columns import header_score
from ittsdemo.prompts.files.table import (
    HEADER_WITHIN,
    Row,
    Table,
    bare_list,
    filled,
    find_header,
    under_header,
)
from ittsdemo.runtime.errors import InputError


def read_delimited(text: str, headings: Sequence[str], is_plain_text: bool) -> Table:
    lines = io.StringIO(text, newline=None).readlines()

    def fit(delimiter: str) -> tuple[int, int]:
        rows = filled(
            ((0, next(csv.reader([line[:20_000]], delimiter=delimiter), [])) for line in lines), HEADER_WITHIN
        )
        score, at = find_header(rows, headings)
        return score, len(rows[at][1]) if rows else 0

    delimiter = max(",;\t|", key=fit)
    score, width = fit(delimiter)
    if is_plain_text and not (score and width > 1 and _is_table(lines, delimiter, headings, score)):
        rows = filled((number, [line]) for number, line in enumerate(lines, 1))
        # Only the first line of a plain list can be its heading: a later "job" is a prompt.
        return under_header(rows, 0, "line") if find_header(rows[:1], headings)[0] else Table([], rows)
    rows = filled(_records(lines, delimiter))
    score, at = find_header(rows, headings)
    if not score:
        return bare_list(rows, "line")
    if width == 1:  # With one column, a comma is part of the sentence.
        rows = [
            (number, cells if len(cells) == 1 else [lines[number - 1].strip().rstrip(",")]) for number, cells in rows
        ]
    return under_header(rows, at, "line")


def _is_table(lines: list[str], delimiter: str, headings: Sequence[str], score: int) -> bool:
    """In a .txt file, "Warm, caring, style" is more likely a prompt than a header."""
    first = next(line for line in lines if line.strip())
    return score > 1 or delimiter == "\t" or header_score(first.split(delimiter), headings) > 0


def _records(lines: list[str], delimiter: str) -> Iterator[Row]:
    reader, start = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 0
    try:
        for cells in reader:
            if reader.line_num > start + 1 or reader.line_num == len(lines):
                # An unclosed quote would swallow the rows after it without a word.
                record = [re.sub(r'"[ ]+(?=[,;\t|\n])', '"', line) for line in lines[start : reader.line_num]]
                next(csv.reader(record, delimiter=delimiter, skipinitialspace=True, strict=True), None)
            yield start + 1, cells
            start = reader.line_num
    except csv.Error as error:
        raise InputError(f"Line {start + 1} has an unclosed quotation mark or an over-long cell ({error}).") from error
