"""Errors whose message is meant for the user."""


class UserError(Exception):
    """Something the user can put right. The message names the cause, on one line."""


class InputError(UserError):
    """A description, file or option that cannot be used."""


class NoHeader(InputError):
    """A table in which no heading is known. `cells` are what may be its headings."""

    def __init__(self, message: str, cells: list[str]) -> None:
        super().__init__(message)
        self.cells = cells


class LoadError(UserError):
    """A model, judge or calibration that cannot be loaded."""


class Stopped(Exception):
    """The user stopped the work, or asked for something else. What was finished is kept."""


def first_line(error: BaseException) -> str:
    """A library's error, short enough to quote in ours."""
    return (str(error).strip().splitlines() or [type(error).__name__])[0][:200]


def storage_message(error: Exception) -> str:
    return f"A file could not be read or written ({first_line(error)}). Finished work is kept: mend that and try again."
