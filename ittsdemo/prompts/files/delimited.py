"""CSV, TSV, and text with one prompt a line."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from ittsdemo.prompts.cells import LETTER, most
from ittsdemo.prompts.columns import header_score
from ittsdemo.prompts.files.table import HEADER_WITHIN, Grid, Reading, Row, filled_rows
from ittsdemo.runtime.errors import InputError

_SEPARATORS = "\t|;,"
_LINES_COMPARED, _CHARACTERS_COMPARED = 100, 20_000
_LINE = re.compile(r".*\n|.+")
_QUOTED = r'"(?:[^"]++|"")*+"'
# A line, or several where they are one quoted cell.
_WHOLE_LINE = re.compile(rf"^ *({_QUOTED})[,;\t ]*$|^.+", re.M)


def read_delimited(text: str, asked: Reading, is_plain_text: bool) -> Grid:
    if "|" in text and all(line[0] == line[-1] == "|" for _, line in _top_lines(text) if "|" in line):
        text = re.sub(r"^ *\|(.*)\|(?= *$)", r"\1", text, flags=re.M)  # The edges of a Markdown table.
    lines = _top_lines(text)
    if not (separator := _separator(lines, asked, is_plain_text)):
        return Grid(filled_rows(_whole_lines(text, "" if is_plain_text else ",;")), "line")
    sentences = {number for number, line in lines if separator in line[:-1] and not _parts(line, separator)}
    return Grid(filled_rows(_records(text, separator)), "line", sentences=sentences)


def _top_lines(text: str) -> list[tuple[int, str]]:
    lines = (row for row in _whole_lines(text, "", unquote=False) if LETTER.search(row.cells[0]))
    return [(number, cells[0][:_CHARACTERS_COMPARED]) for number, cells in islice(lines, _LINES_COMPARED)]


def _parts(line: str, separator: str) -> bool:
    """Whether the separator is there as more than punctuation, which "warm, slow" and "1,000" hold."""
    bare = re.sub(_QUOTED, "x", line).rstrip(f"{separator} ")
    return separator in bare if separator in "\t|" else bool(re.search(rf"{separator}(?! |(?<=\d,)\d{{3}} )", bare))


def _separator(lines: list[tuple[int, str]], asked: Reading, is_plain_text: bool) -> str | None:
    """None for a list of whole lines."""
    ranks, named = {}, asked.headings
    for separator in _SEPARATORS:
        rows = [
            Row(number, next(csv.reader([line], delimiter=separator, skipinitialspace=True))) for number, line in lines
        ]
        parted = [_parts(line, separator) for _, line in lines]
        headers = [
            score
            for row, is_parted in zip(rows[:HEADER_WITHIN], parted, strict=False)
            if len(row.filled) > 1 and (score := header_score(row.cells, named)).known
            if is_parted or score.sure or score.known == len(row.filled) or not is_plain_text
        ]
        is_usual = most(parted) or (not is_plain_text and most(len(row.filled) > 1 for row in rows))
        if _has_lone_heading(rows, asked) and not (most(parted) and (asked.header_row is None or asked.counts_columns)):
            is_table = any(score.sure and score.known > 1 for score in headers) and asked.header_row is None
        else:
            is_named = any(row.number == asked.header_row and len(row.filled) > 1 for row in rows)
            is_headed = any(score.sure or score.known > 1 for score in headers)
            is_table = (
                is_usual
                or is_named
                or is_headed
                or (any(parted) and (separator == "\t" or (not is_plain_text and separator != "|")))
            )
        if is_table:
            widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
            ranks[separator] = max(headers, default=(0, 0)), most(parted), max(widths.values(), default=0)
    return max(ranks, key=ranks.__getitem__, default=None)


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
            record.append(line[0])
            yield line[0]

    start = 1
    try:
        for cells in csv.reader(lines(), delimiter=separator, skipinitialspace=True):
            if len(record) > 1 or cells[-1:] and cells[-1].endswith("\n") or not record[-1].endswith("\n"):
                # An unclosed quote would swallow the rows after it without a word.
                tight = [re.sub(r'"[ ]+(?=[,;\t|\n]|$)', '"', line) for line in record]
                next(csv.reader(tight, delimiter=separator, skipinitialspace=True, strict=True), None)
            yield Row(start, cells)
            start += len(record)
            record.clear()
    except csv.Error as error:
        raise InputError(f"Line {start} has an unclosed quotation mark or an over-long cell ({error}).") from error
