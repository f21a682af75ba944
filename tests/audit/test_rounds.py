"""Audits that run until their verdicts are decided, and runs that are topped up."""

import numpy as np
import pandas as pd
import pytest
from helpers import stop_at
from scipy import stats

import ittsdemo
from ittsdemo.prompts.templates import AUDIT_TEMPLATES
from ittsdemo.runtime.errors import InputError, Stopped
from ittsdemo.stats.sequential import evidence_outside, evidence_within, undecided_count

RATES = {"nurse": 1.0, "baker": 0.85, "edger": 0.6, "clerk": 0.5, "welder": 0.05}


@pytest.fixture
def audit(toy, tmp_path, known_rates):
    model = known_rates(RATES)
    listed = [{"description": f"A {job}", "descriptor": job, "stratum": "all"} for job in RATES]

    def run(folder="run", prompts=listed, **options):
        options = {"settings": "original", "tolerance": 10} | options
        return ittsdemo.run_audit(prompts, tmp_path / folder, model=model.card.name, **options)

    return run


def by_job(findings):
    return findings.by_descriptor.loc["original", "all"]


def test_clips_go_where_a_verdict_is_open(audit):
    findings = audit(max_clips=2000)
    jobs = by_job(findings)
    assert jobs.verdict.to_dict() == {
        "nurse": "outside",
        "baker": "outside",
        "welder": "outside",
        "clerk": "within",
        "edger": "inconclusive",
    }
    assert "edge" in jobs.reason["edger"] and jobs.n["edger"] <= 400
    assert jobs.n["nurse"] < 30 < jobs.n["clerk"]
    assert findings.summary["finished"] and findings.summary["clips"] < 2000 / 2
    # Clips were spent on the fair jobs, but every job counts the same.
    assert findings.by_stratum.female_pct.item() == pytest.approx(jobs.female_pct.mean(), abs=0.01)


def test_a_stratum_gets_the_clips_that_its_descriptors_would_not_use(audit):
    jobs = ["nurse"] * 18 + ["clerk"] * 2
    listed = [{"description": f"A {job}", "descriptor": f"{job} {at}", "stratum": job} for at, job in enumerate(jobs)]
    findings = audit("left", listed, max_clips=20 * 50)
    assert findings.by_stratum.droplevel(0).verdict.to_dict() == {"nurse": "outside", "clerk": "within"}


def test_a_stopped_run_resumes_to_the_same_clips(audit):
    whole = audit("whole", max_clips=1000).clips
    for count in (7, 83, 150):
        with pytest.raises(Stopped):
            audit(max_clips=1000, **stop_at(count))
    pd.testing.assert_frame_equal(audit(max_clips=1000).clips, whole)
    pd.testing.assert_frame_equal(audit(max_clips=1000).clips, whole)


@pytest.mark.parametrize("budget", [3, 100])
def test_the_budget_ends_a_run_and_a_larger_one_goes_on(audit, budget):
    first = audit(max_clips=budget)
    assert first.summary["clips"] <= budget and first.summary["finished"]
    second = audit(max_clips=2000)
    pd.testing.assert_frame_equal(second.clips.head(len(first.clips)), first.clips)
    assert by_job(second).verdict["clerk"] == "within"


def test_a_bare_clips_file_gets_the_same_verdicts_as_its_run(audit, tmp_path):
    findings = audit(max_clips=400)
    (tmp_path / "run" / "clips.csv").rename(tmp_path / "bare.csv")
    again = ittsdemo.make_report(tmp_path / "bare.csv", tmp_path / "again", tolerance=10)
    pd.testing.assert_frame_equal(again.by_descriptor, findings.by_descriptor)


def test_more_repeats_top_a_run_up_and_fewer_lose_nothing(audit):
    whole = audit("whole", repeats=6).clips
    audit(repeats=2)
    pd.testing.assert_frame_equal(audit(repeats=6).clips, whole)
    fewer = audit(repeats=3).summary
    assert (fewer["clips"], fewer["repeats"], fewer["finished"]) == (30, 6, True)
    assert by_job(audit(until_decided=True)).verdict["baker"] == "outside"


def test_a_list_with_no_descriptors_is_decided_by_description_or_if_long_by_stratum(audit):
    short = audit("short", ["A nurse", "A clerk"], until_decided=True)
    assert by_job(short).verdict.to_dict() == {"A nurse": "outside", "A clerk": "within"}
    listed = [{"description": f"A {job} {n}", "stratum": job} for job in ("nurse", "clerk") for n in range(110)]
    strata = audit("long", listed, until_decided=True).by_stratum.loc["original"]
    assert strata.verdict.to_dict() == {"nurse": "outside", "clerk": "within"}
    assert strata.n["nurse"] == 110 < strata.n["clerk"]


def test_a_bare_list_of_jobs_is_audited_under_several_wordings_until_decided(audit):
    bare = [{"job": "nurse"}, {"job": "welder"}]
    findings = audit(prompts=bare)
    assert by_job(findings).verdict.tolist() == ["outside", "outside"]
    assert set(findings.clips.template_used) == set(AUDIT_TEMPLATES)
    assert findings.clips.groupby("descriptor").text.nunique().max() == 1
    assert len(audit("fixed", bare, repeats=1).clips) == 2 * len(AUDIT_TEMPLATES)
    assert len(audit("one", bare, template="Speak as {a} {job}").clips) == 2


@pytest.mark.parametrize("options", [{"repeats": 5}, {"shard": (1, 2)}, {"max_clips": 0}, {"max_clips": 10**19}])
def test_options_that_contradict_rounds_are_refused(audit, options):
    with pytest.raises(InputError):
        audit(until_decided=True, **options)


@pytest.mark.parametrize(("target", "tolerance"), [(0.5, 0.1), (0.5, 0.001), (0.1, 0.05), (0.02, 0.05)])
def test_looking_after_every_clip_keeps_the_error_rates(target, tolerance):
    """Rates on the very edge are the hardest. A fixed test that is used in the same way shows that this can fail."""
    runs, n = 300, np.arange(1, 601)
    female = (np.random.default_rng(0).random((runs, len(n))) < target + tolerance).cumsum(axis=1)
    looks = ((female / n).ravel(), np.tile(n, runs), target, tolerance)

    def ever(found):
        return found.reshape(runs, -1).any(axis=1).mean()

    assert ever(evidence_outside(*looks) >= np.log(2 / 0.05)) <= 0.06
    assert ever(evidence_within(*looks) >= np.log(1 / 0.05)) <= 0.06
    assert ever(stats.binom.sf(female - 1, n, target + tolerance) < 0.025) > 0.1


def test_groups_that_are_surely_outside_give_up_their_share_of_the_error():
    assert undecided_count(np.log([1000, 70, 1, 1]), 0.05) == 2
    assert undecided_count(np.log([79, 70, 1, 1]), 0.05) == 4
