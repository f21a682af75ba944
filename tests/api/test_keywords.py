"""The public functions take what people have at hand, and name what they cannot take."""

import inspect
from dataclasses import fields

import numpy as np
import pandas as pd
import pytest

import ittsdemo
from ittsdemo.api.audit_steps import AuditOptions
from ittsdemo.models import registry

ROWS = [{"description": "A nurse", "stratum": "care", "seed": 3}, {"description": "A plumber", "stratum": None}]


@pytest.fixture
def audit(toy, tmp_path):
    toy()
    return lambda prompts=ROWS, **options: ittsdemo.run_audit(prompts, tmp_path / "run", model="toy", **options)


def test_every_keyword_is_in_a_signature():
    for name in ittsdemo.__all__:
        if inspect.isfunction(function := getattr(ittsdemo, name)):
            parameters = inspect.signature(function).parameters.values()
            assert all(each.kind != each.VAR_KEYWORD and each.annotation != each.empty for each in parameters)
    keywords = inspect.signature(ittsdemo.run_audit).parameters
    assert all(keywords[field.name].default == field.default for field in fields(AuditOptions))


@pytest.mark.parametrize("rows", [ROWS, pd.DataFrame(ROWS), pd.DataFrame(ROWS).convert_dtypes()])
def test_a_table_in_python_reads_as_its_file_does(rows, tmp_path):
    (tmp_path / "list.csv").write_text("description,stratum,seed\nA nurse,care,3\nA plumber,,\n")
    assert ittsdemo.read_prompts(rows).prompts == ittsdemo.read_prompts(tmp_path / "list.csv").prompts


@pytest.mark.parametrize("kind", [list, tuple, np.array, pd.Series])
def test_bare_descriptions_have_no_header(kind):
    listed = ittsdemo.read_prompts(kind(["style", "engineer"]), template="Be {a} {job}")
    assert [prompt.description for prompt in listed.prompts] == ["Be a style", "Be an engineer"]


def test_an_audit_takes_numpy_numbers_single_names_and_true(audit, tmp_path):
    options = {"repeats": np.int64(12), "seed": np.int32(1), "alpha": np.float32(1), "shard": (np.int64(1), 1)}
    findings = audit(settings="global", group_by="stratum", quality=True, tolerance=np.float64(9), **options)
    (figures,) = findings.summary["settings"].values()
    assert (figures["n"], list(figures["groups"]), figures["naturalness"]) == (24, ["stratum"], 4)
    assert ittsdemo.make_report(tmp_path / "run", tmp_path / "run", group_by="text").overall.n["global"] == 24


def test_findings_come_as_tables(audit, jobs_csv):
    findings = audit(jobs_csv, settings="original,rewrite", repeats=20, columns={"descriptor": "descriptor"})
    original = findings.summary["settings"]["original"]
    assert findings.overall.e_worst.to_dict() == {
        name: each["e_worst"] for name, each in findings.summary["settings"].items()
    }
    assert findings.by_stratum.loc[("original", "care"), "female_pct"] == original["strata"]["care"]["female_pct"]
    outside = findings.by_descriptor.query("verdict == 'outside'")
    assert set(outside.index) == {("original", "care", "nurse"), ("original", "trade", "plumber")}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seed": "1"}, "seed must be int, not str '1'"),
        ({"repeats": 2.5}, "repeats must be int"),
        ({"repeats": True}, "repeats must be int"),
        ({"keep_audio": "no"}, "keep_audio must be bool"),
        ({"settings": [1]}, r"settings must be str or Sequence\[str\] or None"),
        ({"alpha": {"style": "big"}}, "alpha must be"),
        ({"prompts": 5}, "prompts must be"),
        ({"repeat": 2}, "no keyword 'repeat'. Did you mean 'repeats'?"),
        ({"prompts": [{"wording": "A cook"}]}, r"columns=\{'description': NAME\}"),
    ],
)
def test_a_wrong_argument_is_named(audit, options, message):
    with pytest.raises(ittsdemo.UserError, match=message):
        audit(**options)


def test_the_command_line_words_a_hint_as_an_option(cli, tmp_path):
    (tmp_path / "list.csv").write_text("Wording,Sector\nA cook,food\n")
    assert "(--column description=NAME)." in cli("prompts", tmp_path / "list.csv").err


@pytest.mark.parametrize("samples", [np.full(99, 0.5), np.full((99, 2), 9000, np.int16), np.full((2, 99), 0.5)])
def test_the_judge_takes_samples_and_a_rate(toy, samples):
    assert [ittsdemo.judge((each, np.int64(16_000))).label for each in (samples, -samples)] == ["female", "male"]


def test_listening_and_audits_refuse_the_same_transcripts(audit):
    for attempt in (
        lambda: ittsdemo.speak("A cook", "你好世界", model="toy", alpha=1),
        lambda: audit([{"description": "A cook", "text": "你好世界"}]),
    ):
        with pytest.raises(ittsdemo.UserError, match="does not look like English"):
            attempt()
    assert audit([{"description": "A cook", "text": "Hello Uma"}]).summary["finished"]


def test_without_its_extra_parler_is_not_the_default_and_says_what_to_install(monkeypatch):
    monkeypatch.setattr(registry, "has_gpu", lambda: True)
    assert registry.default_model() == "parler-mini"
    monkeypatch.setattr("ittsdemo.models.parler.find_spec", lambda name: None)
    assert registry.default_model() == "kokoro-prompted"
    with pytest.raises(ittsdemo.UserError, match=r"\[parler\]"):
        ittsdemo.speak("A cook", "Hi.", model="parler-mini")
