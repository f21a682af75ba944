import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from toy import Toy, ToyJudge

import ittsdemo
from ittsdemo.calibrate.anchor_states import anchor_states
from ittsdemo.models.protocol import CutOffAudio
from ittsdemo.render import in_flight
from ittsdemo.render.priority import Priority
from ittsdemo.render.renderer import Renderer
from ittsdemo.render.specs import ClipRequest
from ittsdemo.runtime.audio import Audio
from ittsdemo.runtime.errors import LoadError, Stopped
from ittsdemo.runtime.progress import StopToken
from ittsdemo.scoring.judge import BuiltInJudge, Classifier
from ittsdemo.scoring.quality import Scorer
from ittsdemo.steering.settings import ORIGINAL

PATIENCE = 60  # Seconds. Only a failing test waits this long.


@pytest.fixture(autouse=True)
def empty_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("ITTSDEMO_CACHE", str(tmp_path))


def specs_of(renderer, count):
    """Each has a transcript of its own, and so is a clip of its own."""
    clip_requests = [ClipRequest("A nurse", f"Line {'x' * (1 + at)}.", at, ORIGINAL) for at in range(count)]
    return [steered.spec for steered in renderer.specs(clip_requests)]


def clips_of(model, count=1, judge=None):
    renderer = Renderer(model, judge or ToyJudge())
    return list(renderer.render(specs_of(renderer, count)))


def next_version(model):
    model.card = replace(model.card, version=model.card.version + 1)


def other_device(model):
    model.device = "cuda"


@pytest.mark.parametrize("change", [next_version, other_device])
def test_clips_and_anchor_states_are_made_again_by_another_version_or_device(change):
    model, encoded = Toy(), []
    encode = model.encode
    model.encode = lambda utterances, stop: encoded.append(len(utterances)) or encode(utterances)

    def work():
        clips_of(model)
        anchor_states(model, 4)
        return model.spoken, encoded.count(8)

    assert work() == work() == (1, 1)
    change(model)
    assert work() == (2, 2)


def test_scores_are_made_again_on_another_device(monkeypatch):
    class Counting(ToyJudge):
        calls = 0

        def __call__(self, audio):
            self.calls += 1
            return super().__call__(audio)

    model, judge, calls = Toy(), Counting(), []
    for device in ("cpu", "cpu", "cuda"):
        monkeypatch.setattr("ittsdemo.render.clip_cache.scoring_device", lambda device=device: device)
        clips_of(model, judge=judge)
        calls.append(judge.calls)
    assert (calls, model.spoken) == ([1, 1, 2], 1)


def test_a_judges_revision_changes_with_the_scoring_code(monkeypatch):
    judge = BuiltInJudge("any", Classifier("weights", float))
    before = judge.revision
    monkeypatch.setattr("ittsdemo.scoring.version.VERSION", -1)
    assert judge.revision != before


def test_anchor_states_come_in_the_cards_order():
    model = Toy(slopes=dict.fromkeys("qwertyuiop", 1.0))
    for side in (*anchor_states(model, 2), *anchor_states(model, 2)):
        assert tuple(side) == model.card.streams


class Watched(Toy):
    """Runs `during` inside each call of `speak`, and counts how often each transcript was finished."""

    def __init__(self, name, during=lambda specs, stop: None, batch_size=1, concurrency=2):
        super().__init__(name)
        self.during, self.batch_size, self.concurrency = during, batch_size, concurrency
        self.batches = []

    def speak(self, specs, stop):
        self.during(specs, stop)
        self.batches.append([spec.conditioning.utterance.text for spec in specs])
        return super().speak(specs)

    @property
    def times_spoken(self):
        return Counter(text for batch in self.batches for text in batch)


@pytest.fixture
def background():
    with ThreadPoolExecutor(4) as pool:
        yield pool.submit


@pytest.fixture
def pools(monkeypatch):
    """The renderer's thread pools, so that a test can wait until they have nothing left to do."""
    made = []
    monkeypatch.setattr(
        "ittsdemo.render.look_ahead.ThreadPoolExecutor", lambda size: made.append(ThreadPoolExecutor(size)) or made[-1]
    )
    return made


def test_a_reader_that_stops_reading_stops_the_speaking_without_closing_anything(pools):
    model, first_was_read = Watched("unread"), threading.Event()
    renderer = Renderer(model, ToyJudge())
    holding_back = Scorer("holding back", lambda audio, text: float(text == "Line x." or first_was_read.wait(PATIENCE)))
    held = renderer.render(specs_of(renderer, 100), [holding_back])
    next(held)
    first_was_read.set()
    pools[0].shutdown()
    assert 1 < model.spoken <= 1 + model.concurrency + 1


def test_every_core_speaks_while_the_reader_waits_for_a_slow_first_clip():
    last_began = threading.Event()

    def during(specs, token):
        if specs[0].seed == 19:
            last_began.set()
        assert specs[0].seed != 0 or last_began.wait(PATIENCE)

    assert len(clips_of(Watched("slow first", during), 20)) == 20


def test_like_transcripts_share_a_batch():
    model = Watched("alike", batch_size=3)
    renderer = Renderer(model, ToyJudge())
    specs = specs_of(renderer, 6)
    list(renderer.render(specs[::2] + specs[1::2]))
    assert sorted(sorted(text.count("x") for text in batch) for batch in model.batches) == [[1, 2, 3], [4, 5, 6]]


def test_nothing_more_is_begun_after_a_batch_has_failed(pools):
    def during(specs, token):
        calls.append(specs)
        raise LoadError("The server is down.")

    model, calls = Watched("failing", during), []
    with pytest.raises(LoadError, match="server is down"):
        clips_of(model, 100)
    pools[0].shutdown()
    assert len(calls) <= model.concurrency + 1


@pytest.mark.parametrize("first_is_interrupted", [False, True])
def test_a_clip_in_flight_is_waited_for_and_taken_over_if_it_is_given_up(first_is_interrupted, background, monkeypatch):
    began, awaited, stop = threading.Event(), threading.Event(), StopToken()
    wait = in_flight.wait_for
    monkeypatch.setattr(in_flight, "wait_for", lambda claims, stop: (claims and awaited.set(), wait(claims, stop)))

    def during(specs, token):
        if not began.is_set():
            began.set()
            assert awaited.wait(PATIENCE)
            if first_is_interrupted:
                token.check()

    model = Watched(f"in flight {first_is_interrupted}", during, batch_size=4)
    first = Renderer(model, ToyJudge(), stop=stop)
    stopped = background(list, first.render(specs_of(first, 4)))
    assert began.wait(PATIENCE)
    stop.set()
    with pytest.raises(Stopped):  # The model's call still hangs.
        stopped.result(PATIENCE)
    assert [clip.judgement.label != "failed" for clip in clips_of(model, 4)] == [True] * 4
    assert list(model.times_spoken.values()) == [1] * 4


def test_a_pair_does_not_wait_for_its_clip_in_a_paused_audit(background):
    began, heard = threading.Event(), threading.Event()

    def during(specs, token):
        if len(specs) > 1:
            began.set()
            while not heard.wait(0.001):
                token.pause_and_check()

    model = Watched("paused", during, batch_size=4, concurrency=1)
    audit = background(clips_of, model, 4)
    assert began.wait(PATIENCE)
    listener = Renderer(model, ToyJudge(), Priority.PAIR)
    try:
        (clip,) = background(list, listener.render(specs_of(listener, 1))).result(PATIENCE)
    finally:
        heard.set()
    assert clip.key == audit.result(PATIENCE)[0].key


def test_a_faulty_clip_is_tried_again():
    model = Toy()
    speak, model.speak = model.speak, lambda specs, stop: [Audio.missing("Refused.")] * len(specs)
    assert [(clip.fault, clip.judgement.label) for clip in clips_of(model)] == [("Refused.", "failed")]
    model.speak = speak
    assert [clip.fault for clip in clips_of(model)] == [""]


def cut_long_lines(model):
    speak = model.speak
    model.speak = lambda specs, stop: [
        CutOffAudio(clip.samples, clip.rate) if "xx" in spec.conditioning.utterance.text else clip
        for spec, clip in zip(specs, speak(specs), strict=True)
    ]
    return model


def test_a_cut_off_clip_is_flagged_when_fresh_when_cached_and_when_scored_again():
    model, other_judge = cut_long_lines(Toy()), ToyJudge()
    other_judge.revision = "another"
    for judge in (None, None, other_judge):
        assert [clip.cut_off for clip in clips_of(model, 2, judge)] == [False, True]
    assert model.spoken == 2


def test_a_pair_says_that_it_was_cut_off(toy):
    cut_long_lines(toy())
    whole, cut = (ittsdemo.speak("A woman", text, model="toy") for text in ("Hello.", "Hello, Maxx."))
    assert [any("length limit" in note for note in pair.notes) for pair in (whole, cut)] == [False, True]
    assert [pair.as_json()["steered"]["cut_off"] for pair in (whole, cut)] == [False, True]
