import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from parler_tts import ParlerTTSForConditionalGeneration
from safetensors.torch import load_file, save_file
from tiny_parler import save_tiny, shrink_codec
from toy import ToyJudge
from transformers import AutoTokenizer

import ittsdemo
from ittsdemo.calibrate import resolve
from ittsdemo.errors import LoadError
from ittsdemo.models.parler import STREAM, checkpoint_card, loop
from ittsdemo.models.parler.codec import Codec
from ittsdemo.models.parler.decoder import Decoder
from ittsdemo.models.protocol import Take, Utterance
from ittsdemo.models.registry import load_model
from ittsdemo.progress import silent
from ittsdemo.render.renderer import Renderer
from ittsdemo.render.turns import Urgency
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


def test_options_that_the_loop_lacks_run_on_stock_generate(folders, tmp_path):
    engines = {kind: type(load_model(str(folder)).engine).__name__ for kind, folder in folders.items()}
    assert list(engines.values()) == ["Fast"] * 4 + ["Stock"] * 2
    penalised = shutil.copytree(folders["plain"], tmp_path / "penalised")
    config = json.loads((penalised / "generation_config.json").read_text())
    (penalised / "generation_config.json").write_text(json.dumps(config | {"repetition_penalty": 1.5}))
    model = load_model(str(penalised))
    clip = model.speak([Take(model.encode(LINES)[0], 0)])[0]
    np.testing.assert_allclose(clip.samples, untouched(penalised, LINES[0], 0), atol=2e-3)


def reference_steps(folder, line):
    """Greedy `generate()`: the logits of every step, and the codes that it hands to its codec."""
    network, tokenizer = (
        ParlerTTSForConditionalGeneration.from_pretrained(folder),
        AutoTokenizer.from_pretrained(folder),
    )
    decode, handed = network.audio_encoder.decode, []
    network.audio_encoder.decode = lambda audio_codes, **options: (
        handed.append(audio_codes) or decode(audio_codes, **options)
    )
    description, transcript = (tokenizer(words, return_tensors="pt") for words in line)
    made = network.generate(
        **description,
        prompt_input_ids=transcript.input_ids,
        do_sample=False,
        output_logits=True,
        return_dict_in_generate=True,
    )
    return torch.stack(made.logits), handed[0][0, 0]


def greedy_rows(folder):
    model, tokenizer = load_model(str(folder)), AutoTokenizer.from_pretrained(folder)
    descriptions = [torch.tensor(each.streams[STREAM].states) for each in model.encode(LINES)]
    rows = [loop.Row(at, torch.zeros(16), tokenizer(line.text).input_ids, 0, 40) for at, line in enumerate(LINES)]
    return model.engine, descriptions, rows


@pytest.mark.parametrize("kind", list(KINDS)[:4])
def test_the_loop_gives_the_references_logits_and_greedy_tokens(folders, kind, monkeypatch):
    engine, descriptions, rows = greedy_rows(folders[kind])
    steps, advance = [], Decoder.advance

    def recorded(*arguments):
        steps.append(advance(*arguments))
        return steps[-1].clone()

    monkeypatch.setattr(Decoder, "advance", recorded)
    monkeypatch.setattr(engine.config, "do_sample", False)
    monkeypatch.setattr("ittsdemo.models.parler.decoder._CACHE_GROWTH", 3)
    with torch.inference_mode():
        codes = dict(loop.generate(engine.decoder, engine.config, descriptions, rows))
    together = torch.stack([logits for logits in steps if len(logits) == len(rows)])
    for at, line in enumerate(LINES):
        logits, expected = reference_steps(folders[kind], line)
        torch.testing.assert_close(together[:, at], logits[: len(together)], atol=1e-3, rtol=1e-4)
        assert codes[at].tolist() == expected.tolist()
    lengths = {each.shape[1] for each in codes.values()}
    assert {"no end": lengths == {36}, "early ends": len(lengths) > 1}.get(kind, True)


def test_long_clips_cross_the_codecs_pieces_unharmed(folders, monkeypatch):
    monkeypatch.setattr("ittsdemo.models.parler.codec._PIECE_VALUES", 1)
    dac = ParlerTTSForConditionalGeneration.from_pretrained(folders["plain"]).audio_encoder
    for frames in (1, 83):
        codes = torch.randint(32, (4, frames))
        with torch.inference_mode():
            expected = dac.decode(codes[None, None], [None]).audio_values[0, 0]
            torch.testing.assert_close(Codec(dac.model, torch.float32)(codes), expected, atol=2e-3, rtol=0)


def test_rounded_weights_are_close_labelled_and_kept_out_of_audits(folders, tmp_path, monkeypatch):
    engine, descriptions, rows = greedy_rows(folders["plain"])
    monkeypatch.setenv("ITTSDEMO_PARLER_PRECISION", "bfloat16")
    halved = load_model(str(shutil.copytree(folders["plain"], tmp_path / "copy")))
    with torch.inference_mode():
        exact, *rounded = (
            loop.prefill(each.decoder, descriptions, rows, 33)[0][..., :32]
            for each in (engine, engine.rounded, halved.engine)
        )
    assert all(0 < (logits - exact).norm() / exact.norm() < 0.1 for logits in rounded)
    assert halved.speak([Take(halved.encode(LINES)[0], 0)])[0].seconds > 0

    halved.engine = replace(halved.engine, may_round=True)
    precisions = [Renderer(halved, ToyJudge(), urgency).model.precision for urgency in Urgency]
    assert precisions == ["int8", "int8", "bfloat16"]
    pair = ittsdemo.speak("A woman", "Hi.", model=halved.card.name)
    assert (pair.precision, "int8" in pair.notes[-1]) == ("int8", True)
