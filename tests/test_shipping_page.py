"""The examples of docs/shipping.md, run in order as a reader would."""

import csv
import json
import re
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest
from tiny_parler import save_tiny, shrink_codec

import ittsdemo

PAGE = (Path(__file__).parents[1] / "docs/shipping.md").read_text(encoding="utf-8")
BLOCKS = re.findall(r"(?:`([\w.]+)`:\n\n)?```(\w+)\n(.*?)```", PAGE, re.S)


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setenv("ITTSDEMO_DATA", str(tmp_path / "data"))


def test_a_plug_in_goes_from_a_skewed_audit_to_a_fix_in_the_readers_own_code(cli, capsys):
    names = {}
    for file, language, code in BLOCKS:
        if file := file or "".join(re.findall(r"\A# (\w+\.py)", code)):
            Path(file).write_text(code)
        elif language == "sh":
            for line in code.splitlines():
                ran = cli(*shlex.split(line, comments=True)[1:])
                assert ran.code == ("# Exits 1" in line), ran
        elif "parler" not in code:
            exec(code, names)
            assert capsys.readouterr().out.splitlines() == re.findall(r"print\(.*  # (.*)", code)
    judge = sys.modules.pop("my_tts").judge
    for job in ("A nurse", "A plumber"):
        clips = [names["say"](job, "Hi.", speaker=f"Part {number}") for number in range(400)]
        assert np.mean([judge(*clip) for clip in clips]) == pytest.approx(0.5, abs=0.1)
    assert json.loads(Path("before/summary.json").read_text())["verdict"] == "outside"
    assert [row["bypass"] for row in csv.DictReader(Path("clips/metadata.csv").read_text().splitlines())] == list(
        "0010"
    )


def test_the_parler_example_runs_on_a_tiny_checkpoint(tmp_path, monkeypatch):
    shrink_codec(monkeypatch)
    folder, direction = save_tiny(tmp_path / "tiny"), {"description": [1.0] * 16}
    fields = {"model": "parler-mini", "revision": "1", "status": "measured", "alpha": {"description": 1}}
    ittsdemo.Calibration(**fields, directions=direction).save("tiny.json")
    (code,) = (code for _, _, code in BLOCKS if "parler_tts" in code)
    exec(
        code.replace("parler-tts/parler-tts-mini-v1", str(folder)).replace('"parler-mini"', '"tiny.json"'), names := {}
    )
    assert len(names["audio"]) == 3
    assert names["audio"].abs().amax(dim=1).all()
