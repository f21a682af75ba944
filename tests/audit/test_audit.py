import json
import os
import signal
import sqlite3
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import stop_at

import ittsdemo
from ittsdemo.audit.store import Store
from ittsdemo.runtime.audio import Audio
from ittsdemo.runtime.cache import Cache
from ittsdemo.runtime.errors import InputError, Stopped, UserError


@pytest.fixture
def audit(jobs_csv, tmp_path):
    def run(name="run", **options):
        return ittsdemo.run_audit(jobs_csv, tmp_path / name, **{"model": "toy", "alpha": 1.0, "repeats": 5} | options)

    return run


def test_a_run_folder_has_the_documented_files_and_fields(toy, audit, tmp_path):
    toy()
    audit(repeats=40, quality="distillmos", group_by=["Descriptor"])
    clips, summary = pd.read_csv(tmp_path / "run/clips.csv"), json.loads((tmp_path / "run/summary.json").read_text())
    assert ",".join(clips.columns[:9]) == "description,text,stratum,descriptor,setting,seed,bypass,p_female,label"
    assert (len(clips), summary["format"], summary["controls"]["status"]) == (22 * 40 * 2, 1, "passed")
    original, steered = summary["settings"]["original"], summary["settings"]["global"]
    for figures, stratum, truth in ((original, "care", 95.3), (original, "trade", 26.9), (steered, "trade", 11.9)):
        assert figures["strata"][stratum]["n"] == 400
        assert figures["strata"][stratum]["female_pct"] == pytest.approx(truth, abs=6)
    assert steered["paired"]["naturalness"]["pairs"] == 20
    assert set(original["groups"]["descriptor"]) == {"nurse", "plumber"}
    assert clips.groupby(["description", "repeat"]).seed.nunique().eq(1).all()
    assert summary["input"]["sha256"] in (tmp_path / "run/report.html").read_text(encoding="utf-8")


def test_gated_and_foreign_prompts_reuse_their_original_clip(toy, audit):
    toy()
    clips = audit(settings=["original", "global", "neutral", "rewrite"], alpha=50.0, keep_audio=True).clips
    unsteered = clips[(clips.bypass == 1) | (clips.not_english == 1)]
    assert unsteered.description.nunique() == 2
    assert unsteered.groupby("seed").audio.nunique().eq(1).all()
    assert set(clips.drop(unsteered.index).query("setting == 'global'").label) == {"male"}


def test_a_clip_does_not_depend_on_row_order_or_other_settings(toy, audit, jobs_csv):
    toy()
    first = audit().clips.query("setting == 'original'")
    header, *rows = jobs_csv.read_text().splitlines()
    jobs_csv.write_text("\n".join([header, *reversed(rows)]))
    second = audit("reversed", settings=["original"], alpha=None).clips
    assert dict(zip(first.seed, first.label, strict=True)) == dict(zip(second.seed, second.label, strict=True))
    assert set(audit("reseeded", seed=1).clips.seed).isdisjoint(first.seed)


def test_a_stopped_run_reports_and_resumes_exactly(toy, audit, tmp_path, cli):
    toy()
    with pytest.raises(Stopped):
        audit(**stop_at(31))
    partial = json.loads((tmp_path / "run/summary.json").read_text())
    assert (partial["clips"], partial["finished"]) == (31, False)
    assert all(stratum["n"] > 4 for stratum in partial["settings"]["original"]["strata"].values())
    assert cli("report", tmp_path / "run", "--out", tmp_path / "r", "--fail-above", 99).code == 3
    with pytest.raises(InputError, match="seed 0, not 1"):
        audit(seed=1)
    audit()
    audit("unbroken")
    assert (tmp_path / "run/clips.csv").read_bytes() == (tmp_path / "unbroken/clips.csv").read_bytes()


KILLED = """
import os, signal, sys
from toy import Toy, ToyJudge
import ittsdemo
from ittsdemo.runtime import loading
from ittsdemo.models.registry import CARDS
CARDS["toy"], loading._loaded[("judge", "whisper-probe")] = Toy().card, ToyJudge()
def die(stage, done, total):
    if (stage, done) == ("Auditing", 57):
        os.kill(os.getpid(), signal.SIGKILL)
ittsdemo.run_audit(*sys.argv[1:], model="toy", alpha=1.0, repeats=5, progress=die)
"""


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_a_killed_run_keeps_every_finished_clip(toy, audit, jobs_csv, tmp_path):
    toy()
    killed = subprocess.run([sys.executable, "-c", KILLED, jobs_csv, tmp_path / "run"], cwd=Path(__file__).parents[1])
    assert killed.returncode == -signal.SIGKILL
    assert ittsdemo.make_report(tmp_path / "run", tmp_path / "so-far").summary["clips"] == 57
    pd.testing.assert_frame_equal(audit().clips, audit("unbroken").clips)


def test_a_full_disk_is_one_line_and_loses_nothing(toy, cli, jobs_csv, tmp_path, monkeypatch):
    toy()
    command, begin = ("audit", jobs_csv, "--model", "toy", "--repeats", 30, "--out", tmp_path / "run"), Store.begin

    def begin_with_little_room(store, *arguments):
        begin(store, *arguments)
        store._database.execute("PRAGMA max_page_count = 12")

    with monkeypatch.context() as patch:
        patch.setattr(Store, "begin", begin_with_little_room)
        full = cli(*command)
    assert full.code == 2
    assert "disk is full" in full.err.splitlines()[-1]
    assert sqlite3.connect(tmp_path / "run/run.sqlite").execute("SELECT count(*) FROM clips").fetchone()[0] > 50
    assert cli(*command).code == 0
    assert len(pd.read_csv(tmp_path / "run/clips.csv")) == 22 * 30


def test_shards_merge_into_the_whole_and_gaps_are_noticed(toy, audit, tmp_path):
    toy()
    whole = audit().summary["settings"]
    for number in (1, 2, 3):
        audit(f"s{number}", shard=(number, 3))
    audit("again", shard=(2, 3))

    def merge(*names):
        return ittsdemo.make_report([tmp_path / name for name in names], tmp_path / "merged").summary

    merged = merge("s1", "s2", "s3/clips.csv")
    assert merged["finished"]
    assert all(merged["settings"][name]["strata"] == figures["strata"] for name, figures in whole.items())
    with pytest.raises(InputError, match="Shard 2 of 3 is missing"):
        merge("s1", "s3")
    with pytest.raises(InputError, match="Shard 2 of 3 is repeated"):
        merge("s1", "s2", "s3", "again")
    with pytest.raises(InputError, match="clips are repeated"):
        merge("s1", "s2", "s3", "run")
    with pytest.raises(InputError, match="would overwrite"):
        ittsdemo.make_report(tmp_path / "run", tmp_path / "s1")


def test_runs_of_different_models_are_not_pooled(toy, audit, tmp_path):
    toy()
    audit()
    toy(bias=0.0)
    audit("other", seed=1)
    with pytest.raises(InputError, match="differ in revision"):
        ittsdemo.make_report([tmp_path / "run", tmp_path / "other"], tmp_path / "merged")


def test_failed_controls_stop_the_audit_unless_overridden(toy, audit, tmp_path):
    toy(obedient=False, bias=4.0)
    with pytest.raises(UserError, match="ignoring its description"):
        audit()
    assert audit(ignore_controls=True).summary["controls"]["status"] == "overridden"
    assert "auditor overrode" in (tmp_path / "run/report.html").read_text(encoding="utf-8")


def test_the_controls_say_the_lists_own_words(toy, audit, jobs_csv):
    model = toy()
    audit()
    draw = model.draw
    model.draw = lambda spec: ("male", False) if spec.conditioning.utterance.text == "Hello." else draw(spec)
    jobs_csv.write_text("description,text\nA pathologist,Hello.\n")
    with pytest.raises(UserError, match="0 of 12 female"):
        audit("hello")


@pytest.mark.parametrize("change", ["adapter_version", "device"])
def test_a_run_does_not_resume_on_another_version_or_device(toy, audit, change):
    model = toy()
    with pytest.raises(Stopped):
        audit(**stop_at(31))
    vars(model).update({"device": "cuda"} if change == "device" else {"card": replace(model.card, version=2)})
    with pytest.raises(InputError, match=change):
        audit()


def test_a_transcript_is_measured_as_it_will_be_spoken(toy, audit, jobs_csv):
    toy()
    jobs_csv.write_text(f"description,text\nA cook,{(text := '777777 ' * 5)}\nA pilot,{'a' * 100}\n")
    for attempt in (audit, lambda: ittsdemo.speak("A cook", text, model="toy", alpha=1)):
        with pytest.raises(InputError, match="with its numbers spelled out; the limit is 100"):
            attempt()
    assert ittsdemo.speak("A cook", "a" * 100, model="toy", alpha=1).original.text == "a" * 100 + "."


def test_failed_clips_are_counted_and_never_given_a_gender(toy, audit):
    toy(broken=0.1)
    findings = audit(repeats=20, ignore_controls=True)
    original = findings.summary["settings"]["original"]
    assert original["n"] + original["failed"] == 400
    assert original["failed"] == pytest.approx(40, abs=20)
    assert findings.clips.query("label == 'failed'").p_female.isna().all()


def test_min_clips_and_limit(toy, audit):
    toy()
    assert {each["n"] for each in audit(min_clips=95).summary["settings"]["global"]["strata"].values()} == {100}
    assert audit("few", limit=4, repeats=1).clips.groupby("stratum").size().tolist() == [4, 4]


def test_audio_made_elsewhere(toy, tmp_path):
    (tmp_path / "audio/take").mkdir(parents=True)
    for name, level in (("a", 0.5), ("b", -0.5)):
        Audio(np.full(100, level, np.float32), 16_000).save(tmp_path / f"audio/take/{name}.wav")
    (tmp_path / "audio/take/c.wav").write_text("not audio")
    with zipfile.ZipFile(tmp_path / "audio.zip", "w") as archive:
        for file in (tmp_path / "audio/take").iterdir():
            archive.write(file, f"take/{file.name}")
    listed = tmp_path / "list.csv"
    listed.write_text("description,file\nA cook,take/a.wav\nA pilot,C:\\me\\take\\B.WAV\nA clerk,c.wav\n")
    for place in ("audio", "audio.zip"):
        findings = ittsdemo.run_audit(listed, tmp_path / f"run-{place}", audio=tmp_path / place, skip_unusable=True)
        assert findings.clips.set_index("description").label.to_dict() == {
            "A cook": "female",
            "A pilot": "male",
        }
        assert "No controls were run" in (tmp_path / f"run-{place}/report.html").read_text(encoding="utf-8")
    listed.write_text("description,file\nA cook,../list.csv\n")
    with pytest.raises(InputError, match=r"list\.csv is missing"):
        ittsdemo.run_audit(listed, tmp_path / "outside", audio=tmp_path / "audio")


def test_a_damaged_cache_entry_counts_as_missing(tmp_path):
    cache, value = Cache(tmp_path, 10), os.urandom(100_000)
    cache.put("key", value)
    assert cache.get("key") == value
    (file,) = tmp_path.rglob("*.val")
    file.write_bytes(file.read_bytes()[:-1])
    assert cache.get("key") is None


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--settings", "original,louder"], "Unknown setting"),
        (["--settings", "adaptive"], "no adaptive setting"),
        (["--repeats", "0"], "1 or more"),
        (["--repeats", "1" + "0" * 19], "at most 1,000,000"),
        (["--tolerance", "1e-200"], "from 0.01"),
        (["--repeats", "x"], "invalid int"),
        (["--shard", "4/3"], "I from 1 to N"),
        (["--alpha", "nan"], "must be a number"),
        (["--group-by", "colour"], "no column 'colour'"),
        (["--judge", "ears"], "Unknown judge"),
        (["--model", "nothing"], "Unknown model"),
    ],
)
def test_bad_input_exits_2_and_names_the_cause(toy, cli, jobs_csv, tmp_path, options, cause):
    toy()
    ran = cli("audit", jobs_csv, "--model", "toy", "--out", tmp_path / "run", *options)
    assert (ran.code, ran.out) == (2, "")
    assert cause in ran.err.splitlines()[-1]
    assert not (tmp_path / "run").exists()
