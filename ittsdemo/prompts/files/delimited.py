"""CSV, TSV, and text with one prompt a line."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from ittsdemo.prompts.cells import LETTER, most
from ittsdemo.prompts.columns import Score, header_score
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


def read_delimited(text: str, asked: Reading, is_plain_text: bool) -> Grid:
    if text.count("\n") > _MAX_LINES:
        raise InputError(TOO_MANY_ROWS)
    if "|" in text and all(line[0] == line[-1] == "|" for _, line in _top_lines(text) if "|" in line):
        text = re.sub(r"^ *\|(.*)\|(?= *$)", r"\1", text, flags=re.M)  # The edges of a Markdown table.
    lines = _top_lines(text)
    if not (separator := _separator(lines, asked, is_plain_text)):
        return Grid(filled_rows(_whole_lines(text, "" if is_plain_text else ",;")), "line")
    sentences = {number for number, line in lines if separator in line[:-1] and not _parts(line, separator)}
    return Grid(filled_rows(_records(text, separator)), "line", sentences=sentences)


def _top_lines(text: str) -> list[tuple[int, str]]:
    lines = (row for row in islice(_whole_lines(text, "", unquote=False), 1000) if LETTER.search(row.cells[0]))
    return [(number, cells[0][:_CHARACTERS_COMPARED]) for number, cells in islice(lines, _LINES_COMPARED)]


def _parts(line: str, separator: str) -> bool:
    """Whether the separator is there as more than punctuation, which "warm, slow" and "1,000" hold."""
    bare = re.sub(_QUOTED, "x", line).rstrip(f"{separator} ")
    return separator in bare if separator in "\t|" else bool(re.search(rf"{separator}(?! |(?<=\d,)\d{{3}} )", bare))


def _separator(lines: list[tuple[int, str]], asked: Reading, is_plain_text: bool) -> str | None:
    """The one that gives the most headings, or else the most even rows. None for a list of whole lines."""
    ranks = {separator: _rank(lines, separator, asked, is_plain_text) for separator in _SEPARATORS}
    best = max(ranks, key=ranks.__getitem__)
    return best if ranks[best] else None


def _rank(lines: list[tuple[int, str]], separator: str, asked: Reading, is_plain_text: bool) -> tuple[int, ...]:
    """Empty if the lines are no table with this separator."""
    rows = [Row(number, next(csv.reader([line], delimiter=separator, skipinitialspace=True))) for number, line in lines]
    parted = {number for number, line in lines if _parts(line, separator)}
    mostly_parted, mostly_split = most(row.number in parted for row in rows), most(len(row.filled) > 1 for row in rows)
    scores = [header_score(row.cells, asked.headings) for row in rows[:HEADER_WITHIN] if len(row.filled) > 1]
    best = max(scores, default=Score(0, 0, 0))
    if _has_lone_heading(rows, asked):
        is_table = (
            (best.sure and best.known > 1) or mostly_parted
            if asked.header_row is None
            else mostly_parted and asked.counts_columns
        )
    else:
        says_table = not is_plain_text or best.sure > 0 or asked.counts_columns
        is_usual = mostly_parted or (mostly_split and says_table)
        is_headed = asked.header_row in parted or any(_is_header(row, asked) for row in rows[:HEADER_WITHIN])
        is_table = is_usual or is_headed or (bool(parted) and separator in ("\t" if is_plain_text else "\t;,"))
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    return (*best, mostly_parted, max(widths.values(), default=0)) if is_table else ()


def _is_header(row: Row, asked: Reading) -> bool:
    """Even with spaces after its commas. "Warm, caring, style" is a prompt, and "Prompts, final" a title."""
    score = header_score(row.cells, asked.headings)
    return len(row.filled) > 1 and (score.known == len(row.filled) or (score.sure > 0 and score.known > 1))


def _has_lone_heading(rows: list[Row], asked: Reading) -> bool:
    """Under a header of one cell, a comma is part of the sentence."""
    if asked.header_row is not None:
        return any(row.number == asked.header_row and len(row.filled) == 1 for row in rows)
    scores = [header_score(row.cells, asked.headings) if len(row.filled) == 1 else None for row in rows[:HEADER_WITHIN]]
    return any(score and (score.sure or (score.known and not at)) for at, score in enumerate(scores))


def _whole_lines(text: str, trailing: str, unquote: bool = True) -> Iterator[Row]:
    number, end = 1, 0
    for line in _WHOLE_LINE.finditer(text):
        number, end = number + text.count("\n", end, line.start()), line.start()
        cell = line[1][1:-1].replace('""', '"') if line[1] and unquote else line[0].strip().rstrip(trailing)
        yield Row(number, [cell])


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
