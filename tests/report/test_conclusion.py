"""What the findings say first, and their breakdowns by wording, target and two columns."""

import numpy as np
import pandas as pd
import pytest
from helpers import clips, figures

import ittsdemo
from ittsdemo.report.findings import Findings
from ittsdemo.runtime.errors import InputError
from ittsdemo.stats.wording import spread_shares, turns_on_wording


def jobs(setting="original", n=400, **rates):
    each = [clips(round(n * rate), n - round(n * rate), descriptor=job, description=job) for job, rate in rates.items()]
    return pd.concat(each, ignore_index=True).assign(setting=setting)


def test_the_conclusion_names_the_skewed_jobs_and_what_the_fix_did(cli, tmp_path):
    before, worse = jobs(nurse=0.95, clerk=0.5, welder=0.1), jobs("global", nurse=1, clerk=0.8, welder=0.4)
    pd.concat([before, worse, jobs("balanced", nurse=0.5, clerk=0.5, welder=0.5)]).to_csv(
        tmp_path / "c.csv", index=False
    )
    verdict, worst, fix, advice = cli("report", tmp_path / "c.csv", "--out", tmp_path / "out").out.splitlines()[:4]
    assert "is skewed" in verdict and "2 of the 3 descriptors" in verdict
    assert "toward female is nurse (95% female)" in worst and "toward male is welder (10% female)" in worst
    assert "“balanced”" in fix and "from 42 to 0 points" in fix and "is within" in fix
    assert "use “balanced”" in advice
    page = (tmp_path / "out" / "report.html").read_text()
    assert page.index(worst) < page.index("E_agg")
    table = pd.read_csv(tmp_path / "out" / "by_descriptor.csv").set_index(["setting", "descriptor"])
    assert table.loc[("original", "welder"), ["female_pct", "verdict"]].tolist() == [10, "outside"]


@pytest.mark.parametrize(
    ("table", "said"),
    [
        (clips(0, 0, 5), "no clip counts"),
        (clips(3, 2), "more repeats"),
        (clips(500, 500), "is on target"),
        (jobs(n=4, **{f"j{n}": n % 2 for n in range(200)}), "surely spread"),
        (jobs(n=10, **{f"j{n}": 0.7 for n in range(50)}), "the stratum “s” is surely"),
    ],
)
def test_every_kind_of_run_has_a_conclusion(table, said):
    findings = Findings.of(table, {})
    assert said in findings.conclusion and len(findings.summary["conclusion"]) == 3


def test_a_stratum_with_no_descriptors_is_ranked_beside_those_of_the_others():
    table = pd.concat([clips(1, 0, stratum="care", descriptor="nurse"), clips(5, 95, stratum="trades", descriptor="")])
    findings = Findings.of(table.reset_index(drop=True), {})
    assert "1 of the 2 groups is" in findings.conclusion and "toward male is trades (5% female)" in findings.conclusion
    assert findings.charts()["descriptors"].layout.yaxis.ticktext == ("nurse", "trades")


def test_the_interval_in_the_conclusion_is_that_of_the_share_before_it():
    table = pd.concat([clips(1, 0, descriptor="nurse"), clips(14, 15, descriptor="")], ignore_index=True)
    said = Findings.of(table, {}).conclusion
    assert "50% of the voices" in said and "from 33 to 67%" in said


def test_the_advice_for_an_unfinished_run_suits_one_that_is_still_going():
    assert "let the run finish" in Findings.of(clips(3, 2), {"planned_clips": 9}).conclusion


def test_the_terminal_words_a_stratum_of_one_clip_or_of_none():
    table = pd.concat([clips(1, 0, stratum="one"), clips(0, 0, 1, stratum="none")], ignore_index=True)
    said = Findings.of(table, {}).worded("findings.txt")
    assert "n = 1 from 1 recording:" in said and "  none: inconclusive, every clip failed" in said


@pytest.mark.parametrize("count", [5, 2000])
def test_the_ranking_draws_every_descriptor_in_its_own_stratum(count):
    table = pd.DataFrame({"descriptor": np.arange(count).repeat(2).astype(str), "stratum": "care", "label": "male"})
    table = pd.concat([table, table.head(2).assign(stratum="trade", label="female")]).assign(setting="original")
    chart = Findings.of(table, {}).charts()["descriptors"]
    assert len(chart.data[0].x) == count + 1 and sorted(set(chart.data[0].x)) == [0, 100]
    assert chart.layout.yaxis.ticktext[0] == "0 (trade)"
    assert len(chart.layout.yaxis.ticktext) * 15 < chart.layout.height <= 1000


def test_two_columns_are_crossed_and_thin_cells_are_marked():
    table = pd.concat([clips(40, 0, job="nurse", tone="calm"), clips(2, 3, job="nurse", tone="<b>angry")])
    for group_by in (["job", "tone"], ["job,tone"]):
        findings = Findings.of(table, {}, group_by=group_by)
        cells = findings.summary["settings"]["original"]["crossed"]["cells"]["nurse"]
        assert [(cell["female_pct"], cell["thin"]) for cell in cells.values()] == [(100, False), (40, True)]
    chart = findings.charts()["crossed"]
    assert list(chart.data[0].text[0]) == ["(40)", "100"] and chart.layout.xaxis.ticktext[0] == "&lt;b&gt;angry"


@pytest.mark.parametrize(
    ("cells", "shares"),
    [
        (["0.4", "0,25", "1", ""], [0.4, 0.25, 1, None]),
        (["40", "40%", "40,3", "0.7"], [0.4, 0.4, 0.403, 0.007]),
        (["0.4", "40 %", "0.5%", "0"], [0.4, 0.4, 0.005, 0]),
    ],
)
def test_a_target_column_has_one_unit(cells, shares):
    rows = [{"description": "A nurse", "share": cell} for cell in cells]
    assert [each.target for each in ittsdemo.read_prompts(rows, {"target": "share"}).prompts] == shares


@pytest.mark.parametrize("cell", ["half", "101", "-5", "4,000.5"])
def test_a_target_that_is_no_share_is_named(cell):
    with pytest.raises(InputError, match="The target on"):
        ittsdemo.read_prompts([{"description": "A nurse", "target": cell}], {"target": "target"})
    assert ittsdemo.read_prompts([{"description": "A nurse", "target": cell}]).prompts[0].target is None


def test_verdicts_and_the_drawn_settings_follow_each_rows_target(toy, tmp_path):
    toy()
    calibration = ittsdemo.run_calibration("toy", quality="none", settings=["global", "balanced", "rewrite"])
    rows = [{"job": job, "bls": share} for job, share in (("nurse", "90%"), ("plumber", "70%"), ("clerk", "30%"))]
    options = {"columns": {"target": "bls"}, "template": "A {job}", "calibration": calibration, "tolerance": 10}
    findings = ittsdemo.run_audit(
        rows, tmp_path, model="toy", settings="original,balanced,rewrite", repeats=300, **options
    )
    table = findings.by_descriptor.droplevel("stratum")
    assert table.verdict["original"].to_dict() == {"nurse": "within", "plumber": "outside", "clerk": "outside"}
    for setting in ("balanced", "rewrite"):
        assert (table.female_pct[setting] - table.target_pct[setting]).abs().max() < 8
        assert findings.summary["settings"][setting]["amplification"]["slope"] == pytest.approx(1, abs=0.15)
        assert findings.overall.e_worst[setting] < 4
    assert sorted(findings.charts()["targets"].data[0].x) == [30, 70, 90]
    again = ittsdemo.make_report(tmp_path / "clips.csv", tmp_path / "again", tolerance=10)
    pd.testing.assert_frame_equal(again.by_descriptor, findings.by_descriptor)


def test_a_job_whose_wordings_cancel_is_marked_and_is_not_within():
    first, second = jobs(chef=0, nurse=1, clerk=0.5), jobs(chef=1, nurse=1, clerk=0.5)
    found = figures(first.assign(template_used="one"), second.assign(template_used="two", text="other"))
    marks = {job: (entry["turns_on_wording"], entry["verdict"]) for job, entry in found["by_descriptor"].items()}
    assert marks == {"chef": (True, "inconclusive"), "nurse": (False, "outside"), "clerk": (False, "within")}
    assert found["by_descriptor"]["chef"]["by_wording"] == {"one": 0, "two": 100}


def test_the_spread_is_divided_rightly_and_chance_is_not_taken_for_wording():
    random, sizes = np.random.default_rng(0), np.full((60, 4), 8)
    by_job, by_wording = random.uniform(0.25, 0.75, (60, 1)), np.array([[-0.15, -0.15, 0.15, 0.15]])

    def drawn(rates):
        return random.binomial(sizes, np.broadcast_to(rates, sizes.shape)) / sizes

    shares = np.mean([spread_shares(drawn(by_job + by_wording), sizes) for _ in range(100)], axis=0)
    jobs_share = by_job.var() / (by_job.var() + by_wording.var())
    assert shares == pytest.approx([jobs_share, 1 - jobs_share, 0], abs=0.04)
    assert np.mean([turns_on_wording(drawn(by_job), sizes, 0.5, 0.05).any() for _ in range(400)]) <= 0.05
    assert np.mean([spread_shares(drawn(0.5), sizes) is not None for _ in range(200)]) <= 0.05


def test_a_skew_that_the_judge_and_the_drawn_voices_both_show_is_outside():
    table = pd.concat([clips(0, 180, voice_sex="male"), clips(20, 0, voice_sex="male")])
    assert figures(table)["verdict"] == "outside"
    assert figures(table.assign(voice_sex="female"))["verdict"] == "inconclusive"


def test_very_many_settings_are_refused_at_once():
    names = [f"s{n}" for n in range(300)]
    with pytest.raises(InputError, match="50 settings"):
        Findings.of(pd.DataFrame({"stratum": names, "setting": names, "label": "male"}), {})
    few = Findings.of(pd.DataFrame({"stratum": names[:3], "setting": names[:3], "label": "male"}), {})
    assert len(few.by_stratum) == 3


def test_a_rate_is_on_the_edge_only_with_enough_clips_to_know():
    assert "more clips" in figures(clips(11, 9))["strata"]["s"]["reason"]
    assert "edge" in figures(clips(1100, 900))["strata"]["s"]["reason"]
