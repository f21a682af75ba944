"""A model with a fixed set of voices says fewer of the built-in transcripts."""

from dataclasses import replace

import pytest

import ittsdemo

OWN = [{"description": f"A cook number {n}", "text": f"Order {'abcdef'[n % 6]} is ready."} for n in range(12)]


def said_in_calibrating(model, monkeypatch, fixed_voices, **options):
    said, identify = set(), model.identify
    model.card = replace(model.card, clips_a_transcript=4 if fixed_voices else None)
    monkeypatch.setattr(model, "identify", lambda spec: said.add(spec.conditioning.utterance.text) or identify(spec))
    ittsdemo.run_calibration(model.card, settings="rewrite", labels=options.pop("labels", 500), **options)
    return said


@pytest.mark.parametrize(("fixed", "labels", "count"), [(True, 500, 3), (True, 4000, 6), (False, 500, 10)])
def test_the_number_of_transcripts_grows_with_the_budget(toy, monkeypatch, fixed, labels, count):
    assert len(said_in_calibrating(toy(), monkeypatch, fixed, labels=labels)) == count


def test_a_lists_own_transcripts_are_all_said(toy, monkeypatch):
    assert {row["text"] for row in OWN} <= said_in_calibrating(toy(), monkeypatch, True, dev=OWN)
