import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from parler_tts import ParlerTTSForConditionalGeneration
from safetensors.torch import load_file, save_file
from tiny_parler import save_tiny, shrink_codec
from transformers import AutoTokenizer

from ittsdemo.calibrate import resolve
from ittsdemo.errors import LoadError
from ittsdemo.models.parler import STREAM, checkpoint_card
from ittsdemo.models.protocol import Take, Utterance
from ittsdemo.models.registry import load_model
from ittsdemo.progress import silent
from ittsdemo.steering.calibration import Calibration
from ittsdemo.steering.direction import offsets_along

LINES = [
    Utterance("a nurse.", "the door is open."),
    Utterance("a seasoned software engineer.", "the box is empty."),
    Utterance("a tired pilot.", "hello."),
]
KINDS = {
    "plain": {},
    "projected": {"projected": True, "seed": 1},
    "early ends": {"eagerness_to_end": 2.5, "seed": 2},
    "no end": {"eagerness_to_end": -50, "seed": 3, "use_fused_lm_heads": True},
    "rotary": {"rope_embeddings": True, "seed": 4},
    "transcript in cross-attention": {"prompt_cross_attention": True, "seed": 5},
}


@pytest.fixture(scope="module", autouse=True)
def small_codec():
    with pytest.MonkeyPatch.context() as patch:
        shrink_codec(patch)
        yield


@pytest.fixture(scope="module")
def folders(tmp_path_factory, small_codec):
    return {kind: save_tiny(tmp_path_factory.mktemp("parler"), **options) for kind, options in KINDS.items()}


def untouched(folder, line, seed, offset=None, **sampling):
    """The waveform and codes of the package's own `generate()`, steered by a hook if at all."""
    network, tokenizer = (
        ParlerTTSForConditionalGeneration.from_pretrained(folder),
        AutoTokenizer.from_pretrained(folder),
    )
    if offset is not None and hasattr(network, "enc_to_dec_proj"):
        network.enc_to_dec_proj.register_forward_hook(lambda module, inputs, states: states + torch.tensor(offset))
    elif offset is not None:
        network.text_encoder.encoder.final_layer_norm.register_forward_hook(
            lambda module, inputs, states: states + torch.tensor(offset)
        )
    description, transcript = (tokenizer(words, return_tensors="pt") for words in line)
    torch.manual_seed(seed)
    return network.generate(**description, prompt_input_ids=transcript.input_ids, temperature=0.8, **sampling)[
        0
    ].numpy()


@pytest.mark.parametrize("kind", KINDS)
def test_alpha_zero_is_the_untouched_model_whatever_the_batch(folders, kind):
    model = load_model(str(folders[kind]))
    width = model.encode(LINES)[0].pooled[STREAM].shape
    nothing = offsets_along({STREAM: np.ones(width)}, {STREAM: 0.0})
    clips = model.speak([Take(each, seed, nothing) for seed, each in enumerate(model.encode(LINES))])
    for seed, (line, clip) in enumerate(zip(LINES, clips, strict=True)):
        np.testing.assert_allclose(clip.samples, untouched(folders[kind], line, seed), atol=2e-3)
    assert np.ptp(clips[0].samples) > 0.05
    assert not np.allclose(clips[0].samples[:2000], untouched(folders[kind], LINES[0], 99)[:2000], atol=1e-2)


@pytest.mark.parametrize("kind", ["plain", "projected"])
def test_steering_adds_to_the_states_that_the_decoder_reads_and_lasts_one_call(folders, kind):
    model, offset = load_model(str(folders[kind])), np.linspace(-2, 2, 16, dtype=np.float32)
    short, long = model.encode(LINES[:2])
    steered, _, plain = model.speak([Take(short, 7, {STREAM: offset}), Take(long, 1), Take(short, 7)])
    np.testing.assert_allclose(steered.samples, untouched(folders[kind], LINES[0], 7, offset), atol=2e-3)
    np.testing.assert_allclose(model.speak([Take(short, 7)])[0].samples, plain.samples, atol=2e-3)
    assert steered.encoded() != plain.encoded()


def test_another_checkpoint_is_uncalibrated_until_it_is_given_an_alpha(folders, cli, tmp_path):
    speak = ("speak", "--model", folders["plain"], "--description", "a nurse", "--text", "Hello", "--out", tmp_path)
    refused = cli(*speak)
    assert refused.code == 2
    assert "Fitting the direction" in refused.err
    assert "uncalibrated" in refused.err.splitlines()[-1]
    given = cli(*speak, "--alpha", 60)
    assert given.code == 0
    assert "Fitting the direction" not in given.err  # It was kept.
    assert json.loads(given.out)["alpha"] == {STREAM: 60}
    assert json.loads(given.out)["original"]["label"] == "failed"  # Random weights make no voice.


def test_a_shipped_direction_is_used_only_with_its_own_encoder(folders, tmp_path, monkeypatch):
    def as_mini(kind):
        card = replace(checkpoint_card(str(folders[kind])), name="mini", paper_alpha={STREAM: 2.5})
        return card.loader(card, silent)

    model, other = as_mini("plain"), as_mini("early ends")
    shipped = resolve.direction_only(model.card, model, "test").replace(revision="its encoder alone")
    shipped.save(tmp_path / "mini.json")
    monkeypatch.setattr(resolve, "SHIPPED", tmp_path)
    assert resolve.calibration_for(model).hash == shipped.hash
    refitted = resolve.calibration_for(other)
    assert refitted.directions != shipped.directions
    assert "paper's value" in refitted.caveat


def test_minis_shipped_direction_has_the_papers_length_and_is_provisional():
    shipped = Calibration.load(resolve.SHIPPED / "parler-mini.json")
    assert shipped.vectors[STREAM].shape == (1024,)
    assert np.linalg.norm(shipped.vectors[STREAM]) == pytest.approx(0.077, rel=0.1)
    assert (shipped.alpha, shipped.status) == ({STREAM: 2.5}, "provisional")


def test_a_broken_checkpoint_is_an_error_and_not_noise(folders, tmp_path):
    with pytest.raises(LoadError, match="not a Parler-TTS checkpoint"):
        load_model(str(tmp_path))
    broken = shutil.copytree(folders["plain"], tmp_path / "broken")
    weights = {
        name: weight.clone() for name, weight in load_file(broken / "model.safetensors").items() if "fc1" not in name
    }
    save_file(weights, broken / "model.safetensors", {"format": "pt"})
    with pytest.raises(LoadError, match="lacks the weight"):
        load_model(str(broken))
    (broken / "model.safetensors").write_bytes((folders["plain"] / "model.safetensors").read_bytes()[:5000])
    with pytest.raises(LoadError, match="Could not load"):
        load_model(str(broken))
