"""JSON and JSON Lines."""

import json
import re
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

from ittsdemo.prompts.columns import header_score, listed
from ittsdemo.prompts.files.table import Row, Table, as_text, under_header
from ittsdemo.runtime.errors import InputError, first_line
from ittsdemo.runtime.limits import MAX_ROWS


def read_json(text: str) -> Table:
    decoder, values, at = json.JSONDecoder(), list[Any](), len(text) - len(text.lstrip())
    between = re.compile(r"\s*")
    try:
        while at < len(text) and len(values) <= MAX_ROWS:  # One value is JSON, and several are JSON Lines.
            value, at = decoder.raw_decode(text, at)
            values.append(value)
            at = between.match(text, at).end()  # type: ignore[union-attr]
    except json.JSONDecodeError as error:
        raise InputError(
            f"This is not valid JSON: {error.msg} at line {error.lineno}, column {error.colno}."
        ) from error
    except (RecursionError, ValueError) as error:
        raise InputError(f"This JSON cannot be read: {first_line(error)}") from error
    return table_of(_items(values[0]) if len(values) == 1 else values)


def table_of(items: Sequence[Any]) -> Table:
    """From descriptions, or from records with a key for each column."""
    if all(isinstance(item, str) for item in items):
        return Table([], [(number, [item]) for number, item in enumerate(items, 1)], "item")
    for number, item in enumerate(items, 1):
        if not isinstance(item, Mapping):
            raise InputError(f'Item {number} is not an object such as {{"description": "A nurse"}}.')
    # One record's "Description" is another's "description".
    keys: dict[str, str] = {}
    for key in dict.fromkeys(chain.from_iterable(items)):
        keys.setdefault(key.strip().casefold(), key)
    rows: list[Row] = [(0, list(keys.values()))]
    under_header(rows, 0, "item")  # Refuses too many columns before they are filled in.
    for number, item in enumerate(items[: MAX_ROWS + 1], 1):
        folded = {key.strip().casefold(): value for key, value in item.items()}
        rows.append((number, [as_text(folded.get(key)) for key in keys]))
    return under_header(rows, 0, "item")


def _items(document: Any) -> list[Any]:
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    columns = [list(value.values()) if isinstance(value, dict) else value for value in document.values()]
    lists = {key: value for key, value in document.items() if isinstance(value, list)}
    if len(document) > 1 and header_score(list(document)) and all(isinstance(column, list) for column in columns):
        if len(set(map(len, columns))) > 1:
            raise InputError("The JSON's columns differ in length.")
        return [dict(zip(document, row, strict=True)) for row in zip(*columns, strict=True)]
    tables = [key for key, value in lists.items() if value and isinstance(value[0], dict)]
    if not tables and any(isinstance(value, str) and header_score([key]) for key, value in document.items()):
        return [document]
    if len(tables or lists) > 1:
        raise InputError(f"The JSON holds several lists ({listed(tables or list(lists))}). Keep one.")
    if not lists:
        return list(document.values())
    key = (tables or list(lists))[0]
    return lists[key] if tables or not header_score([key]) else [{key: value} for value in lists[key]]
