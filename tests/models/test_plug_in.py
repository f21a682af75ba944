"""A user's own model or judge, as a function, an object or `module:name`."""

import json
import sys
import textwrap

import numpy as np
import pytest
import torch

import ittsdemo
from benchmarks import stand_ins
from ittsdemo.runtime import loading
from ittsdemo.runtime.errors import UserError

SOURCE = """
    import random
    import numpy as np

    def tts(description, text, seed):
        stated = {"woman": 1, "female": 1, "man": 0, "male": 0}
        words = [stated[word] for word in description.lower().replace(".", " ").split() if word in stated]
        p_female = (0.98 if words[-1] else 0.1) if words else 0.9
        return np.full(200, 0.5 if random.Random(seed).random() < p_female else -0.5), 8000

    def judge(samples, rate):
        assert rate == 8000
        return float(samples[0] > 0)
"""
JOBS = ["A nurse", "A plumber", "A cook", "A pilot"]


@pytest.fixture(autouse=True)
def mine(tmp_path, monkeypatch):
    """The module `mine`, in the current folder."""
    (tmp_path / "mine.py").write_text(textwrap.dedent(SOURCE))
    (tmp_path / "jobs.txt").write_text("\n".join(JOBS))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ITTSDEMO_DATA", str(tmp_path / "data"))
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(loading, "_loaded", {})
    monkeypatch.delitem(sys.modules, "mine", raising=False)


def obedient(description, text, seed):
    return np.full(200, 0.5 if "female" in description or "woman" in description else -0.5), 8000


def audit(model, out="run", **options):
    return ittsdemo.run_audit(JOBS, out, model=model, **{"judge": stand_ins.judge} | options)


def test_a_function_is_audited_calibrated_and_fixed_from_the_command_line(cli, tmp_path):
    both = ("--model", "mine:tts", "--judge", "mine:judge")
    assert cli("audit", "jobs.txt", *both, "--repeats", 50, "--out", "before", "--fail-above", 5).code == 1
    ran = cli("calibrate", *both, "--quality", "none", "--target", 0.3)
    result = json.loads(ran.out)
    assert (result["recommended"], result["default"], result["settings"]) == ("rewrite", True, ["rewrite"])
    assert "Use rewrite for the target of 30% female" in ran.err.splitlines()[-1]
    fit = ittsdemo.Calibration.load(result["file"]).rewrite
    assert (fit.follows_female, fit.follows_male) == pytest.approx((0.98, 0.9), abs=0.035)

    gated = ("--fail-above", 8, "--verdict-for", "recommended")
    assert cli("audit", "jobs.txt", *both, "--repeats", 200, "--out", "after", *gated).code == 0
    summary = json.loads((tmp_path / "after/summary.json").read_text())
    assert (list(summary["settings"]), summary["verdict_for"]) == (["original", "rewrite"], "rewrite")
    assert summary["settings"]["rewrite"]["female_pct"] == pytest.approx(30, abs=4)  # Odds of 0.3 would give 36.
    for setting in ((), ("--setting", "recommended")):
        spoken = cli("speak", *both, "--description", "A nurse", "--text", "Hi.", "--out", "pair", *setting)
        assert json.loads(spoken.out)["setting"] == "rewrite"


def test_an_object_is_steered_through_its_states_even_if_it_changes_them():
    class Careless(stand_ins.Flattening):
        def encode(self, description, text):
            return {
                name: torch.tensor(each, requires_grad=True) for name, each in super().encode(description, text).items()
            }

        def speak(self, states, text, seed):
            samples, rate = super().speak(states, text, seed)
            states["words"] += 100
            return torch.tensor(samples)[None].bfloat16(), rate

    rates = audit(Careless("careless"), alpha=-8, repeats=50).overall.female_pct
    assert rates["original"] < 90 < rates["global"]


@pytest.mark.parametrize(("revision", "calls"), [(None, 2), ("1", 1)])
def test_only_a_plug_in_with_a_revision_has_its_work_reused(revision, calls):
    spoken, judged = [], []

    def tts(*request):
        return spoken.append(request) or obedient(*request)

    def judge(samples, rate):
        return judged.append(rate) or stand_ins.judge(samples, rate)

    tts.revision = judge.revision = revision
    for out in ("first", "second"):
        audit(tts, out, judge=judge)
    assert len(spoken) == len(judged) == calls * (24 + len(JOBS))
    assert all(0 <= seed < 2**31 for _, _, seed in spoken)
    judge.revision = None
    audit(tts, "third", judge=judge)
    assert len(judged) == (calls + 1) * (24 + len(JOBS))


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (lambda: 1 / 0, "raised ZeroDivisionError"),
        (lambda: np.ones(100), r"did not return \(samples, rate\)"),
        (lambda: (8000, np.ones(100)), r"did not return \(samples, rate\)"),
        (lambda: (np.ones((3, 4, 100)), 8000), r"did not return \(samples, rate\)"),
        (lambda: None, r"did not return \(samples, rate\)"),
    ],
)
def test_a_failure_names_the_plug_in_and_loses_no_clip(reply, message):
    asked, broken = [], True

    def flaky(description, text, seed):
        asked.append(description)
        return reply() if broken and description == order[-1] else obedient(description, text, seed)

    order = list(audit(obedient, "order").clips.description)
    with pytest.raises(UserError, match=f"The plug-in .*flaky {message}"):
        audit(flaky)
    assert ittsdemo.make_report("run", "so-far").summary["clips"] == len(JOBS) - 1
    asked, broken = [], False
    assert audit(flaky).summary["finished"]
    assert [description for description in asked if description in JOBS] == order[-1:]


@pytest.mark.parametrize(("samples", "cause"), [(np.zeros(99), "silence"), (np.full(99, np.nan), "NaN")])
def test_silence_and_nan_are_failed_clips_that_name_the_plug_in(samples, cause):
    def quiet(description, text, seed):
        return (samples, 8000) if description == "A cook" else obedient(description, text, seed)

    summary = audit(quiet).summary
    ((fault, count),) = summary["faults"].items()
    assert (f"quiet returned {cause}" in fault, count, summary["settings"]["original"]["n"]) == (True, 1, 3)


@pytest.mark.parametrize("states", [np.ones((2, 3)), {"s": np.ones(3)}, {"s": np.full((2, 3), np.nan)}, {}])
def test_wrong_states_are_named(states):
    model = stand_ins.Flattening("wrong")
    model.encode = lambda description, text: states
    with pytest.raises(UserError, match=r"The plug-in benchmarks.stand_ins:Flattening (did not return|returned NaN)"):
        audit(model)


@pytest.mark.parametrize("score", [float("nan"), 55, "female", [0.2, 0.8]])
def test_a_wrong_score_is_named(score):
    with pytest.raises(UserError, match=r"The plug-in .*lambda.* where a number from 0 to 1"):
        audit(obedient, judge=lambda samples, rate: score)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("nowhere:tts", "ModuleNotFoundError"), ("mine:nothing", "AttributeError"), ("mine:np", "neither")],
)
def test_a_name_that_leads_to_no_model_is_explained(cli, name, cause):
    ran = cli("audit", "jobs.txt", "--model", name, "--out", "run")
    assert (ran.code, name in ran.err, cause in ran.err) == (2, True, True)
