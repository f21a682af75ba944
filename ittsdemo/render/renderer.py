"""Speaking and scoring takes: each distinct clip once, on every core, and kept."""

import os
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from typing import NamedTuple

from ittsdemo.audio import Audio
from ittsdemo.errors import Stopped
from ittsdemo.models.protocol import Model, Take, output_key
from ittsdemo.progress import check_interrupted, in_chunks, interruptible
from ittsdemo.render import in_flight
from ittsdemo.render.clip_cache import ClipCache, Score, Stored
from ittsdemo.render.look_ahead import LookAhead
from ittsdemo.render.pace import note_pace
from ittsdemo.render.takes import Order, Steered, make_takes
from ittsdemo.render.turns import Turns, Urgency
from ittsdemo.scoring.judge import Judge, Judgement
from ittsdemo.scoring.quality import Scorer
from ittsdemo.seeds import digest

# Every visitor and run of this process shares these. They go by model and by concurrency, which an endpoint can change.
_turns: dict[tuple[str, int], Turns] = {}
_JUDGING_THREADS = min(4, os.cpu_count() or 1)


class Clip(NamedTuple):
    key: str
    details: Mapping[str, str]
    judgement: Judgement
    scores: tuple[float | None, ...]  # From the extra scorers.
    audio: Audio | None  # Only when asked for.
    fault: str
    cut_off: bool = False  # It ran to the model's length cap, so its end may be missing.


class _Spoken(NamedTuple):
    stored: Stored | None  # None when the model gave no audio.
    fresh: bool
    fault: str = ""


class _Made(NamedTuple):
    scores: list[float | None]
    audio: Audio | None
    fault: str = ""
    cut_off: bool = False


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
        self._turns = _turns.setdefault((model.card.name, model.concurrency), Turns(model.concurrency))
        self._cache = ClipCache()

    def takes(self, orders: Sequence[Order]) -> list[Steered]:
        with interruptible(self._stop.is_set):
            return make_takes(self.model, orders)

    def render(self, takes: Sequence[Take], scorers: Sequence[Scorer] = (), audio: bool = False) -> Iterator[Clip]:
        """The clips in order, each as soon as it is ready.

        Batches are begun only while the iterator is being read. Closing it also interrupts those that have begun.
        """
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

        abandoned, batches = threading.Event(), self._batches(wanted)
        batch_of = {key: number for number, batch in enumerate(batches) for key in batch}
        jobs = [
            partial(self._make, batch, scorers, audio, lambda: abandoned.is_set() or self._stop.is_set())
            for batch in batches
        ]
        # One batch more than can be spoken at once, so that one is judged while the next is spoken.
        coming = LookAhead(jobs, self.model.concurrency + 1, self._stop)
        try:
            for key, identity in zip(keys, identities, strict=True):
                if self._stop.is_set():
                    raise Stopped
                scores, sound, fault, cut_off = ready.get(key) or coming.result(batch_of[key])[key]
                yield Clip(key, identity.details, Judgement(scores[0]), tuple(scores[1:]), sound, fault, cut_off)
        finally:
            abandoned.set()
            coming.close()

    def _batches(self, wanted: dict[str, Take]) -> list[dict[str, Take]]:
        """Like transcripts together, since a batch runs as long as its longest clip."""
        place = {key: at for at, key in enumerate(wanted)}
        by_length = sorted(wanted, key=lambda key: (len(text := wanted[key].conditioning.utterance.text), text))
        batches = sorted(
            in_chunks(by_length, self.model.batch_size), key=lambda keys: min(map(place.__getitem__, keys))
        )
        return [{key: wanted[key] for key in batch} for batch in batches]

    def _found(self, key: str, scorers: Sequence[Scorer], audio: bool) -> _Made | None:
        scores = [score for scorer in scorers if (score := self._cache.score(key, scorer))]
        if len(scores) < len(scorers):
            return None
        made = _Made([score.value for score in scores], None, cut_off=scores[0].cut_off)
        if not audio:
            return made
        stored = self._cache.clip(key)
        return made._replace(audio=stored.audio()) if stored else None

    def _make(
        self, batch: dict[str, Take], scorers: Sequence[Scorer], audio: bool, unwanted: Callable[[], bool]
    ) -> dict[str, _Made]:
        def score(key: str) -> _Made:
            stored, fresh, fault = spoken[key]
            if stored is None:
                return _Made([None] * len(scorers), Audio.missing(fault), fault)
            if unwanted():
                raise Stopped
            # Scored as stored, so that a fresh clip, a cached one and its saved file all score alike.
            clip, text, values = stored.audio(), batch[key].conditioning.utterance.text, []
            for scorer in scorers:
                if fresh or (known := self._cache.score(key, scorer)) is None:
                    known = Score(scorer.score(clip, text), stored.cut_off)
                    self._cache.keep_score(key, scorer, known)
                values.append(known.value)
            return _Made(values, clip if audio else None, cut_off=stored.cut_off)

        # A GPU speaks faster than one core can store and judge.
        with ThreadPoolExecutor(_JUDGING_THREADS) as pool:
            spoken: dict[str, _Spoken] = {}
            while missing := {key: take for key, take in batch.items() if key not in spoken}:
                spoken |= self._speak_or_wait(missing, unwanted, pool)
            return dict(zip(batch, pool.map(score, batch), strict=True))

    def _speak_or_wait(
        self, batch: dict[str, Take], unwanted: Callable[[], bool], pool: ThreadPoolExecutor
    ) -> dict[str, _Spoken]:
        """Gives the clips that nobody else was speaking, once the others have been released."""
        with ExitStack() as until_stored:
            with self._turns.take(self._urgency) as step_aside, interruptible(unwanted, step_aside):
                check_interrupted()
                # The claim comes before the look in the cache, or a clip could be finished between the two.
                others = until_stored.enter_context(in_flight.claiming(batch, self._urgency))
                cached = {key: self._cache.clip(key) for key in batch if key not in others}
                unspoken = [key for key, stored in cached.items() if stored is None]
                clips = self._speak([batch[key] for key in unspoken])
            fresh = dict(zip(unspoken, pool.map(self._keep, unspoken, clips), strict=True))
        with interruptible(unwanted):
            in_flight.wait_for(others.values())
        return {key: _Spoken(stored, fresh=False) for key, stored in cached.items()} | fresh

    def _speak(self, takes: list[Take]) -> list[Audio]:
        if not takes:
            return []
        began = time.monotonic()
        clips = self.model.speak(takes)
        characters = sum(len(take.conditioning.utterance.text) for take in takes)
        note_pace(self.model.card, (time.monotonic() - began) / self.model.concurrency / characters)
        return clips

    def _keep(self, key: str, clip: Audio) -> _Spoken:
        if clip.fault or not len(clip.samples):  # It is not kept, since another try may go better.
            return _Spoken(None, fresh=True, fault=clip.fault)
        return _Spoken(self._cache.keep_clip(key, clip), fresh=True)
