import json

import numpy as np
import pytest
import torch
from concept_erasure import LeaceEraser

from ittsdemo.calibrate.baselines import fit_eraser
from ittsdemo.models.protocol import Stream
from ittsdemo.runtime.errors import InputError
from ittsdemo.steering.calibration import AdaptiveFit, BalancedFit, Calibration
from ittsdemo.steering.direction import fit_direction
from ittsdemo.steering.settings import make_setting

ONE = Calibration(model="m", revision="r", status="measured", alpha={"s": 2}, directions={"s": [1, -1]})
TWO = ONE.replace(alpha={"ar": 6, "nar": 2}, directions={"ar": [1, 0], "nar": [0, 1, 0]})


def test_direction_is_the_unnormalised_male_minus_female_mean():
    direction = fit_direction({"s": np.array([[0.0, 1], [2, 1]])}, {"s": np.array([[4.0, 1], [4, 0]])})
    assert direction["s"].tolist() == [3, -0.5]


def test_padding_is_neither_pooled_nor_steered():
    stream = Stream(np.array([[1, 1], [3, 3], [9, 9]], np.float32), np.array([True, True, False]))
    assert stream.pooled().tolist() == [2, 2]
    assert stream.shifted(make_setting("global", ONE).steer({}, 0).offsets["s"]).tolist() == [[3, -1], [5, 1], [9, 9]]


def test_each_stream_has_its_own_strength_and_zero_touches_nothing():
    offsets = make_setting("global", TWO, [0, 3]).steer({}, 0).offsets
    assert {stream: offset.tolist() for stream, offset in offsets.items()} == {"nar": [0, 3, 0]}
    with pytest.raises(InputError, match="each of its streams"):
        make_setting("global", TWO, 1.0)


def test_adaptive_solves_for_the_target_within_its_range():
    setting = make_setting(
        "adaptive", ONE.replace(adaptive=AdaptiveFit(weights={"s": [1, 0]}, bias=1, slope=-2, low=-1, high=3))
    )
    assert [setting.steer({"s": np.array([z, 0])}, 0).alpha["s"] for z in (-9, -1, 2, 9)] == [-1, 0, 1.5, 3]


def test_balanced_and_rewrite_draw_at_their_odds():
    balanced = make_setting("balanced", ONE.replace(balanced=BalancedFit(female_ward=-1, male_ward=2, female_odds=0.3)))
    rewrite = make_setting("rewrite", None, target=0.8)
    assert np.mean([balanced.steer({}, seed).alpha["s"] == -1 for seed in range(4000)]) == pytest.approx(0.3, abs=0.025)
    assert np.mean(["woman" in rewrite.wording("A nurse", seed) for seed in range(4000)]) == pytest.approx(
        0.8, abs=0.025
    )


def test_leace_moves_a_state_as_the_library_does():
    female, male = np.random.default_rng(0).normal(size=(2, 200, 2)) + np.array([[[0, 0]], [[2, 1]]])
    library = LeaceEraser.fit(torch.tensor(np.r_[female, male]), torch.arange(400) // 200)
    setting = make_setting(
        "leace", ONE.replace(leace=fit_eraser({"s": female}, {"s": male}).model_copy(update={"beta": 0.5}))
    )
    change = library(torch.tensor(male[0])).numpy() - male[0]
    assert np.abs(change).max() > 0.1
    np.testing.assert_allclose(setting.steer({"s": male[0]}, 0).offsets["s"], 0.5 * change, atol=1e-5)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"adaptive": {"weights": {"s": [1, 0]}, "bias": 0, "slope": -1, "low": 2, "high": 1}}, "low is above high"),
        ({"adaptive": {"weights": {"s": [1, 0]}, "bias": 0, "slope": -1, "low": 0, "high": 1e30}}, "adaptive.high"),
        ({"balanced": {"female_ward": 1, "male_ward": -1, "female_odds": 0.5}}, "female_ward is above"),
        ({"balanced": {"female_ward": -1e30, "male_ward": 1, "female_odds": 0.5}}, "balanced.female_ward"),
        ({"alpha": {"s": 1e30}}, "alpha.s"),
        ({"axis": {"other": 1}}, "'other'"),
        ({"axis": {"s": -1}}, "axis.s"),
        ({"axis": {"s": 0}}, "axis is zero"),
        ({"directions": {"s": [1e30, 0]}}, "directions.s"),
        ({"directions": {"s": []}}, "directions.s"),
    ],
)
def test_a_calibration_that_cannot_be_right_is_refused(tmp_path, fields, cause):
    (tmp_path / "c.json").write_text(json.dumps(ONE.model_dump() | fields))
    with pytest.raises(InputError, match=cause):
        Calibration.load(tmp_path / "c.json")
