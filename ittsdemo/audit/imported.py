"""Audio made elsewhere, as the source of an audit's clips."""

import io
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from ittsdemo.audit.sources import Job, Result, SourceRecord, quality_scorers, scorer_record
from ittsdemo.prompts.prompt import Prompt
from ittsdemo.render.renderer import Clip
from ittsdemo.runtime.audio import Audio, read_audio
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.limits import check_archive
from ittsdemo.runtime.seeds import digest
from ittsdemo.scoring.judge import LONGEST_SECONDS, Judge
from ittsdemo.scoring.quality import Quality


class Imported:
    """Audio in a folder or zip, named by the list's file column."""

    def __init__(self, place: Path, prompts: Sequence[Prompt], judge: Judge, quality: Quality | None = None) -> None:
        self._judge, self._quality = judge, quality
        files = _files_in(place)
        self._files = _match(prompts, files, place)
        # The files are hashed, so that a resumed run notices audio that was swapped meanwhile.
        contents = digest(*(digest(name, self._files[name].read_bytes()) for name in sorted(self._files)))
        self.record: SourceRecord = {"model": "imported audio", "revision": contents, "precision": "unknown"}
        self.record |= scorer_record(judge, quality)

    def results(self, jobs: Sequence[Job], audio: bool) -> Iterator[Result]:
        for job in jobs:
            prompt = job[0].gated.prompt
            try:
                sound = read_audio(io.BytesIO(self._files[prompt.file].read_bytes()), LONGEST_SECONDS)
            except InputError as error:
                sound = Audio.missing(str(error))
            # Word errors need a transcript, and a file that cannot be read has no quality at all.
            scorers = {} if sound.fault else quality_scorers(self._quality, job[0])
            scores = {
                name: each.score(sound, prompt.text) for name, each in scorers.items() if prompt.text or name != "wer"
            }
            clip = Clip(digest(prompt.file), {}, self._judge(sound), tuple(scores.values()), sound, sound.fault)
            yield Result(job, clip, scores=scores)


File = Path | zipfile.Path


def _files_in(place: Path) -> dict[str, File]:
    """Only what lies inside `place` is listed, so no name in a list can reach beyond it."""
    if place.is_dir():
        return {path.relative_to(place).as_posix(): path for path in place.rglob("*") if path.is_file()}
    if not zipfile.is_zipfile(place):
        raise InputError(f"{place.name} is neither a folder nor a zip file.")
    archive = zipfile.ZipFile(place)
    check_archive(place.name, archive)
    try:
        damaged = archive.testzip()
    except (RuntimeError, NotImplementedError) as error:
        raise InputError(f"{place.name} is encrypted, or packed in a way that cannot be read.") from error
    if damaged:
        raise InputError(f"{place.name} is damaged at {damaged}.")
    return {name.replace("\\", "/"): zipfile.Path(archive, name) for name in archive.namelist() if name[-1] != "/"}


def _match(prompts: Sequence[Prompt], files: dict[str, File], place: Path) -> dict[str, File]:
    """Lists name a file by a bare name, or by a path from another machine, as often as exactly."""
    by_name: dict[str, list[str]] = {}
    for path in files:
        by_name.setdefault(PurePosixPath(path).name.casefold(), []).append(path)
    matched: dict[str, File] = {}
    used: set[str] = set()
    for prompt in prompts:
        if not prompt.file:
            raise InputError(
                f"The prompt {prompt.description[:40]!r} names no audio. The list needs a full file column."
            )
        wanted = PurePosixPath(prompt.file.replace("\\", "/"))
        named = by_name.get(wanted.name.casefold(), [])
        found = [path for path in named if path == str(wanted)] or [
            path for path in named if _may_be(wanted, path, place)
        ]
        if len(found) != 1:
            other = f" It has {named[0]!r}, which is in another folder." if named and not found else ""
            raise InputError(
                f"{place.name} holds {'several files' if found else 'no file'} named {prompt.file!r}.{other}"
            )
        if found[0] in used:
            raise InputError(f"The list names {prompt.file!r} twice, which would count one clip as two.")
        used.add(found[0])
        matched[prompt.file] = files[found[0]]
    return matched


def _may_be(wanted: PurePosixPath, path: str, place: Path) -> bool:
    """One path must end with the other. If the list names a folder, the file must lie in one of that name."""
    if "/" not in path:
        path = f"{place.resolve().name if place.is_dir() else place.stem}/{path}"
    named, held = f"/{wanted}".casefold(), f"/{path}".casefold()
    return held.endswith(named) or named.endswith(held)
