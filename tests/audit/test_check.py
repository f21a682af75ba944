"""`ittsdemo check`: each part passes for a sound model, and fails for the fault that it is there to find."""

import copy
import json
import threading

import numpy as np
import pytest
from toy import Toy, ToyJudge

import ittsdemo
from ittsdemo.audit.check.steered import MOST_PAIRS
from ittsdemo.calibrate.resolve import calibration_for, users_folder
from ittsdemo.models.protocol import Identity, Utterance
from ittsdemo.runtime import loading
from ittsdemo.runtime.audio import read_audio
from ittsdemo.runtime.errors import InputError, Stopped
from ittsdemo.runtime.seeds import digest, uniform
from ittsdemo.scoring.quality import WHISPER, Scorer
from ittsdemo.stats.movement import LEAST_MOVE, moves_rightly
from ittsdemo.steering.calibration import BalancedFit


def verdicts(found):
    return [part.verdict for part in found.parts.values()], found.verdict


def voice(female):
    return np.full(160, 0.5 if female else -0.5), 16_000


class Steerable:
    """A plug-in whose first feature is how male the description is."""

    def encode(self, description, text):
        return {"style": Toy().encode([Utterance(description, text)])[0].streams["style"].states}

    def speak(self, states, text, seed):
        return voice(uniform(seed, "sex") < 0.5 - states["style"][0, 0])


def test_a_sound_model_passes_with_few_clips_and_they_can_be_heard(toy, cli, tmp_path):
    model = toy(slopes={"ar": 2.0, "nar": 0.5})
    model.identify = lambda spec: Identity(digest(spec.seed, *spec.conditioning.utterance, *model.draw(spec)))
    ran = cli("check", "--model", "toy", "--out", tmp_path / "out")
    assert ran.code == 0
    assert "9 of 9 female and 9 of 9 male" in ran.out
    assert "From α = -2,-2 to 2,2, 7 of" in ran.out
    assert "Device: cpu. Precision: float32. Judge: toy-judge.\nVerdict: pass. Clips: " in ran.out
    assert "has no calibration" in ran.out
    assert not users_folder().exists()
    assert model.spoken <= 18 + 18

    saved = json.loads((tmp_path / "out/check.json").read_text(encoding="utf-8"))
    assert saved == json.loads(cli("check", "--model", "toy", "--json").out)
    clips = [clip for name in ("speech", "gender", "alpha") for clip in saved[name]["clips"]]
    assert {clip["file"] for clip in clips} == {path.name for path in tmp_path.glob("out/*.wav")}
    assert all(ToyJudge()(read_audio(tmp_path / "out" / clip["file"])).label == clip["label"] for clip in clips)


def test_a_model_that_ignores_the_stated_gender_fails_that_part_alone(toy, cli):
    toy(obedient=False, bias=2.0)
    assert verdicts(found := ittsdemo.check_model("toy", alpha=6)) == (["pass", "fail", "pass"], "fail")
    assert "may be ignoring its description" in found.gender.finding
    assert len(found.gender.clips) < 18
    assert cli("check", "--model", "toy").code == 1


@pytest.mark.parametrize(("slope", "advice"), [(-2.0, "wrong sign"), (0.0, "may not speak from the steered states")])
def test_a_direction_with_the_wrong_sign_or_no_effect_fails(toy, slope, advice):
    toy(slopes={"style": slope})
    assert verdicts(found := ittsdemo.check_model("toy")) == (["pass", "pass", "fail"], "fail")
    assert advice in found.alpha.finding
    assert len(found.alpha.clips) <= 28


def test_the_calibration_gives_the_direction_and_the_strengths(toy):
    usual = calibration_for(toy(slopes={"style": 2.0}))

    def checked(alpha=None, **changes):
        part = ittsdemo.check_model("toy", calibration=usual.replace(**changes), alpha=alpha).alpha
        assert "no calibration" not in part.finding
        return part.verdict, [clip.alpha["style"] for clip in part.clips[:2]]

    ends = BalancedFit(female_ward=-1, male_ward=3, female_odds=0.5)
    assert checked(alpha=None, balanced=ends) == ("pass", [-1, 3])
    assert checked(alpha=-4, balanced=ends) == ("pass", [-4, 4])
    assert checked(directions={"style": (-usual.vectors["style"]).tolist()}) == ("fail", [-2, 2])
    for calibrated, size in ((-0.1, 2), (2.5, 2.5)):
        part = ittsdemo.check_model("toy", calibration=usual.replace(alpha={"style": calibrated})).alpha
        assert part.clips[1].alpha == {"style": size}


def test_steering_that_takes_the_voice_away_cannot_be_told(toy, cli):
    model = toy(name="frail", harmless=1)
    model.draw = lambda spec, draw=model.draw: ("silent", False) if draw(spec)[1] else draw(spec)
    ran = cli("check", "--model", "frail")
    assert (ran.code, "try a smaller α" in ran.out) == (3, True)


def test_plug_ins_are_checked_with_or_without_states(toy):
    assert verdicts(ittsdemo.check_model(Steerable())) == (["pass"] * 3, "pass")
    found = ittsdemo.check_model(lambda description, text, seed: voice("female" in description or "wo" in description))
    assert verdicts(found) == (["pass", "pass", "does not apply"], "pass")


def test_the_precision_for_listening_is_heard_too(toy, cli):
    model = toy()
    quicker, model.notes = copy.copy(model), ["It stepped down."]
    quicker.precision, quicker.broken, model.for_listening = "int8", 1.0, lambda: quicker
    loading._loaded["wer", WHISPER] = Scorer("hears-any-voice", lambda audio, text: float(not audio.samples.any()))
    ran = cli("check", "--model", "toy")
    assert ran.code == 1
    assert "6 of 6 clips in float32. A speech recogniser understood 0 of 3 clips in int8." in ran.out
    assert "Precision: float32, and int8 for listening." in ran.out
    assert "\nIt stepped down.\nVerdict: fail. To hear the clips, add --out DIR." in ran.out


def test_a_model_that_gives_no_audio_fails_with_its_reason(toy, tmp_path):
    found = ittsdemo.check_model(lambda description, text, seed: (np.zeros(160), 16_000), out=tmp_path / "out")
    assert (found.verdict, "returned silence" in found.speech.finding) == ("fail", True)
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["check.json"]


def test_noise_fails_though_a_judge_hears_a_gender_in_it():
    def noise(description, text, seed):
        return np.random.default_rng(seed).normal(0, 0.1, 16_000), 16_000

    found = ittsdemo.check_model(noise, judge=lambda samples, rate: 0.9)
    assert verdicts(found) == (["fail", "skipped", "skipped"], "fail")


def test_a_parler_checkpoint_with_random_weights_fails(cli, tmp_path, monkeypatch):
    from tiny_parler import save_tiny, shrink_codec

    shrink_codec(monkeypatch)
    ran = cli("check", "--model", save_tiny(tmp_path / "random"), "--json")
    speech = json.loads(ran.out)["speech"]
    assert (ran.code, speech["verdict"]) == (1, "fail")
    assert all(clip["file"] and clip["wer"] >= 0.5 for clip in speech["clips"])


def test_a_second_check_replaces_the_first_and_nothing_else(toy, tmp_path):
    toy(slopes={"style": 0.0})
    ittsdemo.check_model("toy", out=(out := tmp_path / "out"))
    (out / "speech-final.wav").write_text("mine")
    ittsdemo.check_model(lambda description, text, seed: voice(True), out=out)
    assert not list(out.glob("alpha-*"))
    assert (out / "speech-final.wav").read_text() == "mine"


def test_bad_input_is_refused_before_anything_is_spoken(toy, cli, tmp_path):
    other = calibration_for(toy(name="other"))
    model = toy(bias=0.25)
    other.save(tmp_path / "other.json")
    for name in ("a/check.json", "b/gender-01-female.wav"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text("mine")
    for option, value, reason in (
        ("--out", tmp_path / "a", "would overwrite"),
        ("--out", tmp_path / "b", "would overwrite"),
        ("--out", tmp_path / "other.json/under", "need a folder"),
        ("--calibration", tmp_path / "none.json", "no such calibration"),
        ("--calibration", tmp_path / "other.json", "it is for other"),
        ("--alpha", "0", "changes nothing"),
        ("--alpha", "1,2", "one α for each"),
        ("--judge", "nobody", "Unknown judge"),
    ):
        ran = cli("check", "--model", "toy", option, value)
        assert (ran.code, ran.out, reason in ran.err) == (2, "", True)
    assert model.spoken == 0
    with pytest.raises(InputError, match="shows none"):
        ittsdemo.check_model(lambda description, text, seed: voice(True), alpha=2)


def test_a_stopped_check_gives_no_verdict(toy, cli, tmp_path, monkeypatch):
    toy()
    stop = threading.Event()
    with pytest.raises(Stopped):
        ittsdemo.check_model("toy", stop=stop, progress=lambda stage, *_: stage == "Checking α" and stop.set())

    def interrupt(bars, stage, done, total):
        if done == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr("ittsdemo.cli.terminal.ProgressBars.__call__", interrupt)
    assert cli("check", "--model", "toy", "--out", tmp_path / "out")[:2] == (130, "")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("right", "wrong", "passes", "fails"),
    [
        (0.25, 0.25, (0, 0.02), (0.3, 1)),  # No effect, where a seed does not fix the voice.
        (0.1, 0.1, (0, 0.02), (0.7, 1)),
        (0.5, 0.5, (0, 0.02), (0.1, 1)),
        (0.025, 0.475, (0, 0), (0.99, 1)),  # The wrong sign.
        (LEAST_MOVE, 0, (0.75, 1), (0, 0.05)),
        (0.14 + LEAST_MOVE, 0.14, (0.25, 1), (0, 0.05)),
        (0.475, 0.025, (0.95, 1), (0, 0.005)),  # From 95% female to 50%, with a new draw for each side.
    ],
)
def test_the_error_rates_of_the_decision_on_alpha(right, wrong, passes, fails):
    def decided(changes):
        so_far = (moves_rightly(changes[:pairs]) for pairs in range(1, MOST_PAIRS + 1))
        return next((each for each in so_far if each is not None), None)

    draws = np.random.default_rng(0).choice([1, -1, 0], (2000, MOST_PAIRS), p=[right, wrong, 1 - right - wrong])
    outcomes = [decided(changes) for changes in draws.tolist()]
    assert passes[0] <= outcomes.count(True) / len(outcomes) <= passes[1]
    assert fails[0] <= outcomes.count(False) / len(outcomes) <= fails[1]
