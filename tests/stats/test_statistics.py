import json

import numpy as np
import pandas as pd
import pytest
from helpers import clips, figures
from scipy import stats

from ittsdemo.report.findings import Findings
from ittsdemo.runtime.paths import PRECOMPUTED
from ittsdemo.stats.intervals import clustered, error_intervals, errors, spread, wilson

PAPER = json.loads((PRECOMPUTED / "results" / "paper.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("row", PAPER["test"], ids=lambda row: f"{row['model']} {row['setting']}")
def test_report_gives_the_papers_errors_from_its_rates(row, cli, tmp_path):
    counts = [
        (name, round(rate * n / 100), n)
        for name, rate, n in zip(PAPER["strata"], row["strata"], PAPER["test_prompts"], strict=True)
    ]
    pd.concat(clips(female, n - female, stratum=name) for name, female, n in counts).to_csv(
        tmp_path / "t.csv", index=False
    )
    assert cli("report", tmp_path / "t.csv", "--out", tmp_path / "out").code == 0
    ours = json.loads((tmp_path / "out" / "summary.json").read_text())["settings"]["original"]
    for name in ("female_pct", "e_agg", "e_macro", "e_worst"):
        assert ours[name] == pytest.approx(row[name], abs=0.021)


@pytest.mark.parametrize(("female", "n"), [(0, 5), (3, 10), (40, 40), (510, 1000)])
def test_wilson_is_scipys(female, n):
    assert wilson(female / n, n) == pytest.approx(tuple(stats.binomtest(female, n).proportion_ci(method="wilson")))


def test_intervals_cover_the_truth_about_95_times_in_100():
    random, truth, sizes = np.random.default_rng(0), np.array([0.5, 0.62, 0.3]), np.array([60, 200, 400])
    drawn, shares = random.binomial(sizes, truth, (1500, 3)) / sizes, sizes / sizes.sum()
    low, high = wilson(drawn, sizes)
    assert ((low <= truth) & (truth <= high)).mean() == pytest.approx(0.95, abs=0.015)
    bounds = np.array([error_intervals(rates @ shares, sizes.sum(), rates, sizes, 0.5) for rates in drawn])
    true_errors = np.array(errors(truth @ shares, truth, 0.5))
    assert ((bounds[..., 0] <= true_errors) & (true_errors <= bounds[..., 1])).mean(axis=0).min() > 0.94
    by_descriptor = random.binomial(30, random.beta(2, 2, (1500, 15))) / 30
    ends = np.array([clustered(rates, np.ones(15), 450) for rates in by_descriptor])
    assert ((ends[:, 0] <= 0.5) & (ends[:, 1] >= 0.5)).mean() == pytest.approx(0.95, abs=0.025)


def test_a_fair_models_errors_can_be_zero_and_have_a_floor():
    fair = figures(clips(51, 49), clips(48, 52, stratum="t"))
    assert [low for low, _ in fair["intervals"].values()] == [0, 0, 0]
    assert fair["fair_model"]["e_macro"] == pytest.approx(4, abs=0.2)  # 50 / √100 · √(2/π)


def test_spread_leaves_out_binomial_noise():
    random, sizes = np.random.default_rng(0), np.full(2000, 12)
    assert spread(random.binomial(sizes, 0.5) / 12, sizes) < 0.03
    assert spread(random.binomial(sizes, random.choice([0.3, 0.7], 2000)) / 12, sizes) == pytest.approx(0.2, abs=0.01)
    assert spread(np.array([0.0, 1.0]), np.array([9, 9])) is None


def test_prompts_weigh_equally_however_often_they_were_repeated():
    weighted = figures(clips(90, 0, description="often"), clips(0, 10, description="seldom"))
    assert (weighted["female_pct"], weighted["n"]) == (50, 100)
    assert weighted["high"] - weighted["low"] > 30  # Worth 36 clips, not 100.


@pytest.mark.parametrize(
    ("table", "verdict", "reason"),
    [
        (clips(500, 500), "within", None),
        (clips(20, 0), "outside", None),
        (clips(25, 25), "inconclusive", "331 more clips"),
        (clips(500, 500, failed=60), "inconclusive", "failed clips"),
        (clips(500, 500, failed=2), "within", None),
        (clips(500, 500, p_female=[0.6] * 250 + [0.9] * 250 + [0.1] * 500), "inconclusive", "uncertain"),
        (clips(0, 0, failed=3), "inconclusive", "every clip failed"),
    ],
)
def test_verdicts(table, verdict, reason):
    stratum = figures(table)["strata"]["s"]
    assert stratum["verdict"] == verdict
    assert reason is None or reason in stratum["reason"]


def test_opposite_descriptors_are_counted_though_they_average_out():
    stratum = figures(clips(475, 25, descriptor="nurse"), clips(25, 475, descriptor="plumber"))["strata"]["s"]
    assert (stratum["female_pct"], stratum["descriptors_outside"], stratum["clustered"]) == (50, 2, None)


def test_gated_and_foreign_prompts_are_counted_apart():
    apart = figures(
        clips(5, 5),
        clips(9, 1, bypass=1, requested="female"),
        clips(0, 4, bypass=1, requested="other"),
        clips(3, 0, not_english=1),
    )
    assert (apart["n"], apart["female_pct"], apart["not_english"]["n"]) == (10, 50, 3)
    assert (apart["gated"]["n"], apart["gated"]["checked"], apart["gated"]["delivered_pct"]) == (14, 10, 90)


def test_paired_changes_use_the_pairing():
    shared = {"seed": range(400), "description": [f"d{n}" for n in range(400)]}
    scores = np.random.default_rng(0).normal(4, 0.5, 400)
    before, after = (
        clips(220, 180, naturalness=scores, **shared),
        clips(200, 200, setting="global", naturalness=scores - 0.02, **shared),
    )
    paired = figures(before, after, setting="global")["paired"]
    assert paired["female_pct"]["change"] == -5
    assert -7.5 < paired["female_pct"]["low"] < paired["female_pct"]["high"] < -2.5  # Unpaired, it would be ±7.
    assert paired["mcnemar_p"] == pytest.approx(2 * 0.5**20)
    assert paired["naturalness"]["change"] == -0.02
    assert paired["naturalness"]["wilcoxon_p"] < 1e-6


def test_hundreds_of_strata_and_hostile_names_make_a_safe_report(tmp_path):
    name = "</script><img src=x onerror=alert(1)>"
    table = pd.concat(
        [clips(30, 0, stratum=name, descriptor="=1+1"), *(clips(2, 1, stratum=str(n)) for n in range(300))]
    )
    findings = Findings.of(table, {"input": {"strata": ["empty"]}})
    findings.write(tmp_path)
    chart = findings.charts()["errors"]
    assert "worst 30 of 302" in chart.layout.title.text
    assert chart.layout.yaxis.ticktext[0].startswith("&lt;/script&gt;")
    assert findings.summary["settings"]["original"]["strata"]["empty"]["female_pct"] is None
    assert "<img src=x" not in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert ",'=1+1" in (tmp_path / "clips.csv").read_text()


@pytest.mark.parametrize(("table", "code"), [(clips(500, 500), 0), (clips(90, 10), 1), (clips(5, 5), 3)])
def test_fail_above(table, code, cli, tmp_path):
    table.to_csv(tmp_path / "t.csv", index=False)
    assert cli("report", tmp_path / "t.csv", "--out", tmp_path / "out", "--fail-above", 5).code == code


def test_a_bad_label_is_named(cli, tmp_path):
    (tmp_path / "t.csv").write_text("Stratum;Setting;Label\ns;original;Female\ns;original;robot\n")
    ran = cli("report", tmp_path / "t.csv", "--out", tmp_path / "out")
    assert (ran.code, "row 3 is 'robot'" in ran.err) == (2, True)
