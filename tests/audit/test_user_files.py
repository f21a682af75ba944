"""A user's own files and edits are never lost, and nothing is made up in their place."""

import json
import sqlite3
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from helpers import stop_at

import ittsdemo
from ittsdemo.runtime.audio import Audio
from ittsdemo.runtime.errors import InputError, Stopped


@pytest.fixture
def audit(toy, jobs_csv, tmp_path):
    toy()

    def run(**options):
        return ittsdemo.run_audit(jobs_csv, tmp_path / "run", **{"model": "toy", "alpha": 1.0, "repeats": 2} | options)

    return run


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_calibrate_never_replaces_the_users_list(toy, cli, jobs_csv):
    model, listed = toy(bias=0.123), jobs_csv.read_bytes()
    ran = cli("calibrate", "--model", "toy", "--dev", jobs_csv, "--out", jobs_csv)
    assert (ran.code, "would overwrite" in ran.err, model.spoken, jobs_csv.read_bytes()) == (2, True, 0, listed)
    calibration = ittsdemo.run_calibration("toy", settings=["global"], labels=500)
    with pytest.raises(InputError, match="would overwrite"):
        calibration.save(jobs_csv)
    for _ in range(2):
        calibration.save(jobs_csv.with_name("toy.json"))


@pytest.mark.parametrize("name", ["clips.csv", "summary.json", "report.html"])
@pytest.mark.parametrize("command", ["audit", "report"])
def test_a_users_file_with_one_of_our_names_is_left_alone(audit, cli, jobs_csv, tmp_path, command, name):
    audit()
    (out := tmp_path / "mine").mkdir()
    (out / name).write_text('{"my": "own"}')
    source = (jobs_csv, "--model", "toy") if command == "audit" else (tmp_path / "run",)
    ran = cli(command, *source, "--out", out)
    assert (ran.code, name in ran.err, contents(out)) == (2, True, {out / name: b'{"my": "own"}'})


def test_another_programs_database_is_left_alone(audit, tmp_path):
    (tmp_path / "run").mkdir()
    sqlite3.connect(database := tmp_path / "run/run.sqlite").executescript("CREATE TABLE mine (x);").connection.close()
    before = database.read_bytes()
    with pytest.raises(InputError, match="another program"):
        audit()
    assert database.read_bytes() == before


def test_speak_replaces_only_its_own_unedited_clips(toy, cli, tmp_path):
    toy()
    command = ("speak", "--model", "toy", "--description", "A nurse", "--text", "Hi.", "--out", out := tmp_path / "out")
    assert [cli(*command, "--alpha", alpha).code for alpha in (0, 50)] == [0, 0]
    (out / "steered.wav").write_bytes((out / "steered.wav").read_bytes()[:-2] + b"\x01\x02")
    (out / "original.wav").unlink()
    before = contents(out)
    assert (cli(*command, "--alpha", 1).code, contents(out)) == (2, before)
    with pytest.raises(InputError, match="would overwrite"):
        ittsdemo.speak("A nurse", "Hi.", model="toy", alpha=1).save(out)
    assert contents(out) == before


def relabel(path):
    """Every clip becomes female, and the file is saved as a spreadsheet would."""
    pd.read_csv(path).assign(label="female").to_csv(path, index=False, sep=";", encoding="utf-8-sig")
    return path.read_bytes()


def test_an_edited_label_is_kept_and_counted(audit, tmp_path):
    run = tmp_path / "run"
    assert not audit().summary["edited"]
    edited = relabel(run / "clips.csv")
    for _ in range(2):
        for findings in (ittsdemo.make_report(run, run), audit(), ittsdemo.make_report(run, tmp_path / "other")):
            assert (findings.summary["settings"]["global"]["female_pct"], findings.summary["edited"]) == (100, True)
            assert (run / "clips.csv").read_bytes() == edited
    assert "follow the edits" in (run / "report.html").read_text(encoding="utf-8")
    (run / "clips.csv").unlink()
    assert audit().summary["settings"]["global"]["female_pct"] < 70


def test_deleted_rows_stay_deleted(audit, tmp_path):
    audit()
    table = tmp_path / "run/clips.csv"
    table.write_bytes(b"".join(table.read_bytes().splitlines(keepends=True)[:11]))
    assert [ittsdemo.make_report(table.parent, table.parent).summary["clips"] for _ in range(2)] == [10, 10]


def test_an_edited_run_is_not_resumed_over_its_edits(audit, tmp_path):
    with pytest.raises(Stopped):
        audit(**stop_at(31))
    edited = relabel(tmp_path / "run/clips.csv")
    with pytest.raises(InputError, match="was edited"):
        audit()
    assert (tmp_path / "run/clips.csv").read_bytes() == edited


def test_an_edit_to_a_reports_copy_of_the_clips_is_not_lost(audit, tmp_path):
    with pytest.raises(Stopped):
        audit(**stop_at(31))
    run, copy = tmp_path / "run", tmp_path / "copy"
    ittsdemo.make_report(run, copy)
    ittsdemo.make_report(copy, copy, tolerance=10)
    audit()
    assert ittsdemo.make_report(run, copy).summary["finished"]
    relabel(copy / "clips.csv")
    ittsdemo.make_report(copy, copy)
    with pytest.raises(InputError, match="would overwrite"):
        ittsdemo.make_report(run, copy)


@pytest.fixture
def recorded(toy, tmp_path):
    """Audits a list of (file, text) over files of the given paths, which sound female if they are in nurse/."""

    def run(rows, paths, **options):
        for path in paths:
            (tmp_path / "clips" / path).parent.mkdir(parents=True, exist_ok=True)
            Audio(np.full(100, 0.5 if "nurse" in path else -0.5, np.float32), 16_000).save(tmp_path / "clips" / path)
        table = pd.DataFrame(rows, columns=["file", "text"]).assign(description=lambda t: "A cook " + t.file)
        table.to_csv(tmp_path / "list.csv", index=False)
        return ittsdemo.run_audit(tmp_path / "list.csv", tmp_path / "run", audio=tmp_path / "clips", **options)

    return run


def test_imported_clips_get_no_invented_transcript_or_word_errors(recorded):
    clips = recorded([("1.wav", ""), ("2.wav", "Hi.")], ["1.wav", "2.wav"], quality="distillmos").clips
    assert clips.sort_values("file")[["text", "wer"]].astype(object).fillna("none").to_numpy().tolist() == [
        ["", "none"],
        ["Hi.", 0],
    ]
    assert clips.naturalness.notna().all()


@pytest.mark.parametrize("named", ["nurse/1.wav", "/home/me/nurse/1.wav", "C:\\nurse\\1.wav"])
@pytest.mark.parametrize("held", ["1.wav", "pilot/1.wav"])
def test_a_file_is_never_taken_from_another_folder(recorded, named, held):
    with pytest.raises(InputError, match="in another folder"):
        recorded([(named, "")], [held])


def test_a_path_may_begin_above_or_below_the_audio_folder(recorded):
    rows = [("/data/clips/1.wav", ""), ("old/nurse/1.wav", ""), ("nurse/2.wav", ""), ("3.wav", "")]
    clips = recorded(rows, ["1.wav", "nurse/1.wav", "more/nurse/2.wav", "pilot/3.wav"]).clips.set_index("file")
    assert [clips.label[file] for file, _ in rows] == ["male", "female", "female", "male"]


def test_the_report_names_the_inputs_that_were_used(toy, cli, tmp_path):
    toy()
    book = openpyxl.Workbook()
    book.active.title = "Spring jobs"
    for row in (("Role", "Sector", "description", "file"), ("cook", "food", "Unused", "a.wav")):
        book.active.append(row)
    ittsdemo.run_calibration("toy", settings=["global"], labels=500).save(tmp_path / "tuned.json")
    reading = ("--template", "Be {a} {Role}", "--column", "stratum=Sector")
    book.save(tmp_path / "first.xlsx")
    (tmp_path / "renamed.xlsx").write_bytes((tmp_path / "first.xlsx").read_bytes())
    for name in ("first.xlsx", "renamed.xlsx"):
        options = ("--model", "toy", "--calibration", tmp_path / "tuned.json", "--out", tmp_path / "run")
        assert "in place of 'description'" in cli("audit", tmp_path / name, *reading, *options).err
        report = (tmp_path / "run/report.html").read_text(encoding="utf-8")
        assert all(each in report for each in (name, "Spring jobs", "stratum ← Sector", "Be {a} {Role}", "tuned.json"))
    assert "first.xlsx" not in report
    assert "description ←" not in report

    with zipfile.ZipFile(tmp_path / "takes.zip", "w") as archive:
        archive.writestr("a.wav", Audio(np.full(100, 0.5, np.float32), 16_000).encoded())
    ran = cli("audit", tmp_path / "first.xlsx", "--audio", tmp_path / "takes.zip", "--out", tmp_path / "heard")
    assert json.loads((tmp_path / "heard/summary.json").read_text())["input"]["audio"] == "takes.zip"
    assert "built-in" not in ran.err
