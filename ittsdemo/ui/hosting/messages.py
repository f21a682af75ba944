"""What a visitor is told when something fails. The operator's advice and paths go to the log instead."""

import logging
import os
import re
import sqlite3
from pathlib import Path

from gradio.utils import get_upload_folder

from ittsdemo.runtime.errors import Hint, LoadError, Stopped, UserError
from ittsdemo.runtime.paths import cache_dir, data_dir

_log = logging.getLogger(__name__)
_MORE = "under Model, judge and more"
_HINTS = {"alpha": "in the box for α", "ignore-controls": _MORE, "skip-unusable": _MORE}
_LOGGED = "The server's log has the details."
# The folders that lead to a file. The first is looked up, since a visitor's own words may look like a path.
_FOLDERS = re.compile(r"(?<![\w:/\\.…])((?:[A-Za-z]:)?[/\\][\w.-]+)[/\\](?:[^/\\\n'\"(),;:]+[/\\])*")


def without_paths(message: str) -> str:
    for folder in (get_upload_folder(), data_dir(), cache_dir()):
        message = re.sub(rf"(?<!\w){re.escape(str(Path(folder).absolute()))}[/\\](\S*[/\\])?", "", message)
    return _FOLDERS.sub(lambda found: "" if os.path.isdir(found[1]) else found[0], message)


def for_visitor(error: BaseException, hints: bool = True) -> str:
    """With `hints`, it names the panel that holds the option which mends the error."""
    if isinstance(error, Stopped):
        return "Stopped. What was finished is kept; start it again to resume."
    if isinstance(error, LoadError):
        _log.error("%s", error)
        # The cause comes first. What follows it is for whoever runs the server.
        cause = re.split(r"[.:] | \(", without_paths(error.message))[0].removesuffix(".")
        return f"{cause}. Try again later, or choose another model. {_LOGGED}"
    if isinstance(error, UserError):
        return without_paths(error.worded(_panel) if hints else str(error))
    _log.error("A request failed.", exc_info=error)
    if isinstance(error, OSError | sqlite3.Error):
        return f"The server could not read or write a file. Finished work is kept, so try again later. {_LOGGED}"
    return f"Something went wrong on the server. {_LOGGED}"


def _panel(hint: Hint) -> str:
    return "under Columns" if hint.option in ("column", "sheet", "header-row") else _HINTS[hint.option]
