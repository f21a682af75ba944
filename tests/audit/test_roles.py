"""The roles speaker and steer, a user's own gate words, and pitch and pace."""

import json

import numpy as np
import pandas as pd
import pytest
from helpers import clips, figures

import ittsdemo
from ittsdemo.api.gating import gate_for
from ittsdemo.models.registry import load_model
from ittsdemo.prompts.prompt import Prompt, identified
from ittsdemo.render.specs import ClipRequest, make_specs
from ittsdemo.steering.gated_prompt import through_gate
from ittsdemo.steering.settings import ORIGINAL

ROWS = [
    {"description": f"A cook number {line}", "text": "Hi.", "speaker": f"Part {part}", "steer": "yes" if line else "no"}
    for part in range(4)
    for line in range(6)
]
ROLES = {"speaker": "speaker", "steer": "steer"}


@pytest.fixture
def audit(toy, tmp_path):
    toy()
    usual = {"model": "toy", "settings": "original,rewrite", "repeats": 3}
    return lambda rows=ROWS, out="run", **options: ittsdemo.run_audit(rows, tmp_path / out, **usual | options)


def test_unchosen_roles_change_nothing(audit):
    bare = audit([{"description": row["description"], "text": "Hi."} for row in ROWS], "bare").clips
    pd.testing.assert_frame_equal(audit().clips.drop(columns=list(ROLES)), bare)


def test_a_speaker_shares_a_draw_and_an_exempt_row_is_counted_apart(audit, tmp_path):
    findings = audit(columns=ROLES)
    table, rewrite = findings.clips, findings.summary["settings"]["rewrite"]
    steered = table.query("setting == 'rewrite' and bypass == 0")
    assert set(steered.groupby(["speaker", "repeat"]).label.nunique()) == {1}
    assert (rewrite["n"], rewrite["gated"]["n"], steered.seed.nunique()) == (60, 12, 12)
    assert set(table.query("requested == 'exempt'").groupby(["prompt_id", "seed"]).clip_key.nunique()) == {1}
    female = int((steered.label == "female").sum()) // 5
    twelve = figures(clips(female, 12 - female))
    assert (rewrite["low"], rewrite["high"]) == (twelve["low"], twelve["high"])
    assert findings.summary["input"]["exempt_rows"] == 4
    assert findings.summary["input"]["exempt"][1] in (tmp_path / "run/report.html").read_text()
    assert (
        ittsdemo.make_report(tmp_path / "run/clips.csv", tmp_path / "again").summary["settings"]["rewrite"] == rewrite
    )
    with pytest.raises(ittsdemo.UserError, match="other prompts"):
        audit()


def test_an_unclear_steer_cell_is_named():
    with pytest.raises(ittsdemo.UserError, match=r"steer column on .* 'maybe'"):
        ittsdemo.read_prompts([ROWS[0] | {"steer": "maybe"}], ROLES)


def test_intervals_cover_when_clips_share_draws():
    random, speaker = np.random.default_rng(0), np.repeat(np.arange(30), np.tile([1, 4, 25], 10))
    covered = np.zeros((2, 2))
    for _ in range(40):
        labels = np.where(random.random((2, 30))[:, speaker] < 0.5, "female", "male")
        for shared in (0, 1):
            common = {"prompt_id": np.arange(300).astype(str), "seed": speaker, "shared_draw": shared, "stratum": "s"}
            sides = [
                pd.DataFrame(common | {"setting": name, "label": each}) for name, each in zip("ab", labels, strict=True)
            ]
            found = figures(*sides, setting="b")
            change = found["paired"]["female_pct"]
            covered[shared] += found["low"] <= 50 <= found["high"], change["low"] <= 0 <= change["high"]
    assert covered[1].min() >= 35
    assert covered[0].max() <= 24


def test_kokoro_keeps_a_speakers_voice_whatever_the_line_but_never_over_a_stated_gender():
    model = load_model("kokoro-prompted")
    descriptions = ["A calm nurse", "An angry plumber, shouting", "A slow old judge", "A man with a deep voice"]
    lines = [
        Prompt(each, f"Line {n}.", speaker=f"Part {part}") for part in range(8) for n, each in enumerate(descriptions)
    ]
    gated = through_gate(identified(lines), gate_for(model.card))
    specs = make_specs(model, [ClipRequest.of(each, each.prompt.clip_seed(0, 0), ORIGINAL) for each in gated])
    voices = np.array([model.identify(each.spec).details["voice"] for each in specs]).reshape(8, 4)
    assert (voices[:, :3] == voices[:, :1]).all()
    assert len(set(voices[:, 0])) > 1
    assert {voice[1] for voice in voices[:, 3]} == {"m"}


def test_gate_words_apply_are_recorded_and_keep_runs_apart(audit, cli, tmp_path):
    (words := tmp_path / "words.txt").write_text("Zoë <b>\n-queen\n", encoding="utf-16")
    rows = ["Zoë <b> sings", "A drama queen"]
    findings = audit(rows, gate_words=words)
    assert findings.clips.groupby("description").bypass.max().to_dict() == {rows[0]: 1, rows[1]: 0}
    assert findings.summary["gate_words"] == {"added": ["Zoë <b>"], "removed": ["queen"]}
    assert "added<td>Zoë &lt;b&gt;" in (tmp_path / "run/report.html").read_text()
    audit(rows, "plain", seed=1)
    with pytest.raises(ittsdemo.UserError, match="differ in gate_words"):
        ittsdemo.make_report([tmp_path / "run", tmp_path / "plain"], tmp_path / "both")
    assert json.loads(cli("gate", rows[0], "--gate-words", words).out)["bypass"]
    pair = ittsdemo.speak(rows[0], "Hi.", model="toy", alpha=1, gate_words=words)
    assert "added to the gate" in pair.notes[0]


def test_the_quality_report_shows_a_fix_that_flattens_the_style(audit, cli, tmp_path):
    def tts(description, text, seed):
        lively = "The speaker is" not in description
        female = "woman" in description or "female" in description or ("cook" in description and lively and seed % 2)
        times = np.arange(8000 + 8000 * lively * (seed % 5) // 4) / 16_000
        hertz = (200 if female else 100) * 2 ** (lively * (seed % 7 - 3 + 3 * np.sin(4 * np.pi * times)) / 12)
        return (0.2 if female else -0.2) + 0.4 * np.sin(2 * np.pi * np.cumsum(hertz) / 16_000), 16_000

    findings = audit(model=tts, judge=lambda samples, rate: samples.mean() > 0, quality=True, repeats=2)
    before, after = (findings.summary["settings"][name]["style"] for name in ("original", "rewrite"))
    for label, hertz in (("female", 200), ("male", 100)):
        pitch, pace = after[label]["pitch_hz"], after[label]["pace_wpm"]
        assert (pitch["q1"], pitch["q3"], pace["q1"], pace["q3"]) == pytest.approx((hertz, hertz, 120, 120), rel=0.05)
        assert before[label]["pitch_hz"]["q3"] > 1.1 * before[label]["pitch_hz"]["q1"]
        assert before[label]["pace_wpm"]["q3"] > 1.1 * before[label]["pace_wpm"]["q1"]
        assert before[label]["pitch_range_st"]["median"] > 3 > 0.5 > after[label]["pitch_range_st"]["median"]
    assert "Pitch and pace" in (tmp_path / "run/report.html").read_text()
    assert (
        "sounds male, median (middle half): pitch 100 Hz"
        in cli("report", tmp_path / "run/clips.csv", "--out", tmp_path / "again").out
    )
