"""Audio made elsewhere, as the source of an audit's clips."""

import hashlib
from collections.abc import Iterator, Sequence

from ittsdemo.audit.audio_check import CheckedAudio
from ittsdemo.audit.short_clips import ShortClips
from ittsdemo.audit.sources import JOBS_AT_ONCE, Job, Result, SourceRecord, quality_scorers, scorer_record
from ittsdemo.render.renderer import Clip
from ittsdemo.runtime.audio import Audio, Unreadable, decoded
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.seeds import digest
from ittsdemo.scoring.judge import LONGEST_SECONDS, Judge, Judgement
from ittsdemo.scoring.quality import Quality


class Imported:
    """Audio in a folder or zip, named by the list's file column."""

    short_clips: ShortClips | None = None
    jobs_at_once = JOBS_AT_ONCE

    def __init__(self, checked: CheckedAudio, judge: Judge, quality: Quality | None = None) -> None:
        self._judge, self._quality = judge, quality
        self._files, self._paths = checked.files, checked.paths
        # The files are hashed, so that a resumed run notices audio that was swapped meanwhile.
        contents = digest(*map(self._hash, sorted(self._paths)))
        self.record: SourceRecord = {"model": "imported audio", "revision": contents, "precision": "unknown"}
        self.record |= scorer_record(judge, quality)

    def _hash(self, file: str) -> str:
        try:
            return digest(file, hashlib.sha256(self._files.read(self._paths[file])).digest())
        except Unreadable as error:
            raise InputError(f"{file} {error}.") from error

    def results(self, jobs: Sequence[Job], audio: bool) -> Iterator[Result]:
        for job in jobs:
            prompt = job[0].gated.prompt
            try:
                sound = decoded(self._files.read(self._paths[prompt.file]), LONGEST_SECONDS)
            except Unreadable as error:  # It has changed since it was checked.
                fault = f"{prompt.file} {error}."
                yield Result(job, Clip(digest(prompt.file), {}, Judgement(None), (), Audio.missing(fault), fault))
                continue
            # Word errors need a transcript.
            scorers = quality_scorers(self._quality, job[0]).items()
            scores = {name: each.score(sound, prompt.text) for name, each in scorers if prompt.text or name != "wer"}
            clip = Clip(digest(prompt.file), {}, self._judge(sound), tuple(scores.values()), sound, "")
            yield Result(job, clip, scores=scores)
