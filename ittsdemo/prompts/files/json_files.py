"""JSON, JSON Lines and Python's own values. A nested key is a column with a dotted path, such as `role.name`."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

from ittsdemo.prompts.cells import is_phrase, most
from ittsdemo.prompts.columns import ROLES, can_describe, header_score, json_path, listed, plain
from ittsdemo.prompts.files.table import (
    MAX_CELLS,
    TOO_MANY_CELLS,
    TOO_MANY_ROWS,
    Grid,
    Reading,
    Row,
    Table,
    as_text,
    check_shape,
    filled_rows,
)
from ittsdemo.runtime.errors import Hint, InputError, Question, first_line
from ittsdemo.runtime.limits import MAX_ROWS

Keys = tuple[str, ...]
_EVERY, _KEY = "*", "key"  # In the path of an object that maps names to prompts: each value, and each name.
_MAX_DEPTH = 20
_ITEMS_COMPARED = 1000
_SPACE = re.compile(r"\s*")
_DESCRIPTIONS = (*ROLES["description"], "prompt")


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


def table_of(document: Any, asked: Reading) -> Table | Grid:
    """A list of lists is a grid, whose header is yet to be found."""
    _check_depth(document)
    named = [tuple(map(_folded, json_path(name).split("."))) for name in _describing(asked)]
    document = _as_lists(document, {key for path in named for key in path})
    path = _list_path(document, named)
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
    name = _dotted(path or ()).rpartition(".")[2]
    if not named and not can_describe(name) and not any(group for group, _ in found):
        return Table([], [Row(number, [as_text(item)]) for number, (_, item) in enumerate(found, 1)], "item")
    table = _table([(group, {name or "description": item}) for group, item in found])
    return table if can_describe(name) else table._replace(describes=name)


def _describing(asked: Reading) -> list[str]:
    """The names that the user gave to the column from which the descriptions come."""
    name = asked.columns.get("description") or asked.columns.get("descriptor")
    return [name] if name and not name.isdecimal() else []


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


def _as_lists(node: Any, named: set[str]) -> Any:
    """The other ways to write a list of records, rewritten as one: pandas' layouts, and a map from names."""
    if not isinstance(node, dict) or not node:
        return node
    values, score = list(node.values()), header_score(list(node), list(named))
    rows_key = next((key for key in ("data", "rows") if isinstance(node.get(key), list)), "")
    if rows_key and isinstance(node.get("columns"), list) and all(isinstance(row, list) for row in node[rows_key]):
        return [dict(zip(map(as_text, node["columns"]), row, strict=False)) for row in node[rows_key]]
    columns = [list(value.values()) if isinstance(value, dict) else value for value in values]
    is_flat = all(isinstance(column, list) and not any(isinstance(each, dict) for each in column) for column in columns)
    is_indexed = all(isinstance(value, dict) and value.keys() == values[0].keys() for value in values)
    if is_flat and score.known and _EVERY not in named:
        if is_indexed and not any(map(can_describe, values[0])):
            return [{key: column[index] for key, column in node.items()} for index in values[0]]
        if score.sure and all(isinstance(value, list) for value in values) and len(set(map(len, values))) == 1:
            return [dict(zip(node, row, strict=True)) for row in zip(*values, strict=True)]
    if (
        len(set(map(type, values))) == 1
        and (_EVERY in named and len(node) > 1 or _is_map(node, score.known))
        and not named & set(map(_folded, node))
    ):
        return [{_KEY: key, _EVERY: value} for key, value in node.items()]
    return {key: _as_lists(value, named) for key, value in node.items()}


def _is_map(node: dict[str, Any], known_keys: int) -> bool:
    """Whether its values are plainly all prompts, or all groups of them."""
    if len(node) < 2:
        return False
    if all(isinstance(value, str) for value in node.values()):
        return not known_keys and most(map(is_phrase, node.values()))
    shapes = [
        {leaf for leaf, _ in _leaves(value) if _last(leaf) in _DESCRIPTIONS}
        for value in islice(node.values(), _ITEMS_COMPARED)
    ]
    return bool(shapes[0]) and all(shape == shapes[0] for shape in shapes)


def _leaves(node: Any, path: Keys = (), within: Keys | None = None) -> Iterator[tuple[Keys, Keys | None]]:
    """The path of each value, with that of the innermost list that holds it."""
    if isinstance(node, list):
        for item in node[:_ITEMS_COMPARED]:
            yield from _leaves(item, path, path)
    elif isinstance(node, Mapping):
        for key, value in node.items():
            yield from _leaves(value, (*path, _folded(key)), within)
    else:
        yield path, within


def _list_path(document: Any, named: Sequence[Keys]) -> Keys | None:
    """The path of the list whose items are the prompts. None if the whole document is one prompt."""
    leaves = list(dict.fromkeys(_leaves(document)))
    fits = [each for each in leaves if each[0] in named or _shown(each[0]) in named]
    fits = fits or [each for each in leaves for name in named if each[0][-len(name) :] == name]
    if not fits:
        fits = [each for each in leaves if _last(each[0]) in _DESCRIPTIONS]
        if any(within is not None and within != leaf for leaf, within in fits):
            # Beside a list of described records, one lone description is the file's own.
            fits = [each for each in fits if each[1] is not None]
        elif not isinstance(document, list):
            fits = [each for each in leaves if each[1] is not None or each in fits]
            described = [each for each in fits if can_describe(_last(each[0])) and each[1] != each[0]]
            fits = described if described and all(within is not None for _, within in described) else fits
        elif not fits:
            fits = [each for each in leaves if can_describe(_last(each[0])) and _last(each[0]) != "keyword"]
    lists = list(dict.fromkeys(within for _, within in fits))
    if len(lists) > 1:
        paths = [_dotted(leaf) for leaf, _ in fits]
        parents = {leaf[:-1] for leaf, within in fits if within == leaf}
        every = (
            [_dotted((*parents.pop(), _EVERY))]
            if len(parents) == 1 and all(leaf == within for leaf, within in fits)
            else []
        )
        raise Question(
            f"The descriptions could be in {listed(paths)}. Name one"
            + "".join(f", or {path!r} for all of them as groups" for path in every)
            + ".",
            Hint("column", "description"),
            [*every, *paths],
        )
    return lists[0] if lists else () if isinstance(document, list) else None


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
        others = _flat({key: value for key, value in node.items() if _folded(key) != path[0]})
        if is_top:  # Of a file's own details, only these say anything of each prompt.
            others = {
                key: value
                for key, value in others.items()
                if plain(key) in (*ROLES["text"], *ROLES["stratum"]) and isinstance(value, str)
            }
        inside = next((value for key, value in node.items() if _folded(key) == path[0]), None)
        if path[0] == _EVERY and isinstance(inside, list):
            others = {"group": node[_KEY]}
        yield from _items(inside, path[1:], {**group, **others}, is_top)


def _flat(record: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    cells = {}
    for key, value in record.items():
        if isinstance(value, dict):
            cells.update(_flat(value, prefix if key == _EVERY else f"{prefix}{key}."))
        else:
            cells[f"{prefix}{key}"] = value
    return cells


def _table(records: Sequence[tuple[Mapping[str, Any], Mapping[str, Any]]]) -> Table:
    # One record's "Description" is another's "description".
    keys = dict.fromkeys(chain.from_iterable(chain(own, group) for group, own in records))
    places, header = dict[str, int](), list[str]()
    for key in keys:
        if places.setdefault(_folded(key), len(header)) == len(header):
            header.append(" ".join(key.split()))
    check_shape(len(records), len(header))
    place = {key: places[_folded(key)] for key in keys}

    def row(number: int, values: Iterable[tuple[str, Any]]) -> Row:
        cells = [""] * len(header)
        for key, value in values:
            cells[place[key]] = as_text(value)
        return Row(number, cells)

    rows = (row(number, chain(group.items(), own.items())) for number, (group, own) in enumerate(records, 1))
    return Table(header, filled_rows(rows), "item")


def _folded(key: str) -> str:
    return str(key).strip().casefold()


def _last(path: Keys) -> str:
    return plain(path[-1]) if path else ""


def _shown(path: Keys) -> Keys:
    return tuple(key for key in path if key != _EVERY)


def _dotted(path: Keys) -> str:
    return ".".join(path)
