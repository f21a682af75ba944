from dataclasses import replace

import pytest
from toy import ToyJudge

import ittsdemo
from ittsdemo.calibrate.resolve import calibration_for
from ittsdemo.listen.ladder import rungs
from ittsdemo.listen.row import AFTER, BEFORE, VOICES, Cell, Row, only_when_asked
from ittsdemo.listen.typed import typed_prompt
from ittsdemo.render.renderer import Renderer
from ittsdemo.runtime.errors import InputError
from ittsdemo.steering.calibration import BalancedFit, Calibration
from ittsdemo.steering.gate import Gate
from ittsdemo.steering.settings import make_setting
from ittsdemo.ui.fields import typed_alpha

ENDS = BalancedFit(female_ward=-9, male_ward=9.5, female_odds=0.5)


def row_of(model, name):
    calibration = calibration_for(model).replace(alpha={"style": 3.1}, balanced=ENDS)
    renderer, gated = Renderer(model, ToyJudge()), typed_prompt("A nurse", "Hi.", model.card, Gate())
    return Row(renderer, gated, make_setting(name, calibration), 5), renderer, calibration


@pytest.mark.parametrize(("name", "chosen"), [("balanced", [-9, 9.5]), ("global", [3.1])])
def test_each_tile_is_the_clip_that_speak_gives_for_its_seed_and_alpha(toy, name, chosen):
    row, renderer, calibration = row_of(toy(), name)
    stages = row.stages(whole=True)
    labels = {cell: judged.judgement.label for stage in stages for cell, judged in row.speak(renderer, stage)}
    assert sum(map(len, stages)) == len(labels) == VOICES * len(row.lines)
    assert stages[0] == [Cell(BEFORE, 0), Cell(AFTER, 0)]
    assert [alpha["style"] for alpha in row.chosen] == chosen

    def spoken(voice, **how):
        return ittsdemo.speak("A nurse", "Hi.", model="toy", seed=5 + voice, calibration=calibration, **how)

    for voice in range(VOICES):
        assert labels[AFTER, voice] == spoken(voice, setting=name).steered.judgement.label
    shares = []
    for rung, line in zip(row.rungs, row.line_of_rung, strict=True):
        assert labels[line, 7] == spoken(7, alpha=rung.alpha).steered.judgement.label
        shares.append(sum(labels[line, voice] == "female" for voice in range(VOICES)))
    assert shares == sorted(shares, reverse=True)
    assert (shares[0], shares[-1]) == (VOICES, 0)


def test_rewrite_has_no_ladder_and_tells_the_wording_that_it_sent(toy):
    row, renderer, _ = row_of(toy(), "rewrite")
    sent = {(cell.line, judged.wording) for stage in row.stages(True) for cell, judged in row.speak(renderer, stage)}
    assert not row.rungs
    assert sent == {(BEFORE, "A nurse"), *((AFTER, f"A nurse. The speaker is a {noun}.") for noun in ("woman", "man"))}


def test_a_model_that_pays_for_each_call_gets_few_calls(toy, monkeypatch):
    model = toy()
    model.clips_at_once = lambda text: 256
    row = row_of(model, "global")[0]
    assert [len(stage) for stage in row.stages(whole=False)] == [len(row.rungs)]
    assert [len(stage) for stage in row.stages(whole=True)] == [VOICES * len(row.rungs)]
    on_gpu = replace(model.card, uses_gpu=True)
    assert not only_when_asked(on_gpu)
    monkeypatch.setenv("SPACES_ZERO_GPU", "true")
    assert (only_when_asked(on_gpu), only_when_asked(model.card)) == (True, False)


@pytest.mark.parametrize("alpha", [0, 0.001, -0.49, 0.5, 2.6, 100, -100])
def test_a_ladder_holds_zero_and_the_chosen_alpha_and_is_never_squeezed(alpha):
    calibration = Calibration(model="m", revision="r", status="uncalibrated", directions={"style": [1]})
    ladder = rungs(calibration, [{"style": alpha}], 5)
    alphas, places = [rung.alpha["style"] for rung in ladder], [rung.steps for rung in ladder]
    assert {0, alpha} <= set(alphas)
    assert alphas == sorted(set(alphas))
    assert -3 <= places[0] <= -2.5 <= 2.5 <= places[-1] <= 3


def test_a_comma_is_a_decimal_mark_for_one_stream_and_parts_two():
    assert typed_alpha(" −0,05 ", ["style"]) == [-0.05]
    assert typed_alpha("0,5", ["ar", "nar"]) == [0, 5]
    with pytest.raises(InputError, match="'1,2,3'"):
        typed_alpha("1,2,3", ["style"])
