"""The `judge` command."""

import sys

import ittsdemo
from ittsdemo.cli.shared import Options
from ittsdemo.cli.terminal import ProgressBars, note
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.spreadsheet import write_csv


def judge(options: Options, progress: ProgressBars) -> None:
    """A file that cannot be read stops no other. It is `failed`, and the closing error names it."""
    from ittsdemo.runtime.audio import read_audio
    from ittsdemo.scoring.judge import LONGEST_SECONDS, Judgement

    files, rows, unreadable = options.pop("files"), [], []
    for file in files:
        try:
            audio = read_audio(file, LONGEST_SECONDS)
        except InputError as error:
            unreadable.append(error.message)
            judgement = Judgement(None)
        else:
            judgement = ittsdemo.judge(audio, **options, progress=progress)
        if judgement.reason:
            note(f"{file} failed. {judgement.reason}")
        rows.append((file, judgement.p_female, judgement.label))
    if len(unreadable) < len(files):
        write_csv(sys.stdout, [("file", "p_female", "label"), *rows])
    if unreadable:
        raise InputError(" ".join(unreadable))
