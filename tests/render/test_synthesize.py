"""A whole list, spoken into a folder."""

import csv
import json
import os
import subprocess
import sys

import numpy as np
import pytest

import ittsdemo
from ittsdemo.runtime.audio import read_audio

LINES = [{"description": f"A cook number {n}", "text": f"Line {n}."} for n in range(6)]


class Tts:
    """A clip's sign is the gender that was stated, and its length is the transcript's."""

    def __init__(self):
        self.said = []

    def __call__(self, description, text, seed):
        self.said.append(text)
        if "crash" in text:
            raise RuntimeError("out of memory")
        return np.full(len(text), ("hush" not in text) * (0.5 if "woman" in description else -0.5)), 16_000


def table(folder):
    with (folder / "metadata.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_the_command_speaks_what_an_audit_makes_first_and_keeps_the_lists_columns(cli, toy, tmp_path):
    toy()
    rows = [f"A nurse {n},Hello {n}.,Care,take{n}.wav,good,x" for n in range(12)] + ["A woman,=1+1 is two,care,,@me,"]
    (listed := tmp_path / "list.csv").write_text("\n".join(["Style,Transcript,Category,file_name,label,audio", *rows]))
    options = ("--model", "toy", "--alpha", 3, "--seed", 5, "--column", "file=")
    ran = cli("synthesize", listed, "--out", out := tmp_path / "out", *options)
    assert (ran.code, json.loads(ran.out)["clips"]) == (0, 13)
    assert "Speaking" in ran.err
    assert "input_label" not in ran.err
    assert list(table(out)[-1].items())[1:] == [
        *{"description": "A woman", "text": "'=1+1 is two", "setting": "global", "bypass": "1"}.items(),
        *{"Category": "care", "filename": "", "label": "'@me", "input_audio": ""}.items(),
    ]
    cli("audit", listed, "--out", tmp_path / "run", "--settings", "global", *options)
    audited = ittsdemo.make_report(tmp_path / "run", tmp_path / "run").clips.set_index("description").label
    heard = {row["description"]: ittsdemo.judge(out / row["file_name"]).label for row in table(out)}
    assert (heard, set(heard.values())) == (audited.to_dict(), {"female", "male"})


def test_rows_that_cannot_be_spoken_are_listed_and_the_rest_are_made(tmp_path):
    rows = ["A cook,One.", ",No style.", f"A cook,{'long ' * 900}", "A cook,crash", "A cook,hush", "A cook,", "# Note"]
    (listed := tmp_path / "list.csv").write_text("\n".join(["description,text", *rows, "A cook,Last."]))
    made = ittsdemo.synthesize(listed, tmp_path / "out", model=Tts())
    reasons = ["no description", "limit is 4,096", "Tts raised RuntimeError", "returned silence", "no transcript"]
    assert [place for place, _ in made.unspoken] == [f"line {n}" for n in range(3, 8)]
    assert all(part in reason for part, (_, reason) in zip(reasons, made.unspoken, strict=True))
    assert [row["text"] for row in table(tmp_path / "out")] == ["One.", "Last."]
    assert sorted((tmp_path / "out").glob("*.wav")) == made.files


def test_a_model_that_never_speaks_is_given_up_on(tmp_path):
    with pytest.raises(ittsdemo.UserError, match=r"None of the first 50 rows.*out of memory"):
        ittsdemo.synthesize([{"description": "A cook", "text": "crash"}] * 200, tmp_path, model=Tts())


def test_it_resumes_after_a_kill(tmp_path):
    (tmp_path / "list.json").write_text(json.dumps(LINES))
    (tmp_path / "mine.py").write_text(
        "import numpy\ndef tts(description, text, seed):\n    return numpy.full(9, seed / 2**31), 8000"
    )

    def run(out, progress):
        code = (
            f"import os, ittsdemo; print(ittsdemo.synthesize('list.json', {out!r}, model='mine:tts', {progress}).kept)"
        )
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
        ran = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=environment, capture_output=True)
        return ran.stdout.strip(), {path.name: path.read_bytes() for path in (tmp_path / out).glob("[!.]*")}

    assert len(run("out", "progress=lambda stage, done, total: done == 4 and os._exit(9)")[1]) == 4
    assert run("out", "") == (b"4", run("whole", "")[1])


def test_only_the_changed_rows_of_an_edited_list_are_spoken_again(tmp_path):
    first = ittsdemo.synthesize(LINES, tmp_path, model=Tts())
    first.files[1].write_bytes(b"my own take")
    edited = [{"description": "A cook", "text": "New."}, *LINES[1:]]
    again = ittsdemo.synthesize(edited, tmp_path, model=(tts := Tts()))
    assert (tts.said, again.kept, again.files[1:]) == (["New."], 5, first.files[1:])
    assert first.files[0].exists()
    assert first.files[1].read_bytes() == b"my own take"
    assert "not in metadata.csv: 1." in again.notes[0]
    with pytest.raises(ittsdemo.UserError, match="made with seed 0, not 1"):
        ittsdemo.synthesize(edited, tmp_path, model=tts, seed=1)


@pytest.mark.parametrize("ours_at_first", [False, True])
def test_a_table_that_we_did_not_write_is_never_replaced(tmp_path, ours_at_first):
    if ours_at_first:
        ittsdemo.synthesize(LINES[:1], tmp_path, model=Tts())
    with (tmp_path / "metadata.csv").open("a") as file:
        file.write("mine.wav,A cook\n")
    with pytest.raises(ittsdemo.UserError, match="would overwrite"):
        ittsdemo.synthesize(LINES, tmp_path, model=(tts := Tts()))
    assert not tts.said
    assert (tmp_path / "metadata.csv").read_text().endswith("mine.wav,A cook\n")


def test_speakers_and_exempt_rows_are_found_unasked(tmp_path):
    rows = [line | {"Speaker": f"Part {part}", "Steer": ""} for part in range(10) for line in LINES]
    rows.append(LINES[0] | {"Speaker": "Part 0", "Steer": "No"})

    def signs(out, **options):
        made = ittsdemo.synthesize(rows, tmp_path / out, model=Tts(), **options)
        return made, np.array([read_audio(file).samples[0] > 0 for file in made.files[:-1]]).reshape(10, 6)

    made, by_part = signs("found")
    assert set(by_part.sum(axis=1)) == {0, 6}
    assert [(row["bypass"], row["Speaker"]) for row in table(tmp_path / "found")[-2:]] == [
        ("0", "Part 9"),
        ("1", "Part 0"),
    ]
    assert "their voices may change: Part 0." in made.notes[0]
    assert set(signs("declined", columns={"speaker": ""})[1].sum(axis=1)) - {0, 6}

    fit = {"female_odds": 0.5, "follows_female": 1, "follows_male": 1}
    fix = ittsdemo.Calibration(model="m:f", revision="1", status="measured", directions={}, rewrite=fit)
    steerer = ittsdemo.Steerer(fix, setting="rewrite")
    assert ["woman" in steerer("A cook", speaker=f"Part {part}").wording for part in range(10)] == list(by_part[:, 0])


def test_a_rows_target_decides_its_draw_and_a_speaker_has_one(toy, tmp_path):
    toy()

    def levels(*targets, speaker=""):
        rows = [{"description": f"A cook {at}", "target": each, "speaker": speaker} for at, each in enumerate(targets)]
        made = ittsdemo.synthesize(rows, tmp_path / "clips", model="toy", setting="rewrite")
        return [read_audio(file).samples[0] > 0 for file in made.files]

    assert levels("100%", "0%") == [True, False]
    assert levels("0%", "100%") == [False, True]
    assert levels("100%", "0%", speaker="Sam") == [True, True]
