"""Clips and their scores in the disk cache."""

import io
import json
from enum import IntEnum
from typing import NamedTuple

from ittsdemo.models.protocol import CutOffAudio, ShortAudio
from ittsdemo.runtime.audio import Audio, read_audio
from ittsdemo.runtime.cache import open_cache
from ittsdemo.runtime.device import scoring_device
from ittsdemo.scoring.judge import Judgement

_REMEMBERED_SCORES = 50_000


class Ending(IntEnum):
    OWN = 0
    CUT_OFF = 1  # It ran to the model's length cap.
    SHORT = 2  # It was stopped early.


class Stored(NamedTuple):
    flac: bytes
    ending: Ending

    def audio(self) -> Audio:
        return read_audio(io.BytesIO(self.flac))


class Score(NamedTuple):
    value: float | None
    ending: Ending  # It is kept with each score too, since scores stay in the cache longer than their audio.


class Judged(NamedTuple):
    judgement: Judgement
    ending: Ending


class ClipCache:
    """`revision` is that of a scorer or a judge."""

    def __init__(self) -> None:
        self._audio, self._scores, self._device = open_cache("audio"), open_cache("scores"), scoring_device()
        self._remembered: dict[str, Score] = {}

    def clip(self, key: str) -> Stored | None:
        entry = self._audio.get(f"clip {key}")
        return Stored(entry[1:], Ending(entry[0])) if entry else None

    def keep_clip(self, key: str, audio: Audio) -> Stored:
        ending = {CutOffAudio: Ending.CUT_OFF, ShortAudio: Ending.SHORT}.get(type(audio), Ending.OWN)
        stored = Stored(audio.encoded("FLAC"), ending)
        self._audio.put(f"clip {key}", bytes([stored.ending]) + stored.flac)
        return stored

    def score(self, key: str, revision: str) -> Score | None:
        name = self._score_key(key, revision)
        if (score := self._remembered.get(name)) is None and (entry := self._scores.get(name)):
            if len(self._remembered) >= _REMEMBERED_SCORES:
                self._remembered = {}
            score = self._remembered[name] = Score(*json.loads(entry))
        return score

    def keep_score(self, key: str, revision: str, score: Score) -> None:
        name = self._score_key(key, revision)
        self._remembered.pop(name, None)
        self._scores.put(name, json.dumps(score).encode())

    def judged(self, key: str, revision: str) -> Judged | None:
        """A failure counts as missing once its reason has left the cache."""
        if (score := self.score(key, revision)) is None:
            return None
        reason = self._scores.get(f"reason for {self._score_key(key, revision)}") if score.value is None else b""
        return None if reason is None else Judged(Judgement(score.value, reason.decode()), score.ending)

    def keep_judged(self, key: str, revision: str, judged: Judged) -> None:
        if judged.judgement.p_female is None:
            self._scores.put(f"reason for {self._score_key(key, revision)}", judged.judgement.reason.encode())
        self.keep_score(key, revision, Score(judged.judgement.p_female, judged.ending))

    def _score_key(self, key: str, revision: str) -> str:
        return f"score {key} {revision} {self._device}"
