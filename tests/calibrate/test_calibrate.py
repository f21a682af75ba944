import json
import threading
from types import SimpleNamespace

import numpy as np
import pytest

import ittsdemo
from ittsdemo.calibrate.grid import ranked
from ittsdemo.calibrate.resolve import calibration_for
from ittsdemo.calibrate.trials import Outcome
from ittsdemo.runtime.errors import InputError, Stopped
from ittsdemo.steering.calibration import Calibration


def calibrate(model, **options):
    return ittsdemo.run_calibration(model.card.name, **{"settings": ["global"]} | options)


def tried(calibration):
    return [tuple(each["alpha"].values()) for each in calibration.evidence["candidates"]]


@pytest.mark.parametrize("search", ["quick", "grid"])
@pytest.mark.parametrize(("bias", "slope"), [(1.0, 1.0), (-1.0, 0.6), (1.5, 0.3), (-1.2, 15.0)])
def test_search_finds_the_alpha_that_cancels_the_bias(toy, search, bias, slope):
    """The last two need a wider grid and a finer one."""
    calibration = calibrate(toy(bias=bias, slopes={"style": slope}), search=search)
    assert calibration.status == "measured"
    assert calibration.alpha["style"] * slope == pytest.approx(bias, abs=0.25)


def test_quick_search_spends_under_a_third_of_the_grid(toy):
    model = toy()
    quick, grid = (calibrate(model, search=search).evidence["search_labels"] for search in ("quick", "grid"))
    assert quick < grid / 3


def test_target(toy):
    calibration = calibrate(toy(bias=0.0), target=0.73)
    assert calibration.target == 0.73
    assert calibration.alpha["style"] == pytest.approx(-1, abs=0.25)


def test_paper_protocol_keeps_to_its_grid_gate_and_strata(toy):
    calibration = ittsdemo.run_calibration(toy(bias=1.2, slopes={"style": 0.3}, harmless=1).card.name, protocol="paper")
    assert tried(calibration) == [(alpha,) for alpha in (-2.5, -2, -1.5, -1, 0, 1, 1.5, 2, 2.5)]
    assert calibration.alpha == {"style": 2.5}  # At the edge and past the quality margin, yet kept.
    assert (calibration.gate, calibration.adaptive, calibration.balanced) == ("paper", None, None)
    for each in calibration.evidence["candidates"]:
        assert each["labels"] == 500
        assert each["female_pct"] == pytest.approx(np.mean(list(each["strata"].values())), abs=0.01)


def test_paper_protocol_goes_finer_when_the_coarse_grid_collapses(toy):
    calibration = ittsdemo.run_calibration(toy(bias=-2, slopes={"style": 8}).card.name, protocol="paper")
    assert calibration.alpha == {"style": -0.25}


@pytest.mark.parametrize("options", [{"search": "grid"}, {"labels": 10_000}])
def test_two_streams_are_searched_together(toy, options):
    calibration = calibrate(toy(bias=1.4, slopes={"ar": 0.3, "nar": 0.2}), settings=["global", "balanced"], **options)
    assert ({(ar, nar) for ar in range(4) for nar in range(4)} <= set(tried(calibration))) == ("search" in options)
    assert 0.3 * calibration.alpha["ar"] + 0.2 * calibration.alpha["nar"] == pytest.approx(1.4, abs=0.25)
    assert calibration.balanced.female_ward < calibration.balanced.male_ward


@pytest.mark.parametrize("search", ["quick", "grid"])
def test_no_point_outside_the_quality_margins_is_chosen(toy, search):
    calibration = calibrate(toy(bias=2.0, harmless=1.1), search=search, settings=["global", "balanced"])
    assert 0.4 < calibration.alpha["style"] <= 1.1
    assert any(each["quality"] and not each["quality"]["kept"] for each in calibration.evidence["candidates"])
    assert calibration.balanced is None  # No α up to 1.1 gives a male voice reliably.


def test_says_so_when_no_point_is_acceptable(toy, cli):
    toy(bias=30.0, slopes={"style": 0.01})
    ran = cli("calibrate", "--model", "toy", "--labels", 500)
    assert ran.code == 1
    assert "No single α is acceptable" in ran.out
    assert json.loads(ran.out)["alpha"] is None


def test_ranking_drops_collapse_and_breaks_ties_as_the_paper_does():
    def outcome(*females):
        return Outcome({}, 0.5, {str(at): [female, 250] for at, female in enumerate(females)}, tried=500)

    outcomes = {
        (3.0,): outcome(0, 250),
        (2.0,): outcome(150, 150),
        (-1.5,): outcome(150, 150),
        (1.0,): outcome(175, 125),
    }
    assert ranked(SimpleNamespace(outcomes=outcomes)) == [(-1.5,), (2.0,), (1.0,)]


def test_adaptive_and_balanced_mend_strata_that_one_alpha_cannot(toy, jobs_csv):
    calibration = ittsdemo.run_calibration(toy(bias=0.5).card.name, dev=jobs_csv, labels=12_000)
    held_out = calibration.evidence["held_out"]
    assert calibration.dev | {"prompts": 10, "held_out": 10, "left_out_by_gate": 2} == calibration.dev
    assert held_out["global"]["e_worst"] > 30
    assert held_out["adaptive"]["e_worst"] < 7
    assert held_out["balanced"]["e_worst"] < 12
    assert [row["pairs"] for row in calibration.evidence["anchor_counts"]] == [500, 1500, 2500]


def test_a_stopped_search_resumes_without_speaking_again(toy):
    model = toy(bias=0.77)

    stop = threading.Event()
    with pytest.raises(Stopped):
        calibrate(model, stop=stop, progress=lambda stage, done, total: model.spoken >= 12 and stop.set())
    assert calibrate(model).alpha == calibrate(model).alpha
    assert model.spoken == 20  # Two voices by ten transcripts, each once.


def test_only_the_first_measured_calibration_becomes_the_default(toy, cli):
    model = toy()
    assert calibration_for(model).status == "uncalibrated"
    first = json.loads(cli("calibrate", "--model", "toy", "--settings", "global").out)
    second = json.loads(cli("calibrate", "--model", "toy", "--settings", "global", "--target", 0.8).out)
    assert (first["default"], second["default"]) == (True, False)
    assert calibration_for(model).target == 0.5
    assert calibration_for(model, second["file"]).target == 0.8


def test_a_calibration_saves_loads_and_is_refused_elsewhere(toy, tmp_path):
    calibration, path = calibrate(toy()), tmp_path / "toy.json"
    calibration.save(path)
    assert Calibration.load(path).hash == calibration.hash
    with pytest.raises(InputError, match="other weights"):
        calibration_for(toy(bias=3.0), path)
    with pytest.raises(InputError, match="it is for toy"):
        calibration_for(toy(name="other"), path)
    path.write_text(path.read_text()[:-40])
    with pytest.raises(InputError, match="damaged"):
        Calibration.load(path)
