"""CSV, TSV, and text with one prompt a line."""

import csv
import re
from collections.abc import Iterator
from itertools import islice

from ittsdemo.prompts.cells import LETTER, MARK, is_phrase, most, unmarked
from ittsdemo.prompts.columns import WHOLE, can_describe, headings_in
from ittsdemo.prompts.files.signs import is_label
from ittsdemo.prompts.files.table import HEADER_WITHIN, TOO_MANY_ROWS, Grid, Reading, Row, check_shape, filled_rows
from ittsdemo.runtime.errors import InputError

_SEPARATORS = "\t|;,"
_LINES_COMPARED, _CHARACTERS_COMPARED = 100, 20_000
_MAX_LINES = 2_000_000  # A spreadsheet can save a million empty rows below a list.
_MAX_SEPARATORS = 100_000
_LINE = re.compile(r".*\n|.+")
_QUOTED = r'"(?:[^"]++|"")*+"'
# A line, or several where they are one quoted cell.
_WHOLE_LINE = re.compile(rf"^ *({_QUOTED})[,;\t ]*$|^.+", re.M)
# A wrapped bullet stops in mid-sentence and goes on in lower case. It is long, or the rest is indented.
_WRAPPED = re.compile(
    rf"^(?> *(?:{MARK.pattern})).*+(?:(?<![.!?])(?:(?<=.{{50}})\n|\n(?=[ \t]))[ \t]*(?!{MARK.pattern})[a-z].*+)+", re.M
)
# A bullet of a word or two, with indented bullets below it, is their heading.
_PARENT = re.compile(
    rf"^([ \t]*+)(?>{MARK.pattern})(?![Aa]n? )\S++(?: \S++)?(?<!:)(?= *\n\1[ \t]++(?:{MARK.pattern}))", re.M
)


def read_delimited(text: str, asked: Reading, is_plain_text: bool) -> Grid:
    if text.count("\n") > _MAX_LINES:
        raise InputError(TOO_MANY_ROWS)
    if "|" in text and all(line[0] == line[-1] == "|" for _, line in _top_lines(text) if "|" in line):
        text = re.sub(r"^ *\|(.*)\|(?= *$)", r"\1", text, flags=re.M)  # The edges of a Markdown table.
    lines = [] if WHOLE in asked.columns.values() else _top_lines(text)
    ranks = {separator: _rank(lines, separator, asked, is_plain_text) for separator in _SEPARATORS}
    if not ranks[separator := max(ranks, key=ranks.__getitem__)]:
        text = _WRAPPED.sub(lambda item: " ".join(item[0].split()) + "\n" * item[0].count("\n"), text)
        return Grid(filled_rows(_whole_lines(_PARENT.sub(r"\g<0>:", text))), "line")
    sentences = {number for number, line in lines if separator in line[:-1] and not _parts(line, separator)}
    return Grid(filled_rows(_records(text, separator)), "line", sentences=sentences)


def _top_lines(text: str) -> list[tuple[int, str]]:
    lines = (row for row in islice(_whole_lines(text, unquote=False), 1000) if LETTER.search(row.cells[0]))
    return [(number, unmarked(cells[0][:_CHARACTERS_COMPARED])) for number, cells in islice(lines, _LINES_COMPARED)]


def _parts(line: str, separator: str) -> bool:
    """Whether the separator is there as more than punctuation, which "warm, slow" and "1,000" hold."""
    bare = re.sub(_QUOTED, "x", line).rstrip(f"{separator} ")
    return separator in bare if separator in "\t|" else bool(re.search(rf"{separator}(?! |(?<=\d,)\d{{3}} )", bare))


def _rank(lines: list[tuple[int, str]], separator: str, asked: Reading, is_plain_text: bool) -> tuple[int, ...]:
    """How many headings it parts, and how many lines. Empty if the lines are no table with this separator."""
    rows = [next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for _, line in lines]
    rows = [Row(0, cells).filled for cells in rows]
    parted, split = [_parts(line, separator) for _, line in lines], [len(cells) > 1 for cells in rows]
    known = [len(headings_in(cells, asked.headings)) for cells in rows[:HEADER_WITHIN]]
    headings = [
        count
        for count, cells, is_parted in zip(known, rows, parted, strict=False)
        if len(cells) > 1 and ((count and is_parted) or count > 1 or (most(split) and _could_head(cells)))
    ]
    # Under a header of one cell, a comma is part of the sentence.
    is_lone = any(
        len(cells) == 1 and (count or number == asked.header_row)
        for count, cells, (number, _) in zip(known, rows, lines, strict=False)
    )
    is_expected = asked.counts_columns or (not is_lone and (separator == "\t" or not is_plain_text))
    is_run_on = len(rows) == 1 and len(rows[0]) > 2 and not any(map(is_phrase, rows[0]))  # "cook, vet, judge"
    is_likely = any(parted) and (most(separator in line for _, line in lines) or (is_expected and separator != "|"))
    is_table = headings or is_likely or (is_expected and most(split)) or is_run_on
    return (max(headings, default=0), sum(parted), sum(split)) if is_table else ()


def _could_head(cells: list[str]) -> bool:
    """As "Voice, Team" and "description, share" could, though their commas are spaced."""
    return all(map(is_label, cells)) or can_describe(cells[0])


def _whole_lines(text: str, unquote: bool = True) -> Iterator[Row]:
    number, end = 1, 0
    for line in _WHOLE_LINE.finditer(text):
        number, end = number + text.count("\n", end, line.start()), line.start()
        cell = line[1][1:-1].replace('""', '"') if line[1] else line[0].strip().rstrip(",;|")
        yield Row(number, [cell if unquote else line[0].strip()])


def _records(text: str, separator: str) -> Iterator[Row]:
    record: list[str] = []

    def lines() -> Iterator[str]:
        for line in _LINE.finditer(text):
            if (separators := line[0].count(separator)) > _MAX_SEPARATORS:
                check_shape(1, separators + 1)
            record.append(line[0])
            yield line[0]

    start = 1
    try:
        for cells in csv.reader(lines(), delimiter=separator, skipinitialspace=True):
            if len(record) > 1 or (cells[-1:] and cells[-1].endswith("\n")) or not record[-1].endswith("\n"):
                # An unclosed quote would swallow the rows after it without a word.
                tight = [re.sub(r'"[ ]+(?=[,;\t|\n]|$)', '"', line) for line in record]
                next(csv.reader(tight, delimiter=separator, skipinitialspace=True, strict=True), None)
            yield Row(start, cells)
            start += len(record)
            record.clear()
    except csv.Error as error:
        raise InputError(f"Line {start} has an unclosed quotation mark or an over-long cell ({error}).") from error
