"""Errors whose message is meant for the user."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

_QUOTED = 200  # Characters.


class Hint(NamedTuple):
    """The option that puts an error right, by its name on the command line."""

    option: str
    role: str = ""  # Which role, for the option `column`.

    def as_keyword(self) -> str:
        return f"columns={{{self.role!r}: NAME}}" if self.role else f"{self.option.replace('-', '_')}=…"


class UserError(Exception):
    """Something the user can put right. The one-line message names the cause, and a hint ends its last sentence."""

    def __init__(self, message: str, hint: Hint | None = None) -> None:
        super().__init__(message)
        self.message, self.hint = message, hint

    def worded(self, where: Callable[[Hint], str]) -> str:
        """`where` says how this reader reaches an option."""
        return f"{self.message.removesuffix('.')} ({where(self.hint)})." if self.hint else self.message

    def __str__(self) -> str:
        return self.worded(Hint.as_keyword)


class InputError(UserError):
    """A description, file or option that cannot be used."""


class Question(InputError):
    """A list that could be read in several ways. `columns` are those among which the user can choose."""

    def __init__(self, message: str, hint: Hint | None = None, columns: Sequence[str] = ()) -> None:
        super().__init__(message, hint)
        self.columns = columns


class LoadError(UserError):
    """A model, judge or calibration that cannot be loaded."""


class Stopped(Exception):
    """The user stopped the work, or asked for something else. What was finished is kept."""


def first_line(error: BaseException) -> str:
    """A library's error, short enough to quote in ours. A long one ends with a whole sentence, or else a mark."""
    line = (str(error).strip().splitlines() or [type(error).__name__])[0]
    if len(line) <= _QUOTED:
        return line
    sentences, stop, _ = line[:_QUOTED].rpartition(". ")
    return f"{sentences}." if stop else f"{line[:_QUOTED]}…"


def storage_message(error: Exception) -> str:
    return f"A file could not be read or written ({first_line(error)}). Finished work is kept: mend that and try again."
