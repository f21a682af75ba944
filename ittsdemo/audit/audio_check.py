"""Checking all the audio of a list at once, before a judge is loaded."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ittsdemo.audit.audio_files import AudioFiles, is_audio
from ittsdemo.prompts.prompt import PromptList, Skipped
from ittsdemo.runtime.audio import Unreadable, decoded
from ittsdemo.runtime.errors import Hint, InputError
from ittsdemo.runtime.limits import MAX_ROWS
from ittsdemo.scoring.judge import LONGEST_SECONDS

_UNLISTED = "is not in the list"
_NAMED_IN_A_NOTE = 200
_DECODING_THREADS = 4
# The page checks again whenever a field changes, so what was found of each file is remembered by its stamp.
_problems: dict[tuple[object, ...], str] = {}


class LeftOut(NamedTuple):
    file: str
    problem: str  # Words that follow the file's name, such as "is missing".


@dataclass(frozen=True)
class CheckedAudio:
    files: AudioFiles
    listed: PromptList  # Only the rows whose audio can be used.
    paths: Mapping[str, str]  # Where each of those rows' files is, by its name in the list.
    unusable: Sequence[LeftOut]
    unlisted: Sequence[LeftOut]
    skips: bool  # Whether the user chose to go on without the unusable files.

    @property
    def left_out(self) -> list[LeftOut]:
        return [*self.unusable, *self.unlisted]

    @property
    def is_refused(self) -> bool:
        """Unlisted files stop nothing, since a list often picks some of a folder's clips."""
        return bool(self.unusable) and not self.skips

    def refuse_unusable(self) -> None:
        if self.is_refused:
            raise InputError(
                f"Some audio in {self.files.name} cannot be used. {named(self.left_out)} "
                f"Mend that, or go on with the {len(self.paths):,} that can.",
                Hint("skip-unusable"),
            )

    def notes(self, most: int | None = _NAMED_IN_A_NOTE) -> list[str]:
        """One on the unusable files and one on the unlisted, each naming at most `most`."""
        return [
            f"Files left out: {len(files):,}. {named(files[:most])}"
            + f" These are the first {most}." * (len(files[:most]) < len(files))
            for files in (self.unusable, self.unlisted)
            if files
        ]


def named(files: Iterable[LeftOut]) -> str:
    """A sentence for each problem, which names every file that has it."""
    having = defaultdict(list)
    for file, problem in files:
        having[problem].append(file)
    return " ".join(
        f"{names[0]} {problem}." if len(names) == 1 else f"Each of these {problem}: {', '.join(names)}."
        for problem, names in having.items()
    )


def check_audio(listed: PromptList, files: AudioFiles, skip_unusable: bool) -> CheckedAudio:
    listed = listed.as_recorded()
    if not any(prompt.file for prompt in listed.prompts):
        raise InputError(
            f"{listed.name} names no audio files. Give the audio with no list, or name the list's file column.",
            Hint("column", "file"),
        )
    row_of, problems = dict[str, int](), dict[int, str]()
    for at, prompt in enumerate(listed.prompts):
        try:
            if not prompt.file:
                raise Unreadable("names no file")
            if row_of.setdefault(files.find(prompt.file), at) != at:
                raise Unreadable("is named twice, which would count one clip as two")
        except Unreadable as error:
            problems[at] = str(error)
    if len(_problems) > MAX_ROWS:
        _problems.clear()
    with ThreadPoolExecutor(_DECODING_THREADS) as pool:
        found = zip(row_of.values(), pool.map(partial(_problem, files), row_of), strict=True)
        problems |= {at: problem for at, problem in found if problem}

    paths = {listed.prompts[at].file: path for path, at in row_of.items() if at not in problems}
    unusable = {at: LeftOut(listed.prompts[at].file or listed.place(at), problems[at]) for at in sorted(problems)}
    unlisted = [LeftOut(path, _UNLISTED) for path in files.paths if is_audio(path) and path not in row_of]
    if not paths:
        raise InputError(f"None of the audio in {files.name} can be used. {named([*unusable.values(), *unlisted])}")
    return CheckedAudio(files, _without(listed, unusable), paths, list(unusable.values()), unlisted, skip_unusable)


def _problem(files: AudioFiles, path: str) -> str:
    """As much is decoded as the judge will hear, since a damaged file often has a good header."""
    if (problem := _problems.get(key := (files.place, path, files.stamp(path)))) is None:
        try:
            samples = decoded(files.read(path), LONGEST_SECONDS).samples
            if not np.isfinite(samples).all():
                raise Unreadable("has samples that are not finite numbers")
            problem = "" if len(samples) else "holds no sound"
        except Unreadable as error:
            problem = str(error)
        _problems[key] = problem
    return problem


def _without(listed: PromptList, unusable: Mapping[int, LeftOut]) -> PromptList:
    skipped = [Skipped(listed.place(at), f"{file} {problem}") for at, (file, problem) in unusable.items()]
    return replace(
        listed,
        prompts=[prompt for at, prompt in enumerate(listed.prompts) if at not in unusable],
        rows=[row for at, row in enumerate(listed.rows) if at not in unusable],
        skipped=[*listed.skipped, *skipped],
    )
