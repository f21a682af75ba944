import copy
import itertools
import json
import shutil
from collections import ChainMap
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch
from parler_tts import ParlerTTSForConditionalGeneration
from safetensors.torch import load_file, save_file
from tiny_parler import CODEBOOKS, save_tiny, shrink_codec, split_after
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves
from toy import ToyJudge
from transformers import AutoTokenizer

import ittsdemo
from ittsdemo.calibrate import resolve
from ittsdemo.models.parler import STREAM, checkpoint_card, linear, loop
from ittsdemo.models.parler.batch import Batch, Row, prefill, step
from ittsdemo.models.parler.codec import Codec
from ittsdemo.models.parler.decoder import Decoder
from ittsdemo.models.parler.fast import Fast
from ittsdemo.models.parler.hardware import Hardware, best_device
from ittsdemo.models.parler.sampling import SeededSampler
from ittsdemo.models.protocol import ClipSpec, CutOffAudio, EarlyStop, ShortAudio, Utterance
from ittsdemo.models.registry import load_model
from ittsdemo.render.priority import Priority
from ittsdemo.render.renderer import Renderer
from ittsdemo.runtime.errors import LoadError
from ittsdemo.runtime.progress import StopToken, silent
from ittsdemo.steering.calibration import Calibration
from ittsdemo.steering.direction import offsets_along

DEVICE = best_device()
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


@pytest.fixture(autouse=True)
def comparable_with_the_reference(monkeypatch):
    """Everything here runs on the GPU where there is one."""
    on_gpu = loop.LoopOptions.on_gpu
    monkeypatch.setattr(
        loop.LoopOptions, "on_gpu", lambda: on_gpu()._replace(burst=1)
    )  # It draws as `generate()` does.
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)


@pytest.fixture(scope="module")
def folders(tmp_path_factory, small_codec):
    return {kind: save_tiny(tmp_path_factory.mktemp("parler"), **options) for kind, options in KINDS.items()}


def untouched(folder, line, seed, offset=None, **sampling):
    """The waveform and codes of the package's own `generate()`, steered by a hook if at all."""
    network, tokenizer = (
        ParlerTTSForConditionalGeneration.from_pretrained(folder),
        AutoTokenizer.from_pretrained(folder),
    )
    network.to(DEVICE)
    if offset is not None and hasattr(network, "enc_to_dec_proj"):
        network.enc_to_dec_proj.register_forward_hook(
            lambda module, inputs, states: states + torch.tensor(offset, device=DEVICE)
        )
    elif offset is not None:
        network.text_encoder.encoder.final_layer_norm.register_forward_hook(
            lambda module, inputs, states: states + torch.tensor(offset, device=DEVICE)
        )
    description, transcript = (tokenizer(words, return_tensors="pt").to(DEVICE) for words in line)
    torch.manual_seed(seed)
    return (
        network.generate(**description, prompt_input_ids=transcript.input_ids, temperature=0.8, **sampling)[0]
        .cpu()
        .numpy()
    )


@pytest.mark.parametrize("kind", KINDS)
def test_alpha_zero_is_the_untouched_model_whatever_the_batch(folders, kind):
    model = load_model(str(folders[kind]))
    width = model.encode(LINES)[0].pooled[STREAM].shape
    nothing = offsets_along({STREAM: np.ones(width)}, {STREAM: 0.0})
    clips = model.speak([ClipSpec(each, seed, nothing) for seed, each in enumerate(model.encode(LINES))])
    for seed, (line, clip) in enumerate(zip(LINES, clips, strict=True)):
        np.testing.assert_allclose(clip.samples, untouched(folders[kind], line, seed), atol=2e-3)
    assert np.ptp(clips[0].samples) > 0.05
    assert not np.allclose(clips[0].samples[:2000], untouched(folders[kind], LINES[0], 99)[:2000], atol=1e-2)


@pytest.mark.parametrize("kind", ["plain", "projected"])
def test_steering_adds_to_the_states_that_the_decoder_reads_and_lasts_one_call(folders, kind):
    model, offset = load_model(str(folders[kind])), np.linspace(-2, 2, 16, dtype=np.float32)
    short, long = model.encode(LINES[:2])
    steered, _, plain = model.speak([ClipSpec(short, 7, {STREAM: offset}), ClipSpec(long, 1), ClipSpec(short, 7)])
    np.testing.assert_allclose(steered.samples, untouched(folders[kind], LINES[0], 7, offset), atol=2e-3)
    np.testing.assert_allclose(model.speak([ClipSpec(short, 7)])[0].samples, plain.samples, atol=2e-3)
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
    shipped = resolve.direction_only(model, "test", resolve.anchor_states(model)).replace(revision="its encoder alone")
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


def test_a_codec_layer_split_between_shards_as_in_large_loads_whole(folders, tmp_path):
    split = shutil.copytree(folders["plain"], tmp_path / "split")
    model = load_model(str(split_after(split, "audio_encoder.model.decoder.model.0.weight_g")))
    (clip,) = model.speak([ClipSpec(model.encode(LINES)[0], 0)])
    np.testing.assert_allclose(clip.samples, untouched(folders["plain"], LINES[0], 0), atol=2e-3)


@pytest.mark.parametrize("lost", ["weight_g", "weight_v", "bias"])
def test_a_weight_that_the_index_lists_and_no_shard_holds_is_an_error(folders, tmp_path, lost):
    layer = "audio_encoder.model.decoder.model.0"
    split = split_after(shutil.copytree(folders["plain"], tmp_path / "split"), f"{layer}.weight_g")
    for shard in split.glob("*.safetensors"):
        kept = {name: weight.clone() for name, weight in load_file(shard).items() if name != f"{layer}.{lost}"}
        save_file(kept, shard, {"format": "pt"})
    with pytest.raises(LoadError, match=f"lacks the weight {layer}"):
        load_model(str(split))


@pytest.mark.parametrize("stock", [False, True])
def test_only_clips_that_reach_the_length_cap_are_flagged(stock, tmp_path):
    model = load_model(str(save_tiny(tmp_path, seed=2, eagerness_to_end=0.5, rope_embeddings=stock)))
    clips = model.speak([ClipSpec(each, seed) for seed in range(12) for each in model.encode(LINES)])
    longest = (40 - CODEBOOKS) * 512
    assert {len(clip.samples) == longest for clip in clips} == {False, True}
    assert [isinstance(clip, CutOffAudio) for clip in clips] == [len(clip.samples) == longest for clip in clips]


def test_options_that_the_loop_lacks_run_on_stock_generate(folders, tmp_path):
    engines = {kind: type(load_model(str(folder)).engine).__name__ for kind, folder in folders.items()}
    assert list(engines.values()) == ["Fast"] * 4 + ["Stock"] * 2
    penalised = shutil.copytree(folders["plain"], tmp_path / "penalised")
    config = json.loads((penalised / "generation_config.json").read_text())
    (penalised / "generation_config.json").write_text(json.dumps(config | {"repetition_penalty": 1.5}))
    model = load_model(str(penalised))
    clip = model.speak([ClipSpec(model.encode(LINES)[0], 0)])[0]
    np.testing.assert_allclose(clip.samples, untouched(penalised, LINES[0], 0), atol=2e-3)


def reference_steps(folder, line):
    """Greedy `generate()`: the logits of every step, and the codes that it hands to its codec."""
    network, tokenizer = (
        ParlerTTSForConditionalGeneration.from_pretrained(folder),
        AutoTokenizer.from_pretrained(folder),
    )
    network.to(DEVICE)
    decode, handed = network.audio_encoder.decode, []
    network.audio_encoder.decode = lambda audio_codes, **options: (
        handed.append(audio_codes) or decode(audio_codes, **options)
    )
    description, transcript = (tokenizer(words, return_tensors="pt").to(DEVICE) for words in line)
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
    texts = [tokenizer(line.text).input_ids for line in LINES]
    rows = [Row(each, torch.zeros(16), text, 0, 40) for each, text in zip(descriptions, texts, strict=True)]
    return model.engine, rows


@pytest.mark.parametrize(("burst", "idle_rows"), [(1, 0), (4, 0), (16, 1)])
@pytest.mark.parametrize("kind", list(KINDS)[:4])
def test_the_loop_gives_the_references_logits_and_greedy_tokens(folders, kind, burst, idle_rows, monkeypatch):
    engine, rows = greedy_rows(folders[kind])
    by_column, advance = torch.full((100, len(rows), 4, 36), torch.nan, device=DEVICE), Decoder.advance

    def recorded(decoder, inputs, caches):
        logits = advance(decoder, inputs, caches)
        if len(logits) == len(rows):  # Into a tensor, since a replayed step runs no Python.
            by_column.index_copy_(0, caches[0].column[None], logits[None])
        return logits

    monkeypatch.setattr(Decoder, "advance", recorded)
    monkeypatch.setattr(engine.config, "do_sample", False)
    monkeypatch.setattr("ittsdemo.models.parler.attention_cache._GROWTH", 16)
    loop_options = engine.loop_options._replace(burst=burst, idle_rows=idle_rows)
    with torch.inference_mode():
        codes = dict(ChainMap(*loop.generate(engine.decoder, engine.config, rows, len(rows), loop_options)))
    together = by_column[~by_column[:, 0, 0, 0].isnan()]
    assert len(together) > 5
    for at, line in enumerate(LINES):
        logits, expected = reference_steps(folders[kind], line)
        steps = min(len(together), len(logits))
        torch.testing.assert_close(together[:steps, at], logits[:steps], atol=1e-3, rtol=1e-4)
        assert codes[at].tolist() == expected.tolist()
    lengths = {each.shape[1] for each in codes.values()}
    assert {"no end": lengths == {36}, "early ends": len(lengths) > 1}.get(kind, True)


@pytest.mark.parametrize("room", [15, 6, 1])
def test_in_bursts_and_refilled_too_a_clip_keeps_its_own_random_stream(folders, room, monkeypatch):
    monkeypatch.setattr(Fast, "_room", lambda engine: room)
    model = load_model(str(folders["early ends"]))
    engine = replace(model.engine, loop_options=model.engine.loop_options._replace(burst=4, idle_rows=2))
    specs = [ClipSpec(each, seed) for seed in range(5) for each in model.encode(LINES)]
    transcripts = [[2 + at % 7] * (1 + at % 3) for at in range(len(specs))]
    together = engine.waveforms(specs, transcripts)
    assert len({len(each.samples) for each in together}) > 3
    with ThreadPoolExecutor(3) as pool:
        alone = pool.map(lambda spec, transcript: engine.waveforms([spec], [transcript])[0], specs, transcripts)
    for one, other in zip(alone, together, strict=True):
        np.testing.assert_allclose(one.samples, other.samples, atol=2e-3)


def test_waiting_clips_take_the_room_of_those_that_end(folders, monkeypatch):
    (engine, (row, *_)), sizes = greedy_rows(folders["no end"]), []
    monkeypatch.setattr(
        loop,
        "step",
        lambda decoder, batches: (sizes.append([len(each.numbers) for each in batches]), step(decoder, batches)),
    )
    rows = [row._replace(max_length=frames + CODEBOOKS) for frames in (36, *[3] * 12)]
    with torch.inference_mode():
        codes = ChainMap(*loop.generate(engine.decoder, engine.config, rows, 4, loop.LoopOptions()))
    assert [codes[at].shape[1] for at in range(13)] == [36, *[3] * 12]
    # The twelve short clips all ran beside the long one.
    assert (len(sizes), max(map(sum, sizes)), [1, 3] in sizes) == (36 + CODEBOOKS - 2, 4, True)


@pytest.mark.parametrize("burst", [1, 4])
@pytest.mark.parametrize("kind", ["no end", "early ends"])
def test_a_clip_stops_where_its_beginning_is_enough_and_otherwise_goes_on_unchanged(folders, kind, burst, monkeypatch):
    model, asked = copy.copy(load_model(str(folders[kind]))), []
    model.engine = replace(model.engine, loop_options=model.engine.loop_options._replace(burst=burst))
    monkeypatch.setattr(Fast, "_room", lambda engine: 5)
    lengths = (14, 19) if kind == "no end" else (3, 5)

    def is_enough(beginnings):
        asked.extend(beginnings)
        return [(int(1000 * each.samples[: 3 * 512].sum()) + len(each.samples) // 512) % 3 == 0 for each in beginnings]

    whole = [ClipSpec(each, seed) for seed in range(6) for each in model.encode(LINES)]
    rule = EarlyStop(tuple((frames - 0.5) * 512 / 44_100 for frames in lengths), is_enough, "1")
    stopping = [replace(spec, early_stop=rule) for spec in whole]
    clips = model.speak(stopping)
    for clip, ended in zip(clips, model.speak(whole), strict=True):
        if isinstance(clip, ShortAudio):
            assert is_enough([clip]) == [True]
            shared = max(0, len(clip.samples) - 10 * 512)  # The codec looks ten frames ahead.
            np.testing.assert_allclose(clip.samples[:shared], ended.samples[:shared], atol=2e-3)
        else:
            assert type(clip) is type(ended)
            np.testing.assert_allclose(clip.samples, ended.samples, atol=2e-3)
    assert {type(clip) is ShortAudio for clip in clips} == {True, False}
    assert {len(each.samples) / 512 for each in asked} == set(lengths)
    if kind == "no end":
        assert {len(clip.samples) / 512 for clip in clips if isinstance(clip, ShortAudio)} == set(lengths)
    assert model.identify(stopping[0]) != model.identify(whole[0])


def test_a_step_stays_on_its_device_and_reads_nothing_back(folders, monkeypatch):
    """Capturing it needs both. The meta device holds no values, so it shows this without a GPU."""
    network = ParlerTTSForConditionalGeneration.from_pretrained(folders["plain"])
    network.generation_config.top_p = 0.9
    decoder, devices = Decoder.taken_from(network, Hardware("meta", "float32")), set()
    monkeypatch.setattr(torch, "Generator", lambda device, on_cpu=torch.Generator: on_cpu())
    monkeypatch.setattr(SeededSampler, "draw", lambda sampler, noise: noise)

    class Watch(TorchDispatchMode):
        def __torch_dispatch__(self, operation, types, arguments=(), options=None):
            devices.update(each.device.type for each in tree_leaves((arguments, options)) if torch.is_tensor(each))
            return operation(*arguments, **options or {})

    rows = {length: Row(torch.zeros(5, 16), torch.zeros(16), [3] * length, length, 40) for length in (1, 2, 3)}
    batches = [Batch(decoder, network.generation_config, rows, burst=16) for _ in range(2)]
    batches[0].idle = {0}
    batches[0].drop_idle()
    for batch in batches:
        batch.prepare_burst()
    with Watch():
        step(decoder, batches)
    assert devices == {"meta"}


def test_a_batch_that_outgrows_the_gpu_is_made_in_halves(folders, monkeypatch):
    model, together = load_model(str(folders["plain"])), Fast._together
    specs = [ClipSpec(each, seed) for seed, each in enumerate(model.encode(LINES))]
    whole, room = model.speak(specs), [1]

    def cramped(engine, specs, transcripts, stop):
        if len(specs) > room[0]:
            raise torch.OutOfMemoryError
        return together(engine, specs, transcripts, stop)

    monkeypatch.setattr(Fast, "_together", cramped)
    for one, other in zip(model.speak(specs), whole, strict=True):
        np.testing.assert_allclose(one.samples, other.samples, atol=2e-3)
    room[0] = 0
    with pytest.raises(torch.OutOfMemoryError):
        model.speak(specs)


def test_a_batch_that_paused_for_a_pair_goes_on_unchanged(folders):
    model = load_model(str(folders["no end"]))
    specs = [ClipSpec(each, seed) for seed, each in enumerate(model.encode(LINES))]
    undisturbed, looks, pairs = model.speak(specs), itertools.count(), []

    def pause():
        if next(looks) in (3, 20):
            with ThreadPoolExecutor(1) as pool:
                pairs.append(pool.submit(model.speak, specs[:1]).result(timeout=60)[0])

    paused = model.speak(specs, StopToken(pause=pause))
    for one, other in zip([*paused, *pairs], [*undisturbed, undisturbed[0], undisturbed[0]], strict=True):
        np.testing.assert_allclose(one.samples, other.samples, atol=2e-3)


class AsOnGpu(Hardware):
    on_gpu = True


@pytest.mark.parametrize("hardware", [Hardware("cpu", "float32"), AsOnGpu(DEVICE, "float32")], ids=["cpu", "gpu"])
def test_clips_cross_the_codecs_pieces_and_share_its_batches_unharmed(folders, monkeypatch, hardware):
    monkeypatch.setattr("ittsdemo.models.parler.codec._PIECE_VALUES_ON_CPU", 1)
    monkeypatch.setattr("ittsdemo.models.parler.codec._PIECE_VALUES_ON_GPU", 1)
    dac = ParlerTTSForConditionalGeneration.from_pretrained(folders["plain"]).audio_encoder
    clips = {number: torch.randint(32, (4, frames)) for number, frames in enumerate((83, 1, 20, 20, 83, 20))}
    with torch.inference_mode():
        made = Codec(dac.model, hardware)(clips | {9: torch.full((4, 3), 32)})
        for number, codes in clips.items():
            expected = dac.decode(codes[None, None], [None]).audio_values[0, 0]
            torch.testing.assert_close(made[number].cpu(), expected, atol=2e-3, rtol=0)
    assert made[9].tolist() == [0]


@pytest.mark.parametrize("hardware", [Hardware("cpu", "float32"), AsOnGpu(DEVICE, "float32")], ids=["cpu", "gpu"])
def test_the_codec_goes_on_from_a_beginning_with_no_seam(folders, hardware):
    codec = Codec(ParlerTTSForConditionalGeneration.from_pretrained(folders["plain"]).audio_encoder.model, hardware)
    codes = torch.randint(32, (4, 70), generator=torch.Generator().manual_seed(0))
    codes[0, 9] = 32  # This frame is no sound.

    @torch.inference_mode()
    def seam():
        begun = {}
        for frames in (15, 30, 45, 70):
            begun = codec({0: codes[:, :frames]}, begun=begun)
        return (begun[0] - codec({0: codes})[0]).abs().max()

    assert seam() < 2e-3
    codec._reach = 1
    assert seam() > 0.02


@pytest.mark.skipif(DEVICE != "cpu", reason="int8 is for CPUs")
def test_rounded_weights_are_close_labelled_and_kept_out_of_audits(folders, tmp_path, monkeypatch):
    engine, rows = greedy_rows(folders["plain"])
    monkeypatch.setenv("ITTSDEMO_PARLER_PRECISION", "bfloat16")
    halved = load_model(str(save_tiny(tmp_path / "quieter", codec_gain=0.5)))
    with torch.inference_mode():
        exact, *quantised = (
            prefill(each.decoder, rows, 33)[0][..., :32] for each in (engine, engine.quantised, halved.engine)
        )
    assert all(0 < (logits - exact).norm() / exact.norm() < 0.1 for logits in quantised)
    assert halved.speak([ClipSpec(halved.encode(LINES)[0], 0)])[0].seconds > 0

    halved.engine = replace(halved.engine, hardware=halved.engine.hardware._replace(int8_allowed=True))
    precisions = [Renderer(halved, ToyJudge(), priority).model.precision for priority in Priority]
    assert precisions == ["int8", "int8", "bfloat16"]
    pair = ittsdemo.speak("A woman", "Hi.", model=halved.card.name)
    assert (pair.precision, "int8" in pair.notes[-1]) == ("int8", True)


def test_parler_falls_back_to_public_calls_where_torch_has_dropped_a_kernel(monkeypatch):
    weight, states = torch.randn(32, 32), torch.randn(2, 1, 32)
    expected = linear.Dense(weight)(states)
    monkeypatch.setattr(torch.ops, "mkldnn", object())
    monkeypatch.delattr(torch, "_weight_int8pack_mm")
    monkeypatch.delattr(torch.cpu, "_is_avx512_bf16_supported")
    monkeypatch.setattr("ittsdemo.models.parler.hardware.best_device", lambda: "cpu")
    linear.private_kernel_works.cache_clear()
    try:
        torch.testing.assert_close(linear.Dense(weight)(states), expected)
        assert Hardware.for_width(1024) == Hardware("cpu", "float32", int8_allowed=False)
    finally:
        linear.private_kernel_works.cache_clear()
