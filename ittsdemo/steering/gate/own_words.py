"""Words that a user adds to the gate, or takes out of it."""

from typing import NamedTuple


class GateWords(NamedTuple):
    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
