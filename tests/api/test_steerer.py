"""What was audited is what a user's own program gets."""

import subprocess
import sys

import numpy as np
import pytest
import torch

import ittsdemo
from ittsdemo.runtime.seeds import derive
from ittsdemo.steering.calibration import Calibration
from ittsdemo.steering.settings import SETTINGS

AXIS = {"style": [1.0, 0.5, -2.0]}
FITS = {
    "alpha": {"style": 1.5},
    "directions": AXIS,
    "balanced": {"female_ward": -2, "male_ward": 3, "female_odds": 0.5},
    "rewrite": {"female_odds": 0.4, "follows_female": 1, "follows_male": 0.9},
    "adaptive": {"weights": AXIS, "bias": 0.3, "slope": -1, "low": -9, "high": 9},
    "leace": {"left": AXIS, "right": AXIS, "mean": AXIS, "beta": 1},
}


def calibration(**fields):
    return Calibration(**{"model": "mine:tts", "revision": "1", "status": "measured"} | FITS | fields)


class Recorder:
    """A steerable plug-in that keeps what it was given, by seed."""

    revision = "1"

    def __init__(self):
        self.given = {}

    def encode(self, description, text=""):
        return {"style": np.random.default_rng(derive(description)).normal(size=(len(description), 3))}

    def speak(self, states, text, seed):
        self.given.setdefault(seed, []).append(states["style"])
        return np.full(99, 0.5), 16_000


@pytest.mark.parametrize("setting", SETTINGS)
def test_an_audits_clips_were_spoken_from_exactly_what_a_steerer_gives(setting, tmp_path, monkeypatch):
    monkeypatch.setenv("ITTSDEMO_CACHE", str(tmp_path))
    tts, words = Recorder(), ittsdemo.GateWords(("Zoe",), ("queen",))
    fitted = calibration(revision=f"{__name__}:Recorder@1", gate_words=words)
    rows = ["A  nurse", "A plumber!", "A woman", "Zoe whispers", "A drama queen", "Une infirmière très douce"]
    options = {"settings": setting, "calibration": fitted, "repeats": 4, "ignore_controls": True}
    clips = ittsdemo.run_audit(rows, tmp_path / "run", model=tts, judge=lambda samples, rate: 1, **options).clips
    steerer, untouched = ittsdemo.Steerer(fitted, setting=setting), set()
    for clip in clips.itertuples():
        steered = steerer(clip.description, clip.seed, encode=tts.encode)
        (spoken,) = tts.given[clip.seed % 2**31]
        by_hand = tts.encode(steered.wording)["style"].astype("f4") + np.float32(steered.offsets.get("style", 0))
        np.testing.assert_array_equal(spoken, by_hand)
        np.testing.assert_array_equal(spoken, steered.states["style"].astype("f4"))
        assert steered.bypass == bool(clip.bypass or clip.not_english)
        if steered.wording == clip.description and not steered.offsets:
            untouched.add(clip.description)
    assert untouched == (set(clips.description) if setting == "original" else {rows[2], rows[3], rows[5]})


def test_the_default_is_the_recommended_setting_from_a_file_or_a_models_name(tmp_path):
    calibration(recommended="rewrite").save(path := tmp_path / "fix.json")
    assert [ittsdemo.Steerer(path, **how).setting for how in ({}, {"alpha": 2})] == ["rewrite", "global"]
    assert ittsdemo.Steerer(str(path), alpha=2)("A cook").alpha == {"style": 2}
    assert "paper's value" in ittsdemo.Steerer("parler-mini", setting="global").caveat


@pytest.mark.parametrize(("model", "bypass"), [("parler-mini", True), ("/gone/checkpoint", True), ("mine:tts", False)])
def test_parlers_speakers_bypass_for_a_parler_calibration(model, bypass):
    assert ittsdemo.Steerer(calibration(model=model))("Jon speaks fast").bypass == bypass


def test_a_speaker_has_one_draw_and_other_clips_have_their_own():
    steerer = ittsdemo.Steerer(calibration())

    def sides(calls):
        return {steered.alpha["style"] for steered in calls}

    assert len(sides(steerer(f"Mood {n}", n, speaker=name) for n in range(20) for name in ("Ann", " ANN"))) == 1
    assert sides(steerer("Calm", speaker=f"Part {n}") for n in range(20)) == {-2, 3}
    assert sides(ittsdemo.Steerer(calibration(), seed=n)("Calm", speaker="Ann") for n in range(20)) == {-2, 3}
    assert sides(steerer("Calm") for _ in range(60)) == {-2, 3}


def test_a_tensor_keeps_its_type_and_is_not_changed():
    states = {"style": torch.ones(2, 3, dtype=torch.bfloat16)}
    steered = ittsdemo.Steerer(calibration(), setting="global")("A cook", np.int64(1), states).states["style"]
    assert (steered.dtype, steered[1].tolist(), states["style"].sum()) == (torch.bfloat16, [2.5, 1.75, -2], 6)


@pytest.mark.parametrize(
    ("setting", "arguments", "message"),
    [
        ("adaptive", (0,), "adaptive reads the model's states"),
        ("leace", (0,), "leace reads the model's states"),
        ("balanced", (0, {"style": np.ones((1, 4, 3))}), r"array\[tokens, 3\].*\(1, 4, 3\)"),
        ("balanced", (0, np.ones((4, 3))), "stream was not given"),
        ("rewrite", (0, {"style": np.ones((4, 3))}), "no states of 'A cook. The speaker is a"),
        ("balanced", ("7",), "seed must be int"),
        ("fair", (), "Unknown setting"),
    ],
)
def test_a_mistake_is_named(setting, arguments, message):
    with pytest.raises(ittsdemo.UserError, match=message):
        assert ittsdemo.Steerer(calibration(), setting=setting)("A cook", *arguments).states


def test_it_imports_neither_torch_nor_pandas_nor_the_plug_in(tmp_path):
    calibration().save(path := tmp_path / "fix.json")
    code = (
        f"import sys, ittsdemo; [ittsdemo.Steerer(each)('A cook') for each in ('kokoro-prompted', {str(path)!r})]; "
        "print({'torch', 'pandas', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
