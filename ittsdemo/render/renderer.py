"""Speaking and scoring each distinct clip once, on every core, and caching the results."""

import os
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from typing import NamedTuple

from ittsdemo.models.protocol import ClipSpec, Model, output_key
from ittsdemo.prompts.cells import most
from ittsdemo.render import in_flight
from ittsdemo.render.clip_cache import ClipCache, Ending, Judged, Score, Stored
from ittsdemo.render.look_ahead import LookAhead
from ittsdemo.render.pace import note_pace
from ittsdemo.render.priority import Priority, PrioritySemaphore
from ittsdemo.render.specs import ClipRequest, SteeredSpec, make_specs
from ittsdemo.runtime.audio import Audio
from ittsdemo.runtime.device import release_torch_threads
from ittsdemo.runtime.progress import NEVER, StopToken, in_chunks
from ittsdemo.runtime.seeds import digest
from ittsdemo.scoring.judge import Judge, Judgement, judge_each
from ittsdemo.scoring.quality import Scorer

# By model and its concurrency, across every visitor and run of this process.
_semaphores: dict[tuple[str, int], PrioritySemaphore] = {}
_STORING_THREADS = min(4, os.cpu_count() or 1)


class Clip(NamedTuple):
    key: str
    details: Mapping[str, str]
    judgement: Judgement
    scores: tuple[float | None, ...]  # From the extra scorers.
    audio: Audio | None  # Only when asked for.
    fault: str
    ending: Ending = Ending.OWN

    @property
    def cut_off(self) -> bool:
        return self.ending == Ending.CUT_OFF


class _Spoken(NamedTuple):
    stored: Stored | None  # None when the model gave no audio.
    fresh: bool
    fault: str = ""


class _Made(NamedTuple):
    judgement: Judgement
    scores: tuple[float | None, ...]
    audio: Audio | None
    fault: str = ""
    ending: Ending = Ending.OWN


class Renderer:
    def __init__(self, model: Model, judge: Judge, priority: Priority = Priority.BULK, stop: StopToken = NEVER) -> None:
        # Only listening may use quantised weights. Audits must measure the model's own.
        model = model if priority == Priority.BULK else model.for_listening()
        self.model, self.judge, self._priority = model, judge, priority
        self._stop = stop
        this_run = uuid.uuid4().hex
        self._judge_revision = judge.revision + this_run * judge.changes_unseen
        self._salt = digest(output_key(model), model.precision, this_run if model.card.changes_unseen else "")
        self._semaphore = _semaphores.setdefault(
            (model.card.name, model.concurrency), PrioritySemaphore(model.concurrency)
        )
        self._cache = ClipCache()

    def cached_audio(self, clip: Clip) -> Audio | None:
        return stored.audio() if (stored := self._cache.clip(clip.key)) else None

    def specs(self, clip_requests: Sequence[ClipRequest]) -> list[SteeredSpec]:
        specs = make_specs(self.model, clip_requests, self._stop)
        release_torch_threads()  # Other threads speak.
        return specs

    def render(self, specs: Sequence[ClipSpec], scorers: Sequence[Scorer] = (), audio: bool = False) -> Iterator[Clip]:
        """The clips in order, each as soon as it is ready.

        Batches are begun only while the iterator is being read. Those that have begun end with the stop token.
        """
        identities = [self.model.identify(spec) for spec in specs]
        keys = [digest(self._salt, identity.key) for identity in identities]
        ready: dict[str, _Made] = {}
        wanted: dict[str, ClipSpec] = {}
        for key, spec in zip(keys, specs, strict=True):
            if key not in ready and key not in wanted:
                if found := self._found(key, scorers, audio):
                    ready[key] = found
                else:
                    wanted[key] = spec

        batches = self._batches(wanted)
        batch_of = {key: number for number, batch in enumerate(batches) for key in batch}
        jobs = [partial(self._make, batch, scorers, audio) for batch in batches]
        # One extra batch is begun, so that a batch is judged while the next is spoken.
        coming = LookAhead(jobs, self.model.concurrency + 1, self._stop)
        for key, identity in zip(keys, identities, strict=True):
            self._stop.check()
            yield Clip(key, identity.details, *(ready.get(key) or coming.result(batch_of[key])[key]))

    def _batches(self, wanted: dict[str, ClipSpec]) -> list[dict[str, ClipSpec]]:
        """Like transcripts together, since a batch runs as long as its longest clip."""
        place = {key: at for at, key in enumerate(wanted)}
        by_length = sorted(wanted, key=lambda key: (len(text := wanted[key].conditioning.utterance.text), text))
        # Clips that stop early take a third as long, and the few that go on would otherwise leave most room idle.
        size = self.model.batch_size * (3 if most(spec.early_stop for spec in wanted.values()) else 1)
        batches = sorted(in_chunks(by_length, size), key=lambda keys: min(map(place.__getitem__, keys)))
        return [{key: wanted[key] for key in batch} for batch in batches]

    def _found(self, key: str, scorers: Sequence[Scorer], audio: bool) -> _Made | None:
        judged = self._cache.judged(key, self._judge_revision)
        scores = [score for scorer in scorers if (score := self._cache.score(key, scorer.revision))]
        if judged is None or len(scores) < len(scorers):
            return None
        made = _Made(judged.judgement, tuple(score.value for score in scores), None, ending=judged.ending)
        if not audio:
            return made
        stored = self._cache.clip(key)
        return made._replace(audio=stored.audio()) if stored else None

    def _make(self, batch: dict[str, ClipSpec], scorers: Sequence[Scorer], audio: bool) -> dict[str, _Made]:
        def finished(key: str) -> _Made:
            stored, fresh, fault = spoken[key]
            if stored is None:
                return _Made(Judgement(None), (None,) * len(scorers), Audio.missing(fault), fault)
            values = []
            for scorer in scorers:
                self._stop.check()
                if fresh or (known := self._cache.score(key, scorer.revision)) is None:
                    known = Score(scorer.score(clips[key], batch[key].conditioning.utterance.text), stored.ending)
                    self._cache.keep_score(key, scorer.revision, known)
                values.append(known.value)
            return _Made(judgements[key], tuple(values), clips[key] if audio else None, ending=stored.ending)

        # A GPU speaks faster than one core can store and score.
        with ThreadPoolExecutor(_STORING_THREADS) as pool:
            spoken: dict[str, _Spoken] = {}
            while missing := {key: spec for key, spec in batch.items() if key not in spoken}:
                spoken |= self._speak_or_wait(missing, pool)
            self._stop.check()
            # The stored form is scored, so that a fresh clip, a cached one and its saved file all score alike.
            sounding = {key: each.stored for key, each in spoken.items() if each.stored}
            clips = dict(zip(sounding, pool.map(Stored.audio, sounding.values()), strict=True))
            judgements = self._judgements(sounding, clips, {key for key in clips if spoken[key].fresh})
            return dict(zip(batch, (pool.map if scorers else map)(finished, batch), strict=True))

    def _judgements(self, stored: dict[str, Stored], clips: dict[str, Audio], fresh: set[str]) -> dict[str, Judgement]:
        """A clip that was just made again may differ from the one that an old score was for."""
        revision = self._judge_revision
        known = {key: old.judgement for key in clips.keys() - fresh if (old := self._cache.judged(key, revision))}
        unjudged = [key for key in clips if key not in known]
        for key, judgement in zip(unjudged, judge_each(self.judge, [clips[key] for key in unjudged]), strict=True):
            self._cache.keep_judged(key, revision, Judged(judgement, stored[key].ending))
            known[key] = judgement
        return known

    def _speak_or_wait(self, batch: dict[str, ClipSpec], pool: ThreadPoolExecutor) -> dict[str, _Spoken]:
        """Gives the clips that nobody else was speaking, once the others have been released."""
        with ExitStack() as until_stored:
            with self._semaphore.hold(self._priority) as pause:
                self._stop.check()
                # A clip is claimed before the cache is read, or another thread could finish it between the two.
                others = until_stored.enter_context(in_flight.claiming(batch, self._priority))
                cached = {key: self._cache.clip(key) for key in batch if key not in others}
                unspoken = [key for key, stored in cached.items() if stored is None]
                clips = self._speak([batch[key] for key in unspoken], StopToken(self._stop, pause))
            fresh = dict(zip(unspoken, pool.map(self._keep, unspoken, clips), strict=True))
        in_flight.wait_for(others.values(), self._stop)
        return {key: _Spoken(stored, fresh=False) for key, stored in cached.items()} | fresh

    def _speak(self, specs: list[ClipSpec], stop: StopToken) -> list[Audio]:
        if not specs:
            return []
        began = time.monotonic()
        clips = self.model.speak(specs, stop)
        release_torch_threads()
        if not any(spec.early_stop for spec in specs):  # Estimates are for whole clips.
            characters = sum(len(spec.conditioning.utterance.text) for spec in specs)
            note_pace(self.model.card, (time.monotonic() - began) / self.model.concurrency / characters)
        return clips

    def _keep(self, key: str, clip: Audio) -> _Spoken:
        if clip.fault or not len(clip.samples):  # It is not kept, since another try may go better.
            return _Spoken(None, fresh=True, fault=clip.fault or "The model gave no sound.")
        return _Spoken(self._cache.keep_clip(key, clip), fresh=True)
