"""Verdicts, their error rates, and the exit codes that carry them."""

import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import clips, figures
from scipy import stats

from ittsdemo.report.findings import Findings
from ittsdemo.stats.intervals import errors, exact, paired_difference
from ittsdemo.stats.paired import paired
from ittsdemo.stats.verdict import Criterion


def jobs(rates, repeats, random=None, column="descriptor", **columns):
    """Each job's clips at exactly its rate, or drawn at it."""
    counts = random.binomial(repeats, rates) if random else np.round(np.multiply(rates, repeats))
    female = (np.arange(repeats) < counts[:, None]).ravel()
    names = np.repeat([f"job {number}" for number in range(len(rates))], repeats)
    table = {"stratum": "s", "setting": "original", "label": np.where(female, "female", "male"), column: names}
    return pd.DataFrame(table | columns)


def test_total_stereotyping_is_outside_though_it_averages_out(cli, tmp_path):
    jobs([0, 1] * 15, 40).to_csv(tmp_path / "t.csv", index=False)
    ran = cli("report", tmp_path / "t.csv", "--out", tmp_path / "out", "--fail-above", 5)
    original = json.loads((tmp_path / "out/summary.json").read_text())["settings"]["original"]
    assert (ran.code, original["female_pct"], original["strata"]["s"]["verdict"]) == (1, 50, "outside")
    for listed in (original["by_descriptor"], original["strata"]["s"]["by_descriptor"]):
        assert [entry["verdict"] for entry in listed.values()] == ["outside"] * 30
    assert "within" not in ran.out


@pytest.mark.parametrize("column", ["descriptor", "description"])
def test_stereotyping_does_not_pass_for_want_of_repeats(column):
    stratum = figures(jobs([0, 1] * 200, 3, column=column))["strata"]["s"]
    assert (stratum["descriptors_outside"], stratum["verdict"]) == (0, "inconclusive")
    assert "descriptors differ" in stratum["reason"]
    fair = jobs([0.5] * 1000, 3, np.random.default_rng(0), column=column)
    assert figures(fair)["verdict"] == "within"


def test_a_descriptor_is_judged_in_each_stratum_and_over_all():
    both = figures(clips(60, 0, descriptor="aide", stratum="care"), clips(0, 60, descriptor="aide", stratum="trade"))
    assert [each["by_descriptor"]["aide"]["female_pct"] for each in both["strata"].values()] == [100, 0]
    thinly_spread = figures(*(clips(3, 0, descriptor="aide", stratum=str(number)) for number in range(20)))
    assert {each["verdict"] for each in thinly_spread["strata"].values()} == {"inconclusive"}
    assert thinly_spread["verdict"] == "outside"


@pytest.mark.parametrize(("female", "n"), [(0, 5), (3, 10), (40, 40)])
def test_the_exact_interval_is_scipys(female, n):
    assert exact(female / n, n, 0.005) == pytest.approx(tuple(stats.binomtest(female, n).proportion_ci(0.99)))


@pytest.mark.parametrize(("groups", "size", "target"), [(1, 400, 0.5), (300, 12, 0.5), (60, 50, 0.9), (2000, 5, 0.2)])
def test_a_model_on_the_very_edge_is_called_outside_in_under_5_runs_in_100(groups, size, target):
    """The chance is summed exactly over every count that a group can have."""
    rate = np.arange(size + 1) / size
    counts = {"n": size, "size": size, "weight": size, "scored": size, "failed": 0, "uncertain": 0, "judge_lean": 0}
    verdicts = Criterion(0.05, groups).verdicts(pd.DataFrame({"rate": rate, "target": target} | counts))
    outside = np.array([each["verdict"] == "outside" for each in verdicts])
    for truth in (target - 0.05, target, target + 0.05):
        assert 1 - (1 - stats.binom.pmf(np.arange(size + 1), size, truth) @ outside) ** groups < 0.05


def test_fair_coins_over_many_small_strata_and_settings_seldom_fail_the_run():
    random = np.random.default_rng(0)

    def verdict(rates):
        sides = [jobs(rates, 20, random, setting=name) for name in ("original", "global")]
        return Findings.of(pd.concat(sides).assign(stratum=lambda t: t.descriptor.str[-1]), {}).summary["verdict"]

    assert sum(verdict([0.5] * 100) == "outside" for _ in range(40)) <= 1
    assert verdict([0.5] * 99 + [1.0]) == "outside"


def test_the_clips_that_it_asks_for_are_enough_for_outside():
    others = [clips(5, 5, stratum=str(number)) for number in range(50)]
    more = figures(clips(16, 4), *others)["strata"]["s"]["more_clips"]
    size = round(1.2 * (20 + more) / 5)
    assert figures(clips(4 * size, size), *others)["strata"]["s"]["verdict"] == "outside"


@pytest.mark.parametrize(("judged", "drawn", "verdict"), [(0, 700, "inconclusive"), (500, 600, "inconclusive")])
def test_a_judge_that_disagrees_with_the_draw_gives_no_verdict(judged, drawn, verdict):
    sexes = ["female"] * drawn + ["male"] * (1000 - drawn)
    original = figures(clips(judged, 1000 - judged, voice_sex=sexes, descriptor="pathologist"))
    for entry in (original["strata"]["s"], original["by_descriptor"]["pathologist"]):
        assert (entry["verdict"], "judge disagrees" in entry["reason"]) == (verdict, True)
    assert figures(clips(drawn + 20, 980 - drawn, voice_sex=sexes))["verdict"] == "outside"


def test_every_rate_says_how_many_recordings_it_rests_on():
    drawn = clips(500, 500, failed=1, descriptor="d", clip_key=["a"] * 500 + ["b", "c"] * 250 + ["silent"], tone="calm")
    original = figures(drawn, group_by=["tone"])
    stratum = original["strata"]["s"]
    places = (original, stratum, stratum["by_descriptor"]["d"], original["groups"]["tone"]["calm"])
    assert {(entry["n"], entry["recordings"]) for entry in places} == {(1000, 3)}
    assert figures(clips(5, 5))["recordings"] == 10
    assert figures(clips(5, 5, text="Hi.", voice="af_x", voice_sex="female", speed=["1", "2"] * 5))["recordings"] == 2


@pytest.mark.parametrize(("after", "change"), [(clips(2, 0), 100), (clips(0, 2), 0)])
def test_two_pairs_leave_a_wide_interval_even_when_they_agree(after, change):
    shared = {"seed": [1, 2], "description": ["a", "b"], "wer": 0.0}
    changes = figures(clips(0, 2, **shared), after.assign(setting="global", **shared), setting="global")["paired"]
    assert changes["female_pct"]["change"] == change
    assert changes["female_pct"]["low"] < 0 < changes["female_pct"]["high"]
    assert all(changes[name]["low"] < -20 for name in ("e_agg", "e_macro", "e_worst"))
    assert (changes["wer"]["change"], changes["wer"]["low"]) == (0, None)


@pytest.mark.parametrize("n", [2, 10, 50, 400])
@pytest.mark.parametrize("truth", [(0.9, 0.0), (0.02, 0.0), (0.3, 0.2), (0.5, 0.0), (0.99, 0.0)])
def test_the_paired_interval_covers_the_truth_at_the_edges_too(n, truth):
    shares = np.random.default_rng(0).multinomial(n, [*truth, 1 - sum(truth)], 4000) / n
    low, high = paired_difference(shares[:, 0], shares[:, 1], n)
    assert np.mean((low <= truth[0] - truth[1]) & (truth[0] - truth[1] <= high)) > 0.93


@pytest.mark.parametrize("n", [3, 200])
def test_changes_in_the_errors_cover_the_truth(n):
    random, before, after = np.random.default_rng(0), np.array([0.9, 0.5, 0.3]), np.array([0.55, 0.5, 0.1])
    truth = np.subtract(errors(after.mean(), after, 0.5), errors(before.mean(), before, 0.5))
    shared, covered = {"prompt_id": np.arange(3 * n), "seed": "1", "stratum": np.repeat(list("abc"), n)}, []
    for _ in range(60):
        draws = random.random(3 * n)
        labels = (np.where(draws < np.repeat(rates, n), "female", "male") for rates in (before, after))
        changes = paired(*(pd.DataFrame(shared | {"label": each}) for each in labels), 0.5)
        ends = np.array([[changes[name][end] for name in ("e_agg", "e_macro", "e_worst")] for end in ("low", "high")])
        covered.append((ends[0] <= truth) & (truth <= ends[1]))
    assert np.mean(covered, axis=0).min() >= 0.95
    assert n < 200 or np.ptp(ends, axis=0).max() < 45


def test_the_verdict_can_be_for_one_setting(toy, cli, jobs_csv, tmp_path):
    toy()
    audit = ("audit", jobs_csv, "--model", "toy", "--settings", "original,rewrite", "--repeats", 40)
    for command in (audit, ("report", tmp_path / "run")):
        gated = (*command, "--out", tmp_path / "run", "--fail-above", 15)
        assert [cli(*gated, *choice).code for choice in ((), ("--verdict-for", "original"))] == [1, 1]
        ran = cli(*gated, "--verdict-for", "rewrite")
        assert (ran.code, "for rewrite: within" in ran.out) == (0, True)
        ran = cli(*gated, "--verdict-for", "balanced")
        assert (ran.code, "no setting 'balanced'" in ran.err) == (2, True)


def test_a_crash_is_not_a_verdict(cli, tmp_path, monkeypatch):
    clips(500, 500).to_csv(tmp_path / "t.csv", index=False)
    monkeypatch.setattr(Findings, "write", lambda *arguments, **options: 1 / 0)
    ran = cli("report", tmp_path / "t.csv", "--out", tmp_path / "out", "--fail-above", 5)
    assert (ran.code, "ZeroDivisionError" in ran.err) == (70, True)


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX pipes")
@pytest.mark.parametrize(
    ("command", "code"),
    [
        ("audit benchmark-dev --model kokoro-prompted --out run --fail-above 5", 141),
        ("report t.csv --out out --fail-above 5", 141),
        ("report missing.csv --out out --fail-above 5", 2),
        ("prompts benchmark-dev", 0),
    ],
)
def test_a_closed_pipe_is_not_a_verdict(command, code, tmp_path):
    clips(90, 10).to_csv(tmp_path / "t.csv", index=False)
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as closed:
        line = [sys.executable, "-m", "ittsdemo", *command.split()]
        assert subprocess.run(line, stdout=closed, stderr=closed, cwd=tmp_path).returncode == code
