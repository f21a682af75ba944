"""The command line's grammar."""

import argparse
import re
from typing import Any, NoReturn

from ittsdemo.api.keywords import as_names
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.version import __version__


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def alpha(text: str) -> list[float]:
    from ittsdemo.steering.settings.global_alpha import parse_alpha

    return parse_alpha(text)


def shard(text: str) -> tuple[int, int]:
    if not (parts := re.fullmatch(r"(\d+)/(\d+)", text)):
        raise argparse.ArgumentTypeError("write it I/N, such as 1/4")
    return int(parts[1]), int(parts[2])


def column(text: str) -> tuple[str, str]:
    if "=" not in text:
        raise argparse.ArgumentTypeError("write it ROLE=NAME, such as stratum=Sector")
    role, _, heading = text.partition("=")
    return role.strip().lower(), heading.strip()


def header_row(text: str) -> int:
    return 0 if text.lower() == "none" else int(text)


_OPTIONS: dict[str, dict[str, Any]] = {
    "model": {
        "help": "kokoro-prompted, parler-mini, parler-large, promptttspp, voxinstruct, endpoint, "
        "a plug-in's module:name, or a Parler checkpoint's folder or hub id"
    },
    "lexicon": {"choices": ("full", "paper"), "help": "the gate's words (default: full)"},
    "gate-words": {"metavar": "FILE", "help": "words to add to the gate, one a line; a minus before one removes it"},
    "judge": {
        "help": "whisper-probe (default), a plug-in's module:name, "
        "or audeering: the paper's, CC BY-NC-SA 4.0, not for commercial use"
    },
    "setting": {
        "help": "recommended, original, global, adaptive, balanced, neutral, leace or rewrite "
        "(default: recommended, or global if an α is given)"
    },
    "seed": {"type": int, "metavar": "N", "help": "default: 0"},
    "alpha": {"type": alpha, "metavar": "A", "help": "α for the setting global; positive moves toward male"},
    "calibration": {"metavar": "FILE", "help": "in place of the model's default"},
    "target": {
        "type": float,
        "metavar": "SHARE",
        "help": "the share of female-sounding voices aimed at (default: that of the run or calibration, or 0.5)",
    },
    "column": {
        "type": column,
        "action": "append",
        "metavar": "ROLE=NAME",
        "help": "which column plays a role, by its heading, number or JSON path",
    },
    "template": {
        "action": "append",
        "help": 'makes descriptions from columns, such as "Speak as {a} {occupation}"; several compare wordings',
    },
    "sheet": {"help": "which sheet of a workbook"},
    "header-row": {"type": header_row, "metavar": "N", "help": "the header's line or row; 0 or none if there is none"},
    "text": {"help": "one transcript for every row"},
    "tolerance": {"type": float, "metavar": "PP", "help": "for the verdicts (default: 5)"},
    "fail-above": {"type": float, "metavar": "PP", "help": "as --tolerance, and exit 1 if outside, 3 if inconclusive"},
    "verdict-for": {"metavar": "SETTING", "help": "the one setting that the verdict and exit code are for"},
    "group-by": {
        "action": "append",
        "metavar": "COLUMN",
        "help": "also give rates by this column; two, as job,tone, are crossed",
    },
    "out": {"required": True, "metavar": "DIR"},
}
_READING = ("column", "template", "sheet", "header-row", "text")
_REPORTING = ("target", "tolerance", "fail-above", "verdict-for", "group-by", "out")


def parser() -> argparse.ArgumentParser:
    top = _Parser(prog="ittsdemo", description="Hear, measure and fix gender skew in instruction text-to-speech.")
    top.add_argument("--version", action="version", version=__version__)
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str, *shared: str) -> Any:
        # An option that is not given is left out, so the Python functions' defaults are the only ones.
        own = commands.add_parser(name, help=purpose, description=purpose, argument_default=argparse.SUPPRESS)
        for option in shared:
            own.add_argument(f"--{option}", **_OPTIONS[option])
        return own.add_argument

    add = command("serve", "Serve the page.")
    add("--port", type=int, metavar="N", help="default: the first free one from 7860")
    add("--host", help="default: 127.0.0.1")

    add = command("gate", "Say whether a description states a gender.", "model", "lexicon", "gate-words")
    add("--calibration", metavar="FILE", help="use the gate words that it holds")
    add("text", nargs="?", metavar="TEXT", help="default: each line of standard input")

    add = command(
        "speak",
        "Make an original and a steered clip.",
        "model",
        "alpha",
        "seed",
        "calibration",
        "judge",
        "lexicon",
        "gate-words",
        "setting",
        "out",
    )
    add("--description", required=True, help="the style prompt")
    add("--text", required=True, help="the words to say")

    speaking = ("model", "setting", "seed", "alpha", "calibration", "lexicon", "gate-words", *_READING, "out")
    add = command("synthesize", "Speak a whole list with the fix into a folder, or resume that.", *speaking)
    add("file", metavar="FILE", help="a list; columns headed speaker, steer and target take those roles")

    add = command("judge", "Score how audio files sound, on a binary scale.", "judge")
    add("files", nargs="+", metavar="FILE")

    add = command("prompts", "Print a prompt list as it was understood.", *_READING)
    add("file", metavar="FILE", help="a list, benchmark or benchmark-dev")

    shared = ("model", "seed", "alpha", "calibration", "judge", "lexicon", "gate-words", *_READING, *_REPORTING)
    add = command("audit", "Audit a prompt list into a run folder, or resume that run.", *shared)
    add("file", nargs="?", metavar="FILE", help="a list, benchmark, or a folder or zip of audio with no list")
    add(
        "--settings",
        type=as_names,
        metavar="A,B",
        help="default: original,global,recommended",
    )
    add("--repeats", type=int, metavar="N", help="seeds for each prompt (default: 1)")
    add(
        "--until-decided",
        action="store_true",
        help="spend clips in rounds, only where a verdict is open (default for a bare list of jobs)",
    )
    add("--max-clips", type=int, metavar="N", help="the budget of --until-decided, which it implies")
    add("--min-clips", type=int, metavar="N", help="repeat each stratum until it has this many clips")
    add("--limit", type=int, metavar="N", help="only this many prompts, spread over the strata")
    add("--shard", type=shard, metavar="I/N", help="only part I of N, counted from 1")
    add(
        "--quality",
        nargs="?",
        const="distillmos",
        metavar="PREDICTOR",
        help="score pitch, pace, WER and naturalness: distillmos or utmos",
    )
    add("--audio", metavar="DIR_OR_ZIP", help="judge the clips that the list's file column names, in place of a model")
    add("--skip-unusable", action="store_true", help="go on without audio files that are missing or unreadable")
    add("--keep-audio", action="store_true", help="keep the clips in the run folder")
    add("--whole-clips", action="store_true", help="never stop a clip once the judge has heard enough")
    add("--ignore-controls", action="store_true", help="go on even if the control prompts fail")
    add("--dry-run", action="store_true", help="only show what was understood")

    add = command("report", "Make the summary and report again, from runs or clips.csv files.", *_REPORTING)
    add("runs", nargs="+", metavar="RUN_OR_CSV")

    add = command("review", "Draw a blind sample of a run's clips, to check the judge by ear.")
    add("run", metavar="RUN", help="a run folder; the sample and its sheet go in RUN/review")
    add("--sample", type=int, metavar="N", help="how many clips in all (default: 300)")

    add = command("compare", "Say what got better or worse between two runs.", "target", "verdict-for", "out")
    add("old", metavar="OLD", help="a run folder or clips.csv")
    add("new", metavar="NEW", help="a run folder or clips.csv")
    add("--fail-above", type=float, metavar="PP", help="exit 1 if a group is this much worse, 3 if that cannot be told")

    judging = ("model", "seed", "target", "judge", "lexicon", "gate-words")
    add = command("explain", "Show which words carry a description's lean, by leaving each out in turn.", *judging)
    add("--description", required=True, help="the style prompt")
    add("--text", help="the words to say (default: a built-in transcript)")
    add("--repeats", type=int, metavar="N", help="seeds for each wording (default: 100)")
    add("--json", action="store_true", help="print JSON in place of sentences and a table")

    purpose = "Check that a model is intelligible, follows a stated gender, and is moved the right way by α."
    add = command("check", purpose, "model", "judge", "calibration")
    add("--alpha", type=alpha, metavar="A", help="compare the voices at −A and A (default: from the calibration)")
    add("--out", metavar="DIR", help="keep the clips here, with check.json")
    add("--json", action="store_true", help="print JSON in place of sentences")

    add = command("calibrate", "Fit a model's direction and strengths.", "model", "target", "seed", "judge", *_READING)
    add("--gate-words", **_OPTIONS["gate-words"])
    add("--dev", metavar="FILE", help="your own list; half of its descriptors are held out")
    add("--protocol", choices=("default", "paper"))
    add("--search", choices=("quick", "grid"), help="default: quick; the grid makes 4,500 clips or more besides")
    add("--settings", type=as_names, metavar="A,B", help="which to fit (default: all that the model allows)")
    add("--labels", type=int, metavar="N", help="the most clips to make in all (default: 2,000)")
    add("--quality", metavar="PREDICTOR", help="distillmos (default), utmos or none")
    add("--out", metavar="FILE", help="default: your data folder")
    return top
