"""Where in a JSON document the list of prompts is."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from ittsdemo.prompts.cells import is_phrase
from ittsdemo.prompts.columns import ROLES, can_describe, header_score, listed, plain
from ittsdemo.runtime.errors import Hint, Question

Keys = tuple[str, ...]
EVERY, KEY = "*", "key"  # Of an object that maps names to prompts: each value, and each name.
_ITEMS_COMPARED = 500
_DESCRIPTIONS = (*ROLES["description"], "prompt")
_OTHER_ROLES = (*ROLES["text"], *ROLES["stratum"], "keyword")


class Leaf(NamedTuple):
    path: Keys
    within: Keys | None  # The path of the innermost list that holds it.

    @property
    def name(self) -> str:
        return plain(self.path[-1]) if self.path else ""

    @property
    def is_field(self) -> bool:
        """Of a record in a list, and so neither a bare string in a list nor outside all lists."""
        return self.within not in (None, self.path)


def folded(key: str) -> str:
    return key.strip().casefold()


def as_lists(node: Any, named: Keys) -> Any:
    """The other ways to write a list of records, rewritten as one: pandas' layouts, and maps from names."""
    if not isinstance(node, dict) or not node:
        return node
    named = (
        (EVERY,)
        if named == (KEY,) and KEY not in node and all(type(each) not in (dict, list) for each in node.values())
        else named
    )
    if named[:1] != (EVERY,) and (records := _from_columns(node, named if len(named) == 1 else ())) is not None:
        return records
    if named[:1] == (EVERY,) or (not set(named[:1]) & set(map(folded, node)) and _is_map(node)):
        return [
            {KEY: key, EVERY: as_lists(value, named[1:]) if EVERY in named[1:] else value}
            for key, value in node.items()
        ]
    return {key: as_lists(value, named[1:] if named[:1] == (folded(key),) else ()) for key, value in node.items()}


def _from_columns(node: dict[str, Any], named: Keys) -> list[dict[str, Any]] | None:
    values, score = list(node.values()), header_score(list(node), named)
    header = next((node[key] for key in ("columns", "header", "headers") if key in node), None)
    rows = next((node[key] for key in ("data", "rows", "values") if key in node), None)
    if isinstance(header, list) and isinstance(rows, list) and all(isinstance(row, list) for row in rows):
        return [dict(zip(map(str, header), row, strict=False)) for row in rows]
    share_an_index = all(isinstance(each, dict) and each.keys() == values[0].keys() for each in values)
    if score.known and share_an_index and all(map(_has_digit, values[0])):
        return [{key: column[index] for key, column in node.items()} for index in values[0]]
    are_columns = all(isinstance(each, list) and len(each) == len(values[0]) for each in values)
    if score.sure and are_columns and not any(isinstance(cell, dict) for column in values for cell in column):
        return [dict(zip(node, row, strict=True)) for row in zip(*values, strict=True)]
    return None


def _is_map(node: dict[str, Any]) -> bool:
    """Whether its keys are ids, or its values all hold descriptions in the same way."""
    if len(node) < 2 or len(set(map(type, node.values()))) > 1:
        return False
    values = islice(node.values(), _ITEMS_COMPARED)
    shapes = {frozenset(leaf for leaf, _ in _leaves(each) if leaf.name in _DESCRIPTIONS) for each in values}
    return len(shapes) == 1 and (
        bool(shapes.pop()) or all(_has_digit(key) and not isinstance(each, list) for key, each in node.items())
    )


def _has_digit(key: str) -> bool:
    return any(map(str.isdigit, key))


def _leaves(node: Any, path: Keys = (), within: Keys | None = None) -> Iterator[tuple[Leaf, bool]]:
    """Each value's place, and whether it is a phrase."""
    if isinstance(node, list):
        for item in node[:_ITEMS_COMPARED]:
            yield from _leaves(item, path, path)
    elif isinstance(node, dict):
        for key, value in islice(node.items(), _ITEMS_COMPARED):
            yield from _leaves(value, (*path, folded(key)), within)
    else:
        yield Leaf(path, within), isinstance(node, str) and is_phrase(node)


def list_path(document: Any, named: Keys) -> Keys | None:
    """The path of the list whose items are the prompts. None if the whole document is one prompt."""
    found = dict.fromkeys(_leaves(document))
    leaves, phrases = list(dict.fromkeys(leaf for leaf, _ in found)), {leaf for leaf, wordy in found if wordy}
    fits = [leaf for leaf in leaves if leaf.path == named] or [
        leaf for leaf in leaves if leaf.path[-len(named) :] == named
    ]
    fits = (fits if named else []) or _candidates(leaves, phrases, isinstance(document, list))
    lists = {leaf.within for leaf in fits}
    if len(lists) > 1 or (lists == {None} and len(fits) > 1 and not named):
        raise _which(fits)
    return lists.pop() if lists else () if isinstance(document, list) else None


def _candidates(leaves: Sequence[Leaf], phrases: set[Leaf], is_list: bool) -> list[Leaf]:
    """The values that could be the descriptions."""
    described = [leaf for leaf in leaves if leaf.name in _DESCRIPTIONS]
    in_lists = [leaf for leaf in leaves if leaf.within is not None]
    unknown = [leaf for leaf in leaves if leaf in phrases and leaf.name not in _OTHER_ROLES]
    known = [leaf for leaf in described if leaf.within is not None]
    known = known or [
        leaf for leaf in in_lists if can_describe(leaf.name) and (leaf.is_field or leaf.name != "keyword")
    ]
    # Beside a list of records, a lone description is the file's own. A list of phrases in them may be meant.
    if records := {leaf.within for leaf in known if leaf.is_field}:
        inner = [leaf for leaf in unknown if leaf.within == leaf.path]
        return known + [leaf for leaf in inner if any(leaf.path[: len(each or ())] == each for each in records)]
    if known:
        # A key such as "style" or "occupation" may only name one group among others.
        rivals = unknown if header_score([leaf.name for leaf in known]).sure or is_list else leaves
        return list(dict.fromkeys([*described, *known, *(leaf for leaf in rivals if leaf.within == leaf.path)]))
    if in_lists:
        return [] if is_list else described + in_lists
    depth = max((len(leaf.path) for leaf in leaves if can_describe(leaf.name)), default=0)
    deeper = [leaf for leaf in unknown if len(leaf.path) > depth]
    return described[:1] + deeper if depth or len(deeper) > 1 else list(leaves)


def _which(leaves: Sequence[Leaf]) -> Question:
    paths = list(dict.fromkeys(".".join(leaf.path) for leaf in leaves))
    # Values side by side, such as a list for each stratum, may all be meant.
    alike = [
        leaf
        for leaf in leaves
        if len(leaf.path) == len(leaves[-1].path) and (leaf.within is None) == (leaves[-1].within is None)
    ]
    pattern = [keys[0] if len(set(keys)) == 1 else EVERY for keys in zip(*(leaf.path for leaf in alike), strict=True)]
    every = [".".join(pattern)] if len(alike) > 1 and not any(leaf.is_field for leaf in alike) else []
    advice = "".join(f", or {path!r} for all that match it" for path in every)
    if every == [EVERY] and leaves[-1].within is None:
        advice, every = f"{advice}, or {KEY!r} for those names themselves", [EVERY, KEY]
    return Question(
        f"The descriptions could be in {listed(paths)}. Name one{advice}.",
        Hint("column", "description"),
        [*every, *paths],
    )
