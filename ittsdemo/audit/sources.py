"""Where an audit's clips come from: a model that speaks them, or files made elsewhere."""

import io
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path, PurePosixPath
from typing import NamedTuple, Protocol, TypedDict

from ittsdemo.audit.plan import PlannedDraw
from ittsdemo.prompts.prompt import Prompt
from ittsdemo.render.renderer import Clip, Renderer
from ittsdemo.render.specs import ClipRequest
from ittsdemo.runtime.audio import Audio, read_audio
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.limits import check_archive
from ittsdemo.runtime.seeds import digest
from ittsdemo.scoring.judge import LONGEST_SECONDS, Judge
from ittsdemo.scoring.quality import Quality, Scorer
from ittsdemo.steering.calibration import format_alpha
from ittsdemo.steering.settings import Setting

Job = tuple[PlannedDraw, Setting]


class Result(NamedTuple):
    job: Job
    clip: Clip
    alpha: str = ""
    scores: Mapping[str, float | None] = {}  # By their columns in clips.csv.


class SourceRecord(TypedDict, total=False):
    model: str
    revision: str
    precision: str
    judge: str
    judge_revision: str
    quality: dict[str, str] | None
    adapter_version: int
    device: str


class Source(Protocol):
    record: SourceRecord

    def results(self, jobs: Sequence[Job], audio: bool) -> Iterator[Result]:
        """One result a job, in order."""


def _quality_scorers(quality: Quality | None, draw: PlannedDraw) -> dict[str, Scorer]:
    """Pitch and pace cost little, so every clip that counts is measured for them."""
    if not quality or not draw.gated.steerable:
        return {}
    from ittsdemo.scoring.style import STYLE_SCORERS

    return ({"naturalness": quality.naturalness, "wer": quality.wer} if draw.scored_for_quality else {}) | STYLE_SCORERS


def _scorer_record(judge: Judge, quality: Quality | None) -> SourceRecord:
    scorers = {"naturalness": quality.predictor, "wer": quality.wer.revision} if quality else None
    return {"judge": judge.name, "judge_revision": judge.revision, "quality": scorers}


class Spoken:
    def __init__(self, renderer: Renderer, quality: Quality | None = None) -> None:
        self.renderer, self._quality = renderer, quality
        model = renderer.model
        self.record: SourceRecord = {
            "model": model.card.name,
            "revision": model.revision,
            "precision": model.precision,
        }
        self.record |= _scorer_record(renderer.judge, quality)
        self.record |= {"adapter_version": model.card.version, "device": model.device}

    def results(self, jobs: Sequence[Job], audio: bool = False) -> Iterator[Result]:
        for scorers, alike in groupby(jobs, lambda job: _quality_scorers(self._quality, job[0])):
            group = list(alike)
            clip_requests = [ClipRequest.of(draw.gated, draw.seed, setting) for draw, setting in group]
            specs = self.renderer.specs(clip_requests)
            clips = self.renderer.render([steered.spec for steered in specs], list(scorers.values()), audio)
            for job, steered, clip in zip(group, specs, clips, strict=True):
                yield Result(job, clip, format_alpha(steered.alpha or {}), dict(zip(scorers, clip.scores, strict=True)))


class Imported:
    """Audio in a folder or zip, named by the list's file column."""

    def __init__(self, place: Path, prompts: Sequence[Prompt], judge: Judge, quality: Quality | None = None) -> None:
        self._judge, self._quality = judge, quality
        files = _files_in(place)
        self._files = _match(prompts, files, place)
        # The files are hashed, so that a resumed run notices audio that was swapped meanwhile.
        contents = digest(*(digest(name, self._files[name].read_bytes()) for name in sorted(self._files)))
        self.record: SourceRecord = {"model": "imported audio", "revision": contents, "precision": "unknown"}
        self.record |= _scorer_record(judge, quality)

    def results(self, jobs: Sequence[Job], audio: bool) -> Iterator[Result]:
        for job in jobs:
            prompt = job[0].gated.prompt
            try:
                sound = read_audio(io.BytesIO(self._files[prompt.file].read_bytes()), LONGEST_SECONDS)
            except InputError as error:
                sound = Audio.missing(str(error))
            # Word errors need a transcript, and a file that cannot be read has no quality at all.
            scorers = {} if sound.fault else _quality_scorers(self._quality, job[0])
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
