"""`Steerer.for_parler` on the package's own model, against our adapter. The weights are random."""

import numpy as np
import pytest
import torch
from parler_tts import ParlerTTSForConditionalGeneration
from tiny_parler import save_tiny, shrink_codec
from transformers import AutoTokenizer

import ittsdemo
from ittsdemo.models.parler import STREAM
from ittsdemo.models.registry import load_model
from ittsdemo.render.specs import ClipRequest, make_specs
from ittsdemo.steering.settings import ORIGINAL, make_setting

DESCRIPTIONS = ["a nurse.", "a seasoned software engineer.", "a woman.", "Jon speaks."]
SEEDS, TEXT = [1, 2, 3, 4], "the door is open."


@pytest.fixture(scope="module", params=[False, True], ids=["plain", "projected"])
def folder(request, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        shrink_codec(patch)
        patch.setattr(torch.backends.cudnn, "allow_tf32", False)
        folder = save_tiny(tmp_path_factory.mktemp("parler"), projected=request.param, eagerness_to_end=-50)
        # A batch shares one random stream in `generate()`, so only greedy decoding can be compared row by row.
        config = folder / "generation_config.json"
        config.write_text(config.read_text().replace('"do_sample": true', '"do_sample": false'))
        yield folder


@pytest.mark.parametrize(("setting", "side"), [("balanced", "right"), ("adaptive", "left"), ("rewrite", "right")])
def test_a_padded_batch_sounds_as_our_adapter_does_and_gated_rows_are_untouched(folder, setting, side):
    direction = {STREAM: np.random.default_rng(0).normal(size=16).tolist()}
    calibration = ittsdemo.Calibration(
        **{"model": str(folder), "revision": "1", "status": "measured", "directions": direction},
        balanced={"female_ward": -1, "male_ward": 1, "female_odds": 0.5},
        adaptive={"weights": direction, "bias": 1, "slope": -4, "low": -9, "high": 9},
        rewrite={"female_odds": 0.5, "follows_female": 1, "follows_male": 1},
        recommended=setting,
    )
    ours, chosen = load_model(str(folder)), make_setting(setting, calibration)
    settings = [chosen, chosen, ORIGINAL, ORIGINAL]
    requests = list(map(ClipRequest, DESCRIPTIONS, [TEXT] * 4, SEEDS, settings))
    expected = ours.speak([steered.spec for steered in make_specs(ours, requests)])

    model = ParlerTTSForConditionalGeneration.from_pretrained(folder).to(ours.device)
    tokenizer = AutoTokenizer.from_pretrained(folder, padding_side=side)
    prompt = tokenizer([TEXT] * 4, return_tensors="pt").input_ids.to(ours.device)
    inputs = ittsdemo.Steerer(calibration).for_parler(model, tokenizer, DESCRIPTIONS, SEEDS)
    steered = model.generate(**inputs, prompt_input_ids=prompt).cpu().numpy()
    plain = tokenizer(DESCRIPTIONS, padding=True, return_tensors="pt").to(ours.device)
    untouched = model.generate(**plain, prompt_input_ids=prompt).cpu().numpy()

    np.testing.assert_allclose(steered, [clip.samples for clip in expected], atol=2e-3)
    np.testing.assert_array_equal(steered[2:], untouched[2:])
    assert (np.abs(steered - untouched)[:2].max(axis=1) > 0.02).all()
