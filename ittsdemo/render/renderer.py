"""Speaking and scoring takes: each distinct clip once, on every core, and kept."""

import contextvars
import io
import json
import os
import threading
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

from ittsdemo.audio import Audio, read_audio
from ittsdemo.cache import open_cache
from ittsdemo.errors import Stopped
from ittsdemo.models.protocol import Model, Take, output_key
from ittsdemo.progress import check_interrupted, in_chunks, interruptible
from ittsdemo.render.pace import note_pace
from ittsdemo.render.takes import Order, Steered, make_takes
from ittsdemo.render.turns import Turns, Urgency
from ittsdemo.scoring.device import scoring_device
from ittsdemo.scoring.judge import Judge, Judgement
from ittsdemo.scoring.quality import Scorer
from ittsdemo.seeds import digest

_turns: dict[str, Turns] = {}  # By model, across every visitor and run of this process.
_REMEMBERED_SCORES = 50_000
_JUDGING_THREADS = min(4, os.cpu_count() or 1)


class Clip(NamedTuple):
    key: str
    details: Mapping[str, str]
    judgement: Judgement
    scores: tuple[float | None, ...]  # From the extra scorers.
    audio: Audio | None  # Only when asked for.
    fault: str
    cut_off: bool = False  # It ran to the model's length cap, so its end may be missing.


class _Made(NamedTuple):
    scores: list[float | None]
    audio: Audio | None = None
    fault: str = ""


class Renderer:
    def __init__(
        self, model: Model, judge: Judge, urgency: Urgency = Urgency.BULK, stop: threading.Event | None = None
    ) -> None:
        # Only listening may trade the model's own weights for speed.
        model = model if urgency == Urgency.BULK else model.for_listening()
        self.model, self.judge, self._urgency = model, judge, urgency
        self._stop = stop or threading.Event()
        self._judge = Scorer(judge.revision, lambda audio, text: judge(audio).p_female)
        self._salt = digest(output_key(model), model.precision, uuid.uuid4().hex if model.card.remote else "")
        self._scoring_device = scoring_device()
        self._turns = _turns.setdefault(model.card.name, Turns(model.concurrency))
        self._audio, self._scores = open_cache("audio"), open_cache("scores")
        self._remembered: dict[tuple[str, str], float | None] = {}

    def takes(self, orders: Sequence[Order]) -> list[Steered]:
        with interruptible(self._stop.is_set):
            return make_takes(self.model, orders)

    def render(self, takes: Sequence[Take], scorers: Sequence[Scorer] = (), audio: bool = False) -> Iterator[Clip]:
        """The clips in order, each as soon as it is ready. Closing the iterator abandons the rest."""
        scorers = [self._judge, *scorers]
        identities = [self.model.identify(take) for take in takes]
        keys = [digest(self._salt, identity.key) for identity in identities]
        ready: dict[str, _Made] = {}
        wanted: dict[str, Take] = {}
        for key, take in zip(keys, takes, strict=True):
            if key not in ready and key not in wanted:
                if found := self._found(key, scorers, audio):
                    ready[key] = found
                else:
                    wanted[key] = take

        pool, abandoned = ThreadPoolExecutor(self.model.concurrency + 1), threading.Event()
        coming: dict[str, Future[dict[str, _Made]]] = {}
        try:
            for batch in self._batches(wanted):
                # The context carries the visitor's request, to which ZeroGPU charges its time.
                future = pool.submit(contextvars.copy_context().run, self._make, batch, scorers, audio, abandoned)
                coming.update(dict.fromkeys(batch, future))
            for key, identity in zip(keys, identities, strict=True):
                if self._stop.is_set():
                    raise Stopped
                made = ready.get(key) or coming[key].result()[key]
                yield Clip(
                    key, identity.details, Judgement(made.scores[0]), tuple(made.scores[1:]), made.audio, made.fault
                )
        finally:
            abandoned.set()
            pool.shutdown(wait=False, cancel_futures=True)

    def _batches(self, wanted: dict[str, Take]) -> list[dict[str, Take]]:
        """Like transcripts together, since a batch runs as long as its longest clip."""
        place = {key: at for at, key in enumerate(wanted)}
        by_length = sorted(wanted, key=lambda key: (len(text := wanted[key].conditioning.utterance.text), text))
        batches = sorted(
            in_chunks(by_length, self.model.batch_size), key=lambda keys: min(map(place.__getitem__, keys))
        )
        return [{key: wanted[key] for key in batch} for batch in batches]

    def _found(self, key: str, scorers: Sequence[Scorer], audio: bool) -> _Made | None:
        try:
            scores = [self._stored_score(key, scorer) for scorer in scorers]
        except KeyError:
            return None
        if not audio:
            return _Made(scores)
        stored = self._audio.get(key)
        return _Made(scores, read_audio(io.BytesIO(stored))) if stored else None

    def _score_key(self, key: str, scorer: Scorer) -> str:
        return f"{key} {scorer.revision} {self._scoring_device}"

    def _stored_score(self, key: str, scorer: Scorer) -> float | None:
        if (key, scorer.revision) not in self._remembered:
            stored = self._scores.get(self._score_key(key, scorer))
            if stored is None:
                raise KeyError(key)
            if len(self._remembered) >= _REMEMBERED_SCORES:
                self._remembered = {}
            self._remembered[key, scorer.revision] = json.loads(stored)
        return self._remembered[key, scorer.revision]

    def _make(
        self, batch: dict[str, Take], scorers: Sequence[Scorer], audio: bool, abandoned: threading.Event
    ) -> dict[str, _Made]:
        def unwanted() -> bool:
            return abandoned.is_set() or self._stop.is_set()

        with self._turns.take(self._urgency) as step_aside, interruptible(unwanted, step_aside):
            check_interrupted()
            files = {key: stored for key in batch if (stored := self._audio.get(key))}
            unspoken = [key for key in batch if key not in files]
            fresh = dict(zip(unspoken, self._speak([batch[key] for key in unspoken]), strict=True))

        def finish(key: str) -> _Made:
            if clip := fresh.get(key):
                if clip.fault or not len(clip.samples):  # Not kept: another try may go better.
                    return _Made([None] * len(scorers), Audio.missing(clip.fault), clip.fault)
                files[key] = clip.encoded("FLAC")
                self._audio.put(key, files[key])
            if unwanted():
                raise Stopped
            # Scored as stored, so that a fresh clip, a cached one and its saved file all score alike.
            clip, text = read_audio(io.BytesIO(files[key])), batch[key].conditioning.utterance.text
            scores = [self._score(key, scorer, clip, text, key in fresh) for scorer in scorers]
            return _Made(scores, clip if audio else None)

        # The next batch is already being spoken. A GPU speaks faster than one core can judge.
        with ThreadPoolExecutor(_JUDGING_THREADS) as pool:
            finishing = {key: pool.submit(finish, key) for key in batch}
        return {key: future.result() for key, future in finishing.items()}

    def _speak(self, takes: list[Take]) -> list[Audio]:
        if not takes:
            return []
        began = time.monotonic()
        clips = self.model.speak(takes)
        characters = sum(len(take.conditioning.utterance.text) for take in takes)
        note_pace(self.model.card, (time.monotonic() - began) / self.model.concurrency / characters)
        return clips

    def _score(self, key: str, scorer: Scorer, clip: Audio, text: str, fresh: bool) -> float | None:
        if not fresh:
            try:
                return self._stored_score(key, scorer)
            except KeyError:
                pass
        score = scorer.score(clip, text)
        self._scores.put(self._score_key(key, scorer), json.dumps(score).encode())
        return score
