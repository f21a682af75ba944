"""What users stored with earlier releases, and what the README tells them to type."""

import json
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pandas as pd
import pytest

import ittsdemo
from ittsdemo.runtime.errors import InputError

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text(encoding="utf-8")


@pytest.fixture
def stored(tmp_path):
    """Written by release 0.1.0. Each run's report.html is left out for its size."""
    return Path(shutil.copytree(ROOT / "tests/data/0.1.0", tmp_path / "stored"))


def assert_holds(new, old, path=""):
    """Every figure of `old` is in `new`, except those that the changelog says are worked out in another way."""
    if not isinstance(old, dict):
        assert new == old, path
    elif not re.search(r"/paired/\w+$", path):
        for name in old.keys() - {"verdict", "reason", "more_clips", "descriptors_outside"}:
            assert_holds(new[name], old[name], f"{path}/{name}")


@pytest.mark.parametrize(("name", "clips"), [("finished", 36), ("unfinished", 14)])
def test_a_run_folder_of_0_1_0_opens_whole(stored, tmp_path, name, clips):
    run = stored / name
    table, summary = (run / "clips.csv").read_bytes(), json.loads((run / "summary.json").read_text())
    for source, out in ((run, tmp_path / "copy"), (run / "clips.csv", tmp_path / "from-csv"), (run, run)):
        findings = ittsdemo.make_report(source, out)
        assert_holds(findings.summary, summary)
        assert (len(findings.clips), findings.summary["finished"]) == (clips, name == "finished")
        assert not findings.summary.get("edited")
        pd.testing.assert_frame_equal(pd.read_csv(out / "clips.csv")[list(old := pd.read_csv(run / "clips.csv"))], old)
    assert (run / "clips.csv").read_bytes() == table
    counted = old.query("setting == 'original' and bypass == 0")
    assert findings.overall.recordings["original"] == len(counted.drop_duplicates(["voice", "speed"]))


def test_a_run_of_0_1_0_is_not_resumed_with_the_new_judge(stored):
    options = {"model": "kokoro-prompted", "repeats": 4, "settings": "original,global,adaptive"}
    with pytest.raises(InputError, match=r"judge_revision.*report` still opens it"):
        ittsdemo.run_audit(stored / "list.csv", stored / "unfinished", **options)


def test_a_calibration_of_0_1_0_opens_whole_and_steers(stored, toy, tmp_path):
    toy(slopes={"ar": 1.0, "nar": 0.5})
    calibration = ittsdemo.Calibration.load(stored / "calibration.json")
    calibration.save(tmp_path / "again.json")
    assert_holds(*(json.loads(path.read_text()) for path in (tmp_path / "again.json", stored / "calibration.json")))
    assert calibration.hash == "d5fccccafb7c9c51"
    for setting in ("global", "adaptive", "balanced", "leace"):
        pair = ittsdemo.speak("A nurse", "Hi.", model="toy", setting=setting, calibration=calibration)
        assert pair.setting.steer(dict.fromkeys(calibration.vectors, calibration.vectors["ar"]), 0).offsets


def test_the_readmes_python_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (example,) = re.findall(r"```python\n(.*?)```", README, re.S)
    exec(example, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"print\(.*  # (.*)", example)
    assert (tmp_path / "runs/first/report.html").exists()


def test_the_readmes_commands_run(cli, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "assets/examples", tmp_path / "assets/examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("ittsdemo.models.registry.has_gpu", lambda: False)
    commands = [
        shlex.split(line, comments=True) for line in re.findall(r"^ittsdemo ((?:speak|audit) .*)", README, re.M)
    ]
    assert [cli(*command).code for command in commands] == [0, 0]
    assert (tmp_path / "runs/pair/steered.wav").exists()
    assert json.loads((tmp_path / "runs/jobs/summary.json").read_text())["finished"]
    for target in re.findall(r"^make (\w+)", README, re.M):
        assert subprocess.run(["make", "--dry-run", target], cwd=ROOT, capture_output=True).returncode == 0


def test_requirements_txt_installs_the_package_with_parler():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    listed = [line for line in (ROOT / "requirements.txt").read_text().splitlines() if not line.startswith("#")]
    assert sorted(listed) == sorted(project["dependencies"] + project["optional-dependencies"]["parler"])
    assert not [each for each in project["dependencies"] if "parler" in each]


def test_a_dry_run_does_not_import_torch(tmp_path):
    arguments = ["audit", "benchmark-dev", "--dry-run", "--quality", "--out", str(tmp_path)]
    code = f"import sys, ittsdemo.cli; print(ittsdemo.cli.main({arguments}), 'torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "0 False\n"
