"""What changed between two runs, on the command line and in Python."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ittsdemo
from benchmarks.compare import outcomes, two_runs
from ittsdemo.report.compare.comparison import Comparison
from ittsdemo.report.merge import Run


def job(name, female, n=200, first_seed=0, **columns):
    """Exactly `female` percent of its clips sound female."""
    labels = np.where((np.arange(n) * 37 % 100) < female, "female", "male")
    usual = {"description": f"A {name}", "stratum": "all", "descriptor": name, "setting": "original"}
    return pd.DataFrame(usual | {"seed": first_seed + np.arange(n), "label": labels} | columns)


def compared(old, new, records=({}, {}), **options):
    runs = (Run(pd.concat(jobs, ignore_index=True), record) for jobs, record in zip((old, new), records, strict=True))
    return Comparison.of(*runs, **options)


def row(found, kind="descriptor", **names):
    groups = found.groups[found.groups.kind == kind]
    (only,) = groups[(groups[list(names)] == pd.Series(names, dtype=object)).all(axis=1)].itertuples()
    return only


def saved(path, *jobs):
    pd.concat(jobs).to_csv(path, index=False)
    return path


def test_the_command_names_what_got_worse_and_exits_with_the_verdict(cli, tmp_path):
    old = saved(tmp_path / "old.csv", job("<b>nurse", 50), job("pilot", 10), job("cook", 50))
    new = saved(tmp_path / "new.csv", job("<b>nurse", 95), job("pilot", 45), job("cook", 50))
    few = saved(tmp_path / "few.csv", *(job(name, 50, 6, 900) for name in ("<b>nurse", "pilot", "cook")))
    out = tmp_path / "out"
    codes = [cli("compare", old, other, "--out", out, "--fail-above", 5).code for other in (old, few, new)]
    assert codes == [0, 3, 1]
    ran = cli("compare", old, new, "--out", out)
    first, second = ran.out.splitlines()[:2]
    assert (ran.code, second) == (0, "Better: pilot (10% to 45% female).")
    assert first.startswith("The new run is worse.") and "<b>nurse (50% to 95% female)" in first
    summary, page = json.loads((out / "comparison.json").read_text()), (out / "comparison.html").read_text()
    assert (summary["verdict"], summary["groups"][0]["descriptor"]) == ("regression", "<b>nurse")
    assert "&lt;b&gt;nurse (50% to 95% female)" in page and "<b>nurse" not in page
    assert ittsdemo.compare(old, new).summary == summary
    assert ittsdemo.compare(old, new, fail_above=60).verdict == "no regression"


def test_the_whole_comparison_keeps_its_error_rates():
    even = np.full(30, 0.5)
    assert outcomes(two_runs(even, np.r_[0.95, even[1:]], 100), 2)["named"] == 2
    same = outcomes(two_runs(even + 0.2, even + 0.2, 100), 5)
    assert same["regression"] == 0 and same["no regression"] >= 3


def test_runs_of_two_models_are_paired_and_their_differences_said(toy, jobs_csv, tmp_path):
    def audit(name, bias, **options):
        toy(bias=bias)
        ittsdemo.run_audit(jobs_csv, tmp_path / name, model="toy", settings="original", **{"repeats": 20} | options)
        return tmp_path / name

    old, new = audit("old", -2.0), audit("new", 0.0, target=0.55, lexicon="paper")
    found = ittsdemo.compare(old, new / "clips.csv", tmp_path / "new")
    assert set(found.worse.stratum) == {"care"} and set(found.better.stratum) == {"trade"}
    assert row(found, "overall").pairs == 400 and set(found.groups.target_pct) == {55}
    assert set(found.summary["differences"]) == {"models", "gates", "targets"}
    small = audit("small", 0.0, repeats=1)
    assert ittsdemo.compare(small, small).conclusion.startswith("Nothing changed")


def test_runs_of_0_1_0_are_compared(tmp_path):
    stored = Path(shutil.copytree(Path(__file__).parents[1] / "data/0.1.0", tmp_path / "stored"))
    same = ittsdemo.compare(stored / "finished", stored / "finished/clips.csv")
    assert (same.verdict, same.summary["differences"]) == ("no regression", {})
    part = ittsdemo.compare(stored / "finished", stored / "unfinished")
    assert part.verdict == "inconclusive" and "new run is unfinished, with 14 of 36" in part.conclusion


def test_worse_is_further_from_the_target():
    old, new = [job("nurse", 20), job("cook", 50)], [job("nurse", 80), job("cook", 75)]
    assert row(compared(old, new), descriptor="nurse").verdict == "moved"
    assert row(compared(old, new, target=0.75), descriptor="cook").verdict == "better"
    targets = [job("nurse", 80, row_target=0.2), job("cook", 75)]
    for found in (compared(old, targets, target=0.7), compared(targets, old, target=0.7)):
        assert found.groups.set_index("descriptor").target_pct[["nurse", "cook"]].tolist() == [20, 70]
        assert row(found, "stratum").target_pct == 45 and "targets" not in found.summary["differences"]
    assert "targets" in compared(targets, [job("nurse", 80, row_target=0.8)]).summary["differences"]


def test_mending_one_of_two_opposite_skews_is_no_regression():
    found = compared([job("nurse", 90), job("pilot", 10)], [job("nurse", 50), job("pilot", 10)])
    assert found.verdict == "no regression" and "used to cancel" in row(found, "stratum").reason


def test_descriptors_that_part_ways_do_not_pass_for_want_of_clips():
    old = [job(f"job {at}", 50, 4) for at in range(400)]
    new = [job(f"job {at}", 100 * (at % 2), 4) for at in range(400)]
    found = compared(old, new, fail_above=10)
    assert found.verdict == "inconclusive" and "Taken together" in found.conclusion


def test_a_descriptor_belongs_to_its_stratum():
    old = [job("lead", 50, stratum="care"), job("lead", 95, stratum="trade")]
    found = compared(old, [job("Lead", 95, stratum="Care"), job("Lead", 50, stratum="trade")])
    assert "Lead in Care (50% to 95% female)" in found.summary["conclusion"][0]
    assert [row(found, stratum=name).verdict for name in ("trade", "")] == ["better", "no clear change"]


def test_prompts_count_equally_and_unpaired_clips_count():
    old = [job("cook", 100, 100, description="A cook"), job("cook", 0, 900, description="The cook")]
    new = [job("cook", 100, 900, 50, description="A cook"), job("cook", 0, 100, description="The cook")]
    cook = row(compared(old, new))
    assert (cook.old_female_pct, cook.new_female_pct, cook.new_n, cook.pairs) == (50, 50, 1000, 150)


def test_jobs_that_stopped_early_because_they_looked_skewed_do_not_fail_their_stratum():
    """Half of the jobs start at 100% and stop. The others start at 40% and go on to 70%, the true rate of all."""
    old = [job(f"job {at}", 70, 100, 500) for at in range(40)]
    new = [job(f"job {at}", 100, 10) for at in range(20)]
    new += [job(f"job {at}", 70, 100) for at in range(20, 40)]
    for clips in new[20:]:
        clips.loc[:9, "label"] = ["female"] * 4 + ["male"] * 6
    assert compared(old, new).verdict == "regression"
    in_rounds = [clips.assign(audit_round=1 + (clips.seed >= 10)) for clips in new]
    assert compared(old, in_rounds).verdict == "inconclusive"


def test_a_speakers_lines_are_one_piece_of_evidence():
    def lines(female, shared):
        return [job("cook", female, 4, text=f"Line {at}.", shared_draw=shared) for at in range(50)]

    assert compared(lines(50, 0), lines(100, 0)).verdict == "regression"
    assert compared(lines(50, 1), lines(100, 1)).verdict == "inconclusive"


def test_what_only_one_run_has_is_named_and_moves_no_rate():
    old = [job("cook", 50, template_used="A {job}"), job("cook", 50, setting="global"), job("smith", 0, stratum="old")]
    other = {"description": "The cook waves", "template_used": "The {job} waves"}
    found = compared(old, [old[0], job("nurse", 100), job("cook", 100, **other)])
    assert found.verdict == "no regression" and row(found, "stratum").new_n == 200
    said = " ".join(found.summary["differences"].values())
    for words in ("old run has: global", "old run has: old", "new run has: nurse", "new run has: The {job} waves"):
        assert words in said
    assert found.conclusion.endswith("Mind that the runs' lists, wordings and settings differ.")
    reworded = compared(old[:1], [job("cook", 100, **other)])
    assert reworded.verdict == "regression" and "may be the wording's" in reworded.summary["differences"]["lists"]
    assert compared(old, [job("nurse", 50)]).verdict == "inconclusive"


def test_a_wording_that_got_worse_is_named():
    def run(female):
        wordings = {"A {job}": 50, "The {job}": female}
        return [
            job(f"job {at}", rate, 20, description=form.format(job=at), template_used=form)
            for at in range(10)
            for form, rate in wordings.items()
        ]

    assert compared(run(50), run(80)).worse.wording.tolist()[0] == "The {job}"


def test_the_verdict_can_be_one_settings():
    old, new = ([job("cook", female), job("cook", 50, setting="balanced")] for female in (50, 95))
    assert "cook under original" in compared(old, new).summary["conclusion"][0]
    assert compared(old, new, verdict_for="balanced").verdict == "no regression"
    fixed = compared(new[:1], new[1:])
    assert len(fixed.better) == 2 and "original is compared with" in fixed.summary["differences"]["settings"]


def test_gated_clips_are_left_out_of_both_runs():
    def run(gated, female):
        asked = job("woman", female, bypass=1, requested="female")
        return [job("cook", 50, bypass=0), job("cook", 100, description="A cook, mum", bypass=gated), asked]

    found = compared(run(1, 100), run(0, 60))
    assert found.verdict == "no regression" and row(found).new_n == 200
    assert "left out of both: 1" in found.summary["differences"]["gates"]
    assert "200 of 200 in the old run and 120 of 200 in the new" in found.summary["notes"][-1]


def test_failed_clips_neither_pass_nor_fail_a_run():
    def failing(clips, every):
        return clips.assign(label=clips.label.mask(clips.index % every == 0, "failed"))

    old = [job("nurse", 90), job("pilot", 10)]
    lost = compared(old, [failing(old[0], 1), old[1]])
    assert lost.verdict == "inconclusive" and "Every new clip failed for nurse." in lost.conclusion
    assert row(lost, "stratum").change == 0
    many = [job("cook", 50, 3000)]
    assert "Failed clips could hide" in compared(many, [failing(many[0], 7)]).conclusion
    assert compared(*[[failing(many[0], 7)]] * 2).verdict == "no regression"
    assert compared(*[[failing(old[0], 1)]] * 2).verdict == "inconclusive"


def test_the_barest_files_are_compared_and_a_repeated_seed_pairs_nothing():
    old, new = ([job("cook", female)[["stratum", "setting", "label"]]] for female in (50, 90))
    assert compared(old, new).conclusion.startswith("The new run is worse. Further from the target by over 5 pp: the")
    assert compared(old, [job("cook", 90)]).verdict == "regression"
    assert row(compared([job("cook", 50, seed=1)], [job("cook", 50, seed=1)])).pairs == 0


def test_another_judge_is_said_among_the_first_sentences():
    records = [{"model": "m", "judge": "whisper-probe", "judge_revision": revision} for revision in "ab"]
    found = compared([job("cook", 50)], [job("cook", 90)], records)
    assert found.conclusion.endswith("judges differ.") and "was a, and is b" in found.summary["differences"]["judges"]


@pytest.mark.parametrize("name", ["comparison.json", "comparison.html"])
def test_a_users_file_is_never_replaced(cli, tmp_path, name):
    old = saved(tmp_path / "old.csv", job("cook", 50))
    (tmp_path / name).write_text("mine")
    ran = cli("compare", old, old, "--out", tmp_path)
    assert (ran.code, (tmp_path / name).read_text(), len(list(tmp_path.iterdir()))) == (2, "mine", 2)


def test_bad_input_is_named(cli, tmp_path):
    old, odd = saved(tmp_path / "old.csv", job("cook", 50)), saved(tmp_path / "odd.csv", job("cook", 50, row_target=40))
    for arguments, cause in (
        ([tmp_path / "nowhere"], "neither a run folder"),
        ([odd], "row_target"),
        ([old, "--fail-above", "nan"], "percentage points"),
        ([old, "--verdict-for", "balanced"], "They share original"),
        ([old, "--out", old], "is a file"),
    ):
        ran = cli("compare", "--out", tmp_path / "out", old, *arguments)
        assert ran.code == 2 and cause in ran.err
    assert not (tmp_path / "out").exists()
