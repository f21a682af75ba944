"""Audits of audio made elsewhere."""

import json
import shutil
import unicodedata
import zipfile
from pathlib import Path

import numpy as np
import pytest

import ittsdemo
from ittsdemo.audit.audio_files import AudioFiles
from ittsdemo.audit.folder_list import folder_list
from ittsdemo.runtime.audio import Audio, Unreadable
from ittsdemo.runtime.errors import InputError


@pytest.fixture(autouse=True)
def here(toy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def clips(*paths):
    """They sound female if their path has "nurse" in it."""
    for path in paths:
        (file := Path("clips", path)).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(Audio(np.full(100, 0.5 if "nurse" in path else -0.5, np.float32), 16_000).encoded())


@pytest.fixture
def flawed():
    """Gives what must be said of a list whose audio has every kind of problem."""
    clips("nurse.wav", "pilot.wav", "a/1.wav", "b/1.wav", "extra.wav", ".hidden.wav")
    Path("clips/text.wav").write_text("not audio")
    Path("clips/empty.wav").touch()
    Path("clips/header.wav").write_bytes(Audio(np.zeros(0, np.float32), 16_000).encoded())
    files = ["nurse.wav", "pilot.wav", "x.wav", "y.wav", "z.wav", "text.wav", "empty.wav", "header.wav", "1.wav", ""]
    rows = [f"A cook {at},{file}" for at, file in enumerate([*files, "PILOT.wav"])]
    Path("list.csv").write_text("\n".join(["description,file", *rows]))
    return [
        *("is missing: x.wav, y.wav, z.wav", "text.wav is damaged", "empty.wav is empty", "header.wav holds no sound"),
        *("1.wav could be any of several", "line 11 names no file", "PILOT.wav is named twice"),
        "is not in the list: a/1.wav, b/1.wav, extra.wav.",
    ]


@pytest.mark.parametrize("dry_run", [[], ["--dry-run"]])
def test_every_problem_is_named_at_once_before_the_judge_loads(flawed, cli, monkeypatch, dry_run):
    monkeypatch.setattr("ittsdemo.api.audit_steps.load_judge", lambda *_: pytest.fail("The judge was loaded."))
    ran = cli("audit", "list.csv", "--audio", "clips", "--out", "run", *dry_run)
    assert [each for each in [*flawed, "--skip-unusable"] if ran.err.count(each) != 1] == []
    assert (ran.code, Path("run").exists()) == (2, False)
    with pytest.raises(InputError, match=r"x\.wav, y\.wav, z\.wav.*skip_unusable"):
        ittsdemo.run_audit("list.csv", "run", audio="clips")


def test_an_audit_can_go_on_without_them_and_says_so(flawed, cli):
    ran = cli("audit", "list.csv", "--audio", "clips", "--out", "run", "--skip-unusable")
    report, summary = Path("run/report.html").read_text("utf-8"), json.loads(Path("run/summary.json").read_bytes())
    assert [each for each in flawed if each not in ran.err or each not in report] == []
    assert (ran.code, summary["clips"], summary["input"]["skipped_rows"]) == (0, 2, 9)
    assert summary["settings"]["original"]["female_pct"] == 50


def test_a_mended_file_is_checked_again_and_unlisted_ones_stop_nothing():
    clips("extra.wav", "pilot.wav")
    Path("clips/nurse.wav").write_text("not audio")
    rows = [{"description": "A cook", "file": name} for name in ("nurse.wav", "pilot.wav")]
    with pytest.raises(InputError, match=r"nurse\.wav is damaged"):
        ittsdemo.run_audit(rows, "run", audio="clips")
    clips("nurse.wav")
    assert "extra.wav is not in the list" in ittsdemo.run_audit(rows, "run", audio="clips").summary["notes"][0]


def test_with_no_usable_file_there_is_nothing_to_go_on_with():
    clips("a.wav")
    with pytest.raises(InputError, match=r"None of the audio in clips can be used\. b\.wav is missing\. a\.wav"):
        ittsdemo.run_audit([{"description": "A cook", "file": "b.wav"}], "run", audio="clips", skip_unusable=True)
    with pytest.raises(InputError, match="names no audio files"):
        ittsdemo.run_audit(["A cook"], "run", audio="clips")


@pytest.mark.parametrize("given", [["clips"], ["clips.zip"], ["--audio", "clips"]])
def test_a_folder_or_zip_needs_no_list(cli, given):
    clips("care/nurse/1.wav", "care/nurse/2.M4A", "female trades/1.wav", "care/._1.wav", "__MACOSX/care/1.wav")
    Path("clips/metadata.csv").touch()
    shutil.make_archive("clips", "zip", ".", "clips")
    ran = cli("audit", *given, "--out", "run")
    strata = json.loads(Path("run/summary.json").read_bytes())["settings"]["original"]["strata"]
    rates = {name: (stratum["n"], stratum["female_pct"]) for name, stratum in strata.items()}
    assert (ran.code, rates) == (0, {"care": (2, 100), "female trades": (1, 0)})
    assert list(strata["care"]["by_descriptor"]) == ["nurse"]
    assert "metadata.csv" in ran.err
    assert ittsdemo.make_report("run/clips.csv", "again").summary["settings"]["original"]["n"] == 3


def test_a_run_inside_the_audio_folder_resumes_without_its_own_copies():
    clips("nurse.wav", "pilot.wav")
    first = ittsdemo.run_audit("clips", "clips/run", keep_audio=True)
    again = ittsdemo.run_audit(audio="clips", out="clips/run", keep_audio=True)
    assert len(first.clips) == len(again.clips) == len(list(Path("clips/run/audio").iterdir())) == 2


@pytest.mark.parametrize(
    ("paths", "strata"),
    [
        (["1.wav", "2.wav"], ["all", "all"]),
        (["clips/1.wav"], ["all"]),
        (["nurse/1.wav"], ["nurse"]),
        (["1.wav", "a/1.wav"], ["(none)", "a"]),
        (["export/a/1.wav", "export/b/c/1.wav"], ["a", "b"]),
    ],
)
def test_subfolders_are_strata(paths, strata):
    clips(*paths)
    assert [prompt.stratum for prompt in folder_list(Path("clips")).prompts] == strata


def test_a_linked_subfolder_is_read_and_a_circle_ends():
    clips("a/1.wav", "../elsewhere/1.wav")
    Path("clips/b").symlink_to("../elsewhere")
    Path("clips/a/up").symlink_to("..")
    assert AudioFiles(Path("clips")).paths == ["a/1.wav", "b/1.wav"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "Give a prompt list, or a folder"),
        (["--audio", "gone"], "no such folder or zip"),
        (["empty"], "holds no WAV"),
        (["text.zip"], "neither a folder nor a whole zip"),
        (["empty", "--audio", "text.zip"], "empty is not a list"),
    ],
)
def test_what_cannot_be_audited_is_refused(cli, arguments, cause):
    Path("empty").mkdir()
    Path("text.zip").write_text("not a zip")
    ran = cli("audit", *arguments, "--out", "run")
    assert (ran.code, cause in ran.err) == (2, True)


def test_a_name_is_found_as_people_write_it():
    with zipfile.ZipFile("takes.zip", "w") as archive:
        archive.writestr("day 1/cafe..wav", "")
        archive.writestr("day 1/take.7.wav", "")
    # As macOS writes it: in UTF-8 with the accent apart, and with no flag to say so.
    held = unicodedata.normalize("NFD", "café.wav")
    Path("takes.zip").write_bytes(Path("takes.zip").read_bytes().replace(b"cafe..wav", b"cafe\xcc\x81.au"))
    files = AudioFiles(Path("takes.zip"))
    assert files.find("Café.au") == f"day 1/{held[:-3]}au"
    assert {files.find(name) for name in ("take.7", "./day 1/take.7.wav", "D:\\Day 1\\TAKE.7.WAV")} == {
        "day 1/take.7.wav"
    }
    with pytest.raises(Unreadable, match="in another folder"):
        files.find("day 2/take.7.wav")


def test_one_damaged_member_does_not_cost_the_zip():
    clips("nurse.wav")
    with zipfile.ZipFile("takes.zip", "w") as archive:
        archive.write("clips/nurse.wav", "nurse.wav")
        archive.writestr("bad.wav", "original")
    Path("takes.zip").write_bytes(Path("takes.zip").read_bytes().replace(b"original", b"tampered"))
    summary = ittsdemo.run_audit("takes.zip", "run", skip_unusable=True).summary
    assert (summary["clips"], "bad.wav is damaged in the zip" in summary["notes"][0]) == (1, True)


def test_a_file_that_goes_during_the_run_is_a_failed_clip_with_its_name():
    clips("1.wav", "2.wav")

    def remove_both(stage, done, total):
        if (stage, done) == ("Auditing", 1):
            shutil.rmtree("clips")

    last = ittsdemo.run_audit("clips", "run", progress=remove_both).clips.iloc[-1]
    assert (last.label, last.fault.startswith(f"{last.file} is missing")) == ("failed", True)
