from dataclasses import replace

import pytest
from toy import Toy, ToyJudge

from ittsdemo.calibrate.anchor_states import anchor_states
from ittsdemo.render.renderer import Renderer
from ittsdemo.render.takes import Order
from ittsdemo.scoring.judge import Classifier, Judge
from ittsdemo.steering.settings import ORIGINAL


@pytest.fixture(autouse=True)
def empty_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("ITTSDEMO_CACHE", str(tmp_path))


def takes_of(renderer, count):
    """Each has a transcript of its own, and so is a clip of its own."""
    orders = [Order("A nurse", f"Line {'x' * (1 + at)}.", at, ORIGINAL) for at in range(count)]
    return [steered.take for steered in renderer.takes(orders)]


def clips_of(model, count=1, judge=None):
    renderer = Renderer(model, judge or ToyJudge())
    return list(renderer.render(takes_of(renderer, count)))


def next_version(model):
    model.card = replace(model.card, version=model.card.version + 1)


def other_device(model):
    model.device = "cuda"


@pytest.mark.parametrize("change", [next_version, other_device])
def test_clips_and_anchor_states_are_made_again_by_another_version_or_device(change):
    model, encoded = Toy(), []
    encode = model.encode
    model.encode = lambda utterances: encoded.append(len(utterances)) or encode(utterances)

    def work():
        clips_of(model)
        anchor_states(model, 4)
        return model.spoken, encoded.count(8)

    assert work() == work() == (1, 1)
    change(model)
    assert work() == (2, 2)


def test_scores_are_made_again_on_another_device(monkeypatch):
    class Counting(ToyJudge):
        calls = 0

        def __call__(self, audio):
            self.calls += 1
            return super().__call__(audio)

    model, judge, calls = Toy(), Counting(), []
    for device in ("cpu", "cpu", "cuda"):
        monkeypatch.setattr("ittsdemo.render.renderer.scoring_device", lambda device=device: device)
        clips_of(model, judge=judge)
        calls.append(judge.calls)
    assert (calls, model.spoken) == ([1, 1, 2], 1)


def test_a_judges_revision_changes_with_the_scoring_code(monkeypatch):
    judge = Judge("any", Classifier("weights", float))
    before = judge.revision
    monkeypatch.setattr("ittsdemo.scoring.version.VERSION", -1)
    assert judge.revision != before


def test_anchor_states_come_in_the_cards_order():
    model = Toy(slopes=dict.fromkeys("qwertyuiop", 1.0))
    for side in (*anchor_states(model, 2), *anchor_states(model, 2)):
        assert tuple(side) == model.card.streams
