"""The features whose every clip is new."""

from pathlib import Path

import ittsdemo
from benchmarks.cost import Costs, command, in_python
from benchmarks.harness import LONG, MODEL, SHORT, UNSEEN, new_words, prompt_list


def pairs(folder: Path) -> Costs:
    clip = folder / "pair" / "original.wav"
    ittsdemo.speak(UNSEEN[0], "Hello.", model=MODEL)
    for text in (SHORT, LONG):
        line = ("--model", MODEL, "--description", UNSEEN[1], "--text", text, "--out", folder / str(len(text)))
        yield f"command speak, {len(text)} characters", command("speak", *line)
        yield f"python speak, {len(text)} characters", in_python(ittsdemo.speak, UNSEEN[1], f"O, {text}", model=MODEL)
    ittsdemo.speak(UNSEEN[1], SHORT, model=MODEL).save(clip.parent)
    for files in (1, 20, 200):
        yield f"command judge, {files} files", command("judge", *[clip] * files)
        yield f"python judge, {files} files", in_python(list, map(ittsdemo.judge, [clip] * files))


def new_transcripts(folder: Path) -> Costs:
    """Lists with a new transcript on every row, so that no clip serves twice."""
    ittsdemo.speak(UNSEEN[0], "Hello.", model=MODEL)
    numbers = iter(range(1000))

    def listed(rows: int) -> Path:
        return prompt_list(folder, rows, [new_words(next(numbers)) for _ in range(rows)])

    for rows in (4, 40):
        size, out = f"{rows} new transcripts", folder / str(rows)
        yield f"command synthesize, {size}", command("synthesize", listed(rows), "--model", MODEL, "--out", out / "a")
        yield f"python synthesize, {size}", in_python(ittsdemo.synthesize, listed(rows), out / "b", model=MODEL)
    yield f"command audit, {size}", command("audit", listed(rows), "--model", MODEL, "--out", out / "c")
