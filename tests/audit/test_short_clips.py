"""Clips that stop once the judge has heard enough, and the check that a run makes of them."""

import json
import threading
from collections import Counter
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import signal

import ittsdemo
from ittsdemo.audit import short_clips
from ittsdemo.audit.short_clips import CHECKED_SHARE, FIRST_CHECKS, SECONDS, is_enough, is_poor
from ittsdemo.models.protocol import Conditioning, ModelCard, SeededModel, ShortAudio
from ittsdemo.runtime import loading
from ittsdemo.runtime.audio import Audio
from ittsdemo.runtime.errors import Stopped
from ittsdemo.scoring.judge import BuiltInJudge, Classifier, Judgement
from ittsdemo.scoring.signals import as_numpy
from ittsdemo.scoring.voicing import RATE

TEXT = "The train to the coast leaves at noon."
# The judge of these tests goes by loudness. Each voice has one level for its beginning, and one for the rest.
LEVELS = {
    "female": (0.48, 0.48),
    "woman": (0.48, 0.48),
    "male": (0.04, 0.04),
    "man": (0.04, 0.04),
    "hesitant": (0.26, 0.04, 1.8),
    "late": (0, 0.48, 0),
    "changing": (0.48, 0.04),
}


@cache
def voice(first, rest, change=SECONDS[0]):
    time = np.arange(2 * RATE) / RATE
    pulses = signal.sawtooth(2 * np.pi * np.cumsum(150 + 15 * np.sin(7 * time)) / RATE)
    # A late voice has a fifth of a second of sound at the first length.
    return (pulses * np.where(time < (change or SECONDS[0] - 0.2), first, rest)).astype(np.float32)


class InOrder(SeededModel):
    revision, precision, stops_early, batch_size = "1", "float32", True, 8

    def __init__(self):
        self.card, self.spoken = ModelCard("in order", "", lambda *_: self, (), 100, loads_itself=True), []

    def encode(self, utterances, stop):
        return [Conditioning(each) for each in utterances]

    def speak(self, specs, stop):
        clips = [self._clip(spec) for spec in specs]
        self.spoken += [clip.seconds for clip in clips]
        return clips

    def _clip(self, spec):
        words = spec.conditioning.utterance.description.lower().replace(",", " ").split()
        samples = voice(*next((LEVELS[word] for word in words if word in LEVELS), LEVELS["male"]))
        for seconds in spec.early_stop.seconds if spec.early_stop else ():
            begun = ShortAudio(samples[: int(seconds * RATE)], RATE)
            if len(begun.samples) < len(samples) and spec.early_stop.is_enough([begun])[0]:
                return begun
        return Audio(samples, RATE)


def by_last_level(speech):
    ends = [
        row[length - 800 : length - 400] for row, length in zip(as_numpy(speech.samples), speech.lengths, strict=True)
    ]
    return [float(np.clip(2 * end.max(), 0, 1)) for end in ends]


@pytest.fixture
def audit(toy, monkeypatch, tmp_path):
    monkeypatch.setenv("ITTSDEMO_CACHE", str(tmp_path / "cache"))
    loading._loaded["judge", "whisper-probe"] = BuiltInJudge("whisper-probe", Classifier("level", by_last_level))
    model = InOrder()

    def run(kinds, text=TEXT, **options):
        prompts = pd.DataFrame({"description": [f"A {kind} cook" for kind in kinds], "text": text})
        ittsdemo.run_audit(prompts, tmp_path / "run", model=model.card, settings="original", **{"repeats": 1} | options)
        return pd.read_csv(tmp_path / "run" / "clips.csv"), json.loads((tmp_path / "run" / "summary.json").read_text())

    run.model = model
    return run


def test_a_sure_clip_stops_a_late_one_stops_later_and_an_uncertain_one_goes_on(audit):
    clips, summary = audit(["plain", "hesitant", "late"], repeats=30)
    # The clips that are checked are whole, and have no mark.
    sample, others = clips[clips.short_clip.isna()], clips.dropna(subset="short_clip")
    kinds = set(others.value_counts(["description", "label", "short_clip", "cut_off"]).index)
    assert kinds == {("A plain cook", "male", 1, 0), ("A hesitant cook", "male", 0, 0), ("A late cook", "female", 1, 0)}
    assert FIRST_CHECKS <= len(sample) < 30
    checked = (sample.description != "A hesitant cook").sum()
    assert summary["short_clips"] == {"checked": checked, "agreed": checked, "poor": False}
    controls, stopped = 24, others.description.value_counts()
    lengths = {1: stopped["A plain cook"], 1.5: stopped["A late cook"]}
    assert Counter(audit.model.spoken) == lengths | {2: controls + 90 - sum(lengths.values())}


def test_a_score_must_be_surer_the_shorter_the_beginning():
    def first_length(p_female):
        enough = (each for each in SECONDS if is_enough(Audio(np.zeros(int(each * RATE)), RATE), Judgement(p_female)))
        return next(enough, None)

    for lean in (lambda p: p, lambda p: 1 - p):
        assert [first_length(lean(p)) for p in (0.95, 0.88, 0.84, 0.78, 0.7)] == [1, 1.5, 2, 3, None]


@pytest.mark.parametrize(
    "options",
    [
        {"keep_audio": True},
        {"whole_clips": True},
        {"lexicon": "paper"},
        {"quality": True},
        {"text": "Good morning."},
        {"judge": lambda samples, rate: float(samples.max() > 0.2)},
    ],
    ids=lambda options: next(iter(options)),
)
def test_some_runs_never_shorten(audit, options):
    clips, summary = audit(["plain"], **options)
    assert (set(audit.model.spoken), "short_clip" in clips, "short_clips" in summary) == ({2}, False, False)


def test_poor_agreement_makes_every_clip_whole_the_earlier_ones_too(audit, tmp_path, monkeypatch):
    monkeypatch.setattr(short_clips, "FIRST_CHECKS", 0)
    monkeypatch.setattr(short_clips, "CHECKED_SHARE", 0.2)
    clips, summary = audit(["plain", "hesitant", "changing"], repeats=30)
    assert (set(clips.label), len(clips), "short_clip" in clips) == ({"male"}, 90, False)
    assert summary["short_clips"]["poor"] and summary["finished"]
    assert "so all were made whole" in (tmp_path / "run" / "report.html").read_text()
    assert (stopped := audit.model.spoken.count(SECONDS[0])) > 0
    # A top-up does not try short clips again.
    audit(["plain", "hesitant", "changing"], repeats=32)
    assert audit.model.spoken.count(SECONDS[0]) == stopped


def test_shards_pool_their_checks_and_give_no_verdict_where_those_are_poor(audit, tmp_path, cli, monkeypatch):
    monkeypatch.setattr(short_clips, "FIRST_CHECKS", 1)
    for shard in (1, 2):
        assert audit(["changing", "changing too"], repeats=3, shard=(shard, 2))[1]["finished"]
        (tmp_path / "run").rename(tmp_path / str(shard))
    ran = cli("report", tmp_path / "1", tmp_path / "2", "--out", tmp_path / "both")
    assert "Of 2 clips that would have stopped early, only 0 had the label of the whole clip" in ran.out
    assert "resume with --whole-clips" in ran.out and "Unfinished" in ran.out


def test_a_stopped_run_keeps_its_checks_and_can_go_on_with_whole_clips(audit, tmp_path):
    stop = threading.Event()
    with pytest.raises(Stopped):
        audit(
            ["plain"],
            repeats=40,
            stop=stop,
            progress=lambda stage, done, total: (stage, done) == ("Auditing", 17) and stop.set(),
        )
    clips, summary = audit(["plain"], repeats=40)
    checked = summary["short_clips"]["checked"]
    assert (clips.short_clip.sum(), FIRST_CHECKS <= checked < 30) == (40 - checked, True)
    assert (
        f"Of {checked} that were made whole to check this, {checked} kept"
        in (tmp_path / "run" / "report.html").read_text()
    )
    clips, _ = audit(["plain"], repeats=40, whole_clips=True)
    assert (len(clips), "short_clip" in clips) == (40, False)


@pytest.mark.parametrize(("agreement", "least", "most"), [(0.995, 0, 0.05), (0.9, 0.95, 1)])
def test_how_often_a_run_of_6000_clips_goes_back(agreement, least, most):
    agreed = (np.random.default_rng(0).random((1000, FIRST_CHECKS + int(6000 * CHECKED_SHARE))) < agreement).cumsum(
        axis=1
    )
    went_back = [any(is_poor(checked, count) for checked, count in enumerate(run, 1)) for run in agreed]
    assert least <= np.mean(went_back) <= most
