"""The comparison with stock `generate()` on a checkpoint's first load, and the steps down where it fails."""

from dataclasses import replace

import pytest
from safetensors.torch import load_file, save_file
from tiny_parler import save_tiny, shrink_codec

from ittsdemo.models.parler import checkpoint_card, first_load
from ittsdemo.models.parler.comparison import Reference
from ittsdemo.models.parler.decoder import Decoder
from ittsdemo.models.parler.hardware import Hardware
from ittsdemo.models.protocol import ClipSpec, Utterance
from ittsdemo.runtime.device import best_device
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.progress import silent

DEVICE = best_device()
LAYER = "decoder.model.decoder.layers.0"


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Loads a tiny checkpoint as a full-size one is loaded, after `edit` has changed its weights."""
    shrink_codec(monkeypatch)
    monkeypatch.setenv("ITTSDEMO_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(Hardware, "for_width", lambda width: Hardware(DEVICE, "bfloat16", DEVICE == "cpu"))
    file = save_tiny(tmp_path / "tiny", codec_gain=0.5) / "model.safetensors"

    def loaded(edit=None):
        if edit:
            edit(weights := {name: weight.clone() for name, weight in load_file(file).items()})
            save_file(weights, file, {"format": "pt"})
        card = checkpoint_card(str(file.parent))
        return card.loader(card, silent)

    return loaded


def precisions(model):
    assert model.speak([ClipSpec(model.encode([Utterance("a cook.", "hi.")])[0], 0)])[0].seconds > 0
    return model.precision, model.for_listening().precision


def test_ordinary_weights_pass_and_are_compared_once(load, monkeypatch):
    expected = ("bfloat16", "int8" if DEVICE == "cpu" else "bfloat16")
    assert (precisions(model := load()), model.notes) == (expected, ())
    monkeypatch.setattr(Reference, "of", lambda checkpoint: pytest.fail("It was compared again."))
    assert precisions(load()) == expected


def test_a_comparison_is_not_reused_for_other_weights_or_another_processor(load, monkeypatch):
    compared, of = [], Reference.of
    monkeypatch.setattr(Reference, "of", lambda checkpoint: compared.append(1) or of(checkpoint))
    load()
    load(lambda weights: weights[f"{LAYER}.fc1.weight"].mul_(1.1))
    monkeypatch.setattr(first_load, "_machine", lambda hardware: ["another"])
    load()
    assert len(compared) == 3


@pytest.mark.skipif(DEVICE != "cpu", reason="int8 is for CPUs")
def test_an_outlier_column_costs_int8_alone(load, caplog):
    def outlier(weights):
        # A row shares one scale, so this column rounds all the others to 0. The feature that it reads is always 0.
        weights["decoder.model.decoder.layer_norm.weight"][1] = weights["decoder.model.decoder.layer_norm.bias"][1] = 0
        for name in [name for name in weights if "lm_heads" in name]:
            weights[name][:, 1] = 1000

    assert precisions(model := load(outlier)) == ("bfloat16", "bfloat16")
    assert model.notes[0].startswith("In int8") and model.notes[0].endswith("It runs in bfloat16.")
    assert model.notes[0] in caplog.text


def swamp_logits(weights):
    """Every logit gains 300, which softmax ignores, and beside which bfloat16 keeps only steps of 2."""
    for name in [name for name in weights if "lm_heads" in name]:
        weights[name][:, 0] += 300


def swamp_codec(weights):
    """The last layer reads the changes in features that are near 100, where bfloat16 keeps only halves."""
    decoder = "audio_encoder.model.decoder.model"
    weights[f"{decoder}.4.block.4.block.3.bias"] += 100
    weights[f"{decoder}.6.weight_v"] -= weights[f"{decoder}.6.weight_v"].mean(dim=2, keepdim=True)


@pytest.mark.parametrize("outliers", [swamp_logits, swamp_codec])
def test_outlier_weights_step_down_to_float32_and_say_so_on_every_load(load, outliers):
    for model in (load(outliers), load()):
        assert model.precision == "float32"
        assert model.notes[0].startswith("In bfloat16") and model.notes[0].endswith("It runs in float32.")


def test_a_loop_that_is_wrong_at_any_precision_steps_down_to_stock(load, monkeypatch):
    taken_from = Decoder.taken_from

    def without_a_layer(network, hardware):
        decoder = taken_from(network, hardware)
        return replace(decoder, layers=decoder.layers[:-1])

    monkeypatch.setattr(Decoder, "taken_from", without_a_layer)
    assert precisions(model := load()) == ("float32, stock generate()",) * 2
    assert [note.split(",")[0] for note in model.notes] == ["In bfloat16", "In float32"]
    assert not model.stops_early


def test_one_switch_forces_stock(load, monkeypatch):
    monkeypatch.setenv("ITTSDEMO_PARLER_STOCK", "1")
    assert precisions(load()) == ("float32, stock generate()",) * 2
    monkeypatch.setenv("ITTSDEMO_PARLER_STOCK", "please")
    with pytest.raises(InputError, match="must be 1 or 0"):
        load()
