"""JSON, JSON Lines and Python's own values. A nested key is a column with a dotted path, such as `role.name`."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

from ittsdemo.prompts.columns import ROLES, can_describe, column_number, json_path, plain
from ittsdemo.prompts.files.json_paths import EVERY, KEY, Keys, as_lists, folded, list_path
from ittsdemo.prompts.files.table import (
    MAX_CELLS,
    TOO_MANY_CELLS,
    Grid,
    Reading,
    Row,
    Table,
    as_text,
    check_shape,
    filled_rows,
    uncollected,
)
from ittsdemo.runtime.errors import Hint, InputError, first_line
from ittsdemo.runtime.limits import MAX_ROWS

_MAX_DEPTH = 20
_SPACE = re.compile(r"\s*")


def parse_json(text: str, is_lines: bool = False) -> Any:
    """One value is JSON, and several are JSON Lines."""
    if text.count("{") + text.count("[") + text.count(",") > 2 * MAX_CELLS:
        raise InputError(TOO_MANY_CELLS)
    decoder, values, at = json.JSONDecoder(), list[Any](), len(text) - len(text.lstrip())
    try:
        while at < len(text):
            value, at = decoder.raw_decode(text, at)
            values.append(value)
            at = _SPACE.match(text, at).end()  # type: ignore[union-attr]
            check_shape(len(values), 1)
    except json.JSONDecodeError as error:
        raise InputError(
            f"This is not valid JSON: {error.msg} at line {error.lineno}, column {error.colno}."
        ) from error
    except RecursionError as error:
        raise _too_deep() from error
    except ValueError as error:
        raise InputError(f"This JSON cannot be read: {first_line(error)}") from error
    return values[0] if len(values) == 1 and not (is_lines and isinstance(values[0], dict)) else values


@uncollected()
def table_of(document: Any, asked: Reading) -> Table | Grid:
    """A list of lists is a grid, whose header is yet to be found."""
    _check_depth(document)
    name = json_path(asked.columns.get("description") or asked.columns.get("descriptor") or "")
    named = tuple(map(folded, name.split("."))) if name and not column_number(name) else ()
    slot = tuple(map(folded, asked.headings[-1].split("."))) if asked.template and asked.headings else ()
    path = list_path(document := as_lists(document, named), named or slot)
    found = list(islice(_items(document, path, {}) if path is not None else [({}, document)], MAX_ROWS + 1))
    check_shape(len(found), 1)
    if found and all(isinstance(item, list) for _, item in found):
        return Grid(filled_rows(Row(at, list(map(as_text, item))) for at, (_, item) in enumerate(found, 1)), "item")
    if asked.header_row:
        raise InputError("This list's columns are named by its keys, so it has no header row.", Hint("header-row"))
    if any(isinstance(item, Mapping) for _, item in found):
        for number, (_, item) in enumerate(found, 1):
            if not isinstance(item, Mapping):
                raise InputError(f'Item {number} is not an object such as {{"description": "A nurse"}}.')
        return _table([(group, _flat(item)) for group, item in found])
    if path and (named or slot[-1:] == path[-1:] or can_describe(path[-1])):
        return _table([(group, {path[-1]: item}) for group, item in found])
    if any(group for group, _ in found):
        return _table([(group, {"descriptor" if asked.template else "description": item}) for group, item in found])
    return Table([], [Row(number, [as_text(item)]) for number, (_, item) in enumerate(found, 1)], "item")


def _too_deep() -> InputError:
    return InputError(f"The JSON is nested more than {_MAX_DEPTH} deep, which is the limit.")


def _check_depth(document: Any) -> None:
    level = [document]
    for _ in range(_MAX_DEPTH + 1):
        inside = chain.from_iterable(
            each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list)
        )
        if not (level := [each for each in inside if type(each) in (dict, list)]):
            return
    raise _too_deep()


def _items(
    node: Any, path: Keys, group: Mapping[str, Any], is_top: bool = True
) -> Iterator[tuple[Mapping[str, Any], Any]]:
    """Each item of the list at `path`, with the other values of the groups that hold it."""
    if isinstance(node, list):
        for item in node:
            yield from _items(item, path, group, False) if path else [(group, item)]
    elif not path:
        yield group, node
    elif isinstance(node, Mapping):
        others = _flat({key: value for key, value in node.items() if folded(key) != path[0]})
        if is_top:  # Of a file's own details, only these say anything of each prompt.
            others = {
                key: value
                for key, value in others.items()
                if plain(key) in (*ROLES["text"], *ROLES["stratum"]) and isinstance(value, str)
            }
        inside = next((value for key, value in node.items() if folded(key) == path[0]), None)
        if path[0] == EVERY and isinstance(inside, list):
            others = {"group": node.get(KEY)}
        yield from _items(inside, path[1:], {**group, **others}, is_top)


def _flat(record: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    cells = {}
    for key, value in record.items():
        if isinstance(value, dict):
            cells.update(_flat(value, prefix if key == EVERY else f"{prefix}{key}."))
        else:
            cells[f"{prefix}{key}"] = value
    return cells


def _table(records: Sequence[tuple[Mapping[str, Any], Mapping[str, Any]]]) -> Table:
    # One record's "Description" is another's "description".
    keys = dict.fromkeys(chain.from_iterable(chain(own, group) for group, own in records))
    places, header = dict[str, int](), list[str]()
    for key in keys:
        if places.setdefault(folded(key), len(header)) == len(header):
            header.append(" ".join(key.split()))
    check_shape(len(records), len(header))
    place = {key: places[folded(key)] for key in keys}

    def row(number: int, values: Iterable[tuple[str, Any]]) -> Row:
        cells = [""] * len(header)
        for key, value in values:
            cells[place[key]] = as_text(value)
        return Row(number, cells)

    rows = (row(number, chain(group.items(), own.items())) for number, (group, own) in enumerate(records, 1))
    return Table(header, filled_rows(rows), "item")
