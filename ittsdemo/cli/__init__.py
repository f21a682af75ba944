"""The command line. Results go to standard output and progress to standard error."""

import io
import os
import sqlite3
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress

from ittsdemo.cli import commands
from ittsdemo.cli.arguments import parser
from ittsdemo.cli.commands import INTERRUPTED
from ittsdemo.cli.terminal import ProgressBars, note
from ittsdemo.runtime.errors import Hint, UserError, storage_message

# None of these may be a verdict's code, or a build would take a failure to run for a result.
_BAD_INPUT, _CRASHED, _OUTPUT_CLOSED = 2, 70, 141
# Their output is all that they make, so a reader who stops early, as `| head` does, has what they wanted.
_LISTINGS = (commands.gate, commands.judge, commands.prompts)


def _as_option(hint: Hint) -> str:
    return f"--{hint.option} {hint.role}=NAME" if hint.role else f"--{hint.option}"


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdin, sys.stdout):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    progress, command = ProgressBars(), None
    try:
        options = vars(parser().parse_args(arguments))
        command = getattr(commands, options.pop("command"))
        code = command(options, progress) or 0
        sys.stdout.flush()
        progress.close()
        return code
    except BrokenPipeError:
        return 0 if command in _LISTINGS else _OUTPUT_CLOSED
    except KeyboardInterrupt:
        message, code = "stopped; finished work is kept.", INTERRUPTED
    except UserError as error:
        message, code = " ".join(error.worded(_as_option).split()), _BAD_INPUT
    except (OSError, sqlite3.Error) as error:
        message, code = storage_message(error), _BAD_INPUT
    except Exception:
        message, code = f"this is a fault of ours, and no result.\n{traceback.format_exc()}", _CRASHED
    with suppress(OSError):  # Standard error may be closed too.
        progress.close()
        note(f"ittsdemo: {message}")
    return code


def run() -> None:
    # Clips are judged side by side, and NumPy's own threads would only spin on the cores that speak.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    code = main()
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:  # Python would fail to flush it again at exit, and change the exit code.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    if code == INTERRUPTED:  # A usual exit would wait for any download to finish.
        os._exit(code)
    sys.exit(code)
