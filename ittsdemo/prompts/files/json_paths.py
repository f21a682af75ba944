"""Where in a JSON document the list of prompts is."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from ittsdemo.prompts.cells import is_phrase
from ittsdemo.prompts.columns import EVERYDAY, ROLES, can_describe, headings_in, listed, plain
from ittsdemo.runtime.errors import Hint, Question

Keys = tuple[str, ...]
EVERY, KEY = "*", "key"  # Of an object that maps names to prompts: each value, and each name.
_ITEMS_COMPARED = 500
_DESCRIPTIONS = (*ROLES["description"], "prompt")
_OTHER_ROLES = (*ROLES["text"], *ROLES["stratum"], "keyword")
_ID = re.compile(r"[^\s\d]*\d\S*")


class Leaf(NamedTuple):
    path: Keys
    within: Keys | None  # The path of the innermost list that holds it.

    @property
    def name(self) -> str:
        return plain(self.path[-1]) if self.path else ""

    @property
    def is_bare(self) -> bool:
        """An item of a list, and no field of a record."""
        return self.within == self.path


def folded(key: str) -> str:
    return key.strip().casefold()


def as_lists(node: Any, named: Keys) -> Any:
    """The other ways to write a list of records, rewritten as one: pandas' layouts, and maps from names."""
    if not isinstance(node, dict) or not node:
        return node
    has_lists = any(isinstance(value, list) for value in node.values())
    if named[:1] == (EVERY,) or (named == (KEY,) and KEY not in node and not has_lists):
        return [{KEY: key, EVERY: as_lists(value, named[1:])} for key, value in node.items()]
    if len(node) > 1 and all(isinstance(each, dict) and "description" in each for each in node.values()):
        return [{KEY: key, **record} for key, record in node.items()]
    if not has_lists and all(map(_ID.fullmatch, node)) and folded(next(iter(node))) not in named:
        return list(node.values())
    node = {key: as_lists(value, named[1:] if named[:1] == (folded(key),) else ()) for key, value in node.items()}
    return _from_columns(node, named) or node


def _from_columns(node: dict[str, Any], named: Keys) -> list[dict[str, Any]]:
    header, rows = node.get("columns", node.get("headers")), node.get("data", node.get("rows"))
    if not (isinstance(header, list) and isinstance(rows, list)):
        columns = list(node.values())
        are_even = all(isinstance(each, list) and len(each) == len(columns[0]) for each in columns)
        # Keys such as "occupation" and "style" may name strata, unless a key such as "text" stands beside them.
        headings = set(headings_in(list(node), named))
        doubtful = {name for name in headings & EVERYDAY if can_describe(name) and name not in map(plain, named)}
        are_headings = headings - doubtful and (doubtful or headings - EVERYDAY or named)
        if not (are_even and are_headings) or any(dict in map(type, each) for each in columns):
            return []
        header, rows = list(node), list(map(list, zip(*columns, strict=True)))
    return [dict(zip(map(str, header), row, strict=False)) for row in rows if isinstance(row, list)]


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
    leaves = list(dict.fromkeys(leaf for leaf, _ in found))
    fits = [leaf for leaf in leaves if named and leaf.path[-len(named) :] == named]
    phrases = [leaf for leaf, is_wordy in found if is_wordy and leaf.name not in _OTHER_ROLES]
    fits = [leaf for leaf in fits if leaf.path == named] or fits or _candidates(leaves, phrases)
    if len({leaf.path if leaf.within is None else leaf.within for leaf in fits}) > 1:
        raise _which(list(filter(set(fits).__contains__, leaves)))
    return fits[0].within if fits else ()


def _candidates(leaves: Sequence[Leaf], phrases: Sequence[Leaf]) -> list[Leaf]:
    """The values that have the key of a description, and those that could be meant in their place."""
    described = [leaf for leaf in leaves if leaf.name in _DESCRIPTIONS]
    in_lists = [leaf for leaf in leaves if leaf.within is not None]
    phrases_in_lists = [leaf for leaf in phrases if leaf.within is not None]
    known = [leaf for leaf in described if leaf.within is not None]
    known = known or [leaf for leaf in in_lists if can_describe(leaf.name) and not leaf.is_bare]
    if any(leaf.is_bare for leaf in known):  # A key such as "style" may only name one group among others.
        return [*described, *phrases_in_lists, *(leaf for leaf in in_lists if leaf.is_bare)]
    if known:  # Beside a list of records, a lone description is the file's own.
        return [*known, *phrases_in_lists]
    records = [leaf for leaf in in_lists if leaf.within == ()]
    return records or [*described[:1], *in_lists, *(phrases_in_lists or phrases)] or list(leaves)


def _shape(leaf: Leaf) -> tuple[int, int]:
    return len(leaf.path), len(leaf.within or ())


def _which(leaves: Sequence[Leaf]) -> Question:
    paths = list(dict.fromkeys(".".join(leaf.path) for leaf in leaves))
    # Values side by side, such as a list for each stratum, may all be meant.
    alike = [leaf.path for leaf in leaves if _shape(leaf) == _shape(leaves[-1])]
    pattern = [keys[0] if len(set(keys)) == 1 else EVERY for keys in zip(*alike, strict=True)]
    others = {".".join(pattern): "all that match it"} if EVERY in pattern else {}
    if others and leaves[-1].within is None:
        others[".".join([*pattern[: pattern.index(EVERY)], KEY])] = "those names themselves"
    advice = "".join(f", or {path!r} for {meaning}" for path, meaning in others.items())
    message = f"The descriptions could be in {listed(paths)}. Name one{advice}."
    return Question(message, Hint("column", "description"), [*others, *paths])
