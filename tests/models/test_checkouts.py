"""PromptTTS++ and VoxInstruct on upstream's real code, with small random weights in the released layout.

Set ITTSDEMO_PROMPTTTSPP or ITTSDEMO_VOXINSTRUCT to a checkout. Only its code and configs are read.
"""

import inspect
import itertools
import os
import pickle
import runpy
import shutil
import string
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import MagicMock

import numpy as np
import pytest
import torch
import yaml
from scipy.signal import butter
from toy import ToyJudge
from transformers import BertConfig, BertModel, BertTokenizer, MT5Config, MT5EncoderModel

import ittsdemo
from ittsdemo.models import promptttspp, voxinstruct
from ittsdemo.models.protocol import ClipSpec, CutOffAudio, Utterance
from ittsdemo.models.registry import load_model
from ittsdemo.models.upstream import OwnGenerator, read_weights
from ittsdemo.prompts.anchors import anchor_pairs
from ittsdemo.runtime import loading
from ittsdemo.runtime.errors import LoadError
from ittsdemo.scoring.judge import Judgement
from ittsdemo.ui.hosting.config import PageConfig

LINE = Utterance("A calm nurse", "Come in, please.")
CHECKOUTS = {name: os.environ.get(f"ITTSDEMO_{name.upper()}") for name in ("promptttspp", "voxinstruct")}


@pytest.mark.parametrize("name", CHECKOUTS)
def test_a_missing_piece_is_named_and_the_page_leaves_the_model_out(name, toy, monkeypatch, tmp_path):
    monkeypatch.delenv(f"ITTSDEMO_{name.upper()}", raising=False)
    with pytest.raises(LoadError, match=f"set ITTSDEMO_{name.upper()}"):
        load_model(name)
    monkeypatch.setenv(f"ITTSDEMO_{name.upper()}", str(tmp_path))
    with pytest.raises(LoadError, match=r"(promptttspp|model/ar\.py) is missing"):
        load_model(name)
    assert name not in PageConfig().models


def test_a_file_with_more_than_weights_is_not_unpickled(tmp_path):
    torch.save({"model": {}, "rate": np.float64(0.1)}, tmp_path / "last.ckpt")
    assert read_weights(tmp_path / "last.ckpt", "model") == {}
    torch.save({"model": pickle.Pickler}, tmp_path / "last.ckpt")
    with pytest.raises(LoadError, match="more than weights"):
        read_weights(tmp_path / "last.ckpt", "model")


def test_an_own_generator_draws_as_the_seeded_global_one_and_leaves_that_alone():
    def draws(between):
        shape = torch.zeros(5, 4).T
        makers = (
            torch.randn_like,
            torch.rand_like,
            lambda like: torch.randn(like.shape),
            lambda like: torch.rand(3, 2),
        )
        return [(between(), make(shape))[1].tolist() for make in makers]

    torch.manual_seed(5)
    expected, state = draws(lambda: None), torch.get_rng_state()
    with OwnGenerator(5, "cpu"):
        assert draws(lambda: None) == expected
    assert torch.equal(torch.get_rng_state(), state)
    with OwnGenerator(5, "cpu"):
        assert draws(draw_in_another_thread) == expected


def draw_in_another_thread():
    with ThreadPoolExecutor(1) as pool:
        pool.submit(torch.rand, 7).result()


def copy_of(name, factory):
    if not CHECKOUTS[name]:
        pytest.skip(f"ITTSDEMO_{name.upper()} names no checkout.")
    ignored = shutil.ignore_patterns(".git", "pretrained*", "meta*")
    return Path(shutil.copytree(CHECKOUTS[name], factory.mktemp(name) / "checkout", ignore=ignored))


def loaded_from(folder, name):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(f"ITTSDEMO_{name.upper()}", str(folder))
        patch.setattr(loading, "_loaded", {})
        return load_model(name)


def save(weights, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    torch.save(weights, path)


def outputs_of(network, run):
    """The first output of each of the network's parts."""
    seen = {}

    def note(name):
        return lambda module, inputs, output: seen.update({name: seen.get(name, output)})

    hooks = [module.register_forward_hook(note(name)) for name, module in network.named_modules()]
    run()
    for hook in hooks:
        hook.remove()
    return seen


@pytest.fixture(scope="module")
def ptts(tmp_path_factory):
    folder = copy_of("promptttspp", tmp_path_factory)
    from hydra.utils import instantiate
    from omegaconf import OmegaConf

    torch.manual_seed(0)
    letters = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        *(start + letter for start in ("", "##") for letter in string.ascii_lowercase),
    ]
    BertModel(BertConfig(len(letters), 16, 1, 2, 16, initializer_range=0.5)).save_pretrained(folder / "bert")
    (folder / "bert/vocab.txt").write_text("\n".join(letters))
    BertTokenizer(folder / "bert/vocab.txt").save_pretrained(folder / "bert")
    model, vocoder = (OmegaConf.load(folder / name) for name in (promptttspp.MODEL_CONFIG, promptttspp.VOCODER_CONFIG))
    small = {
        "prompt_encoder": {"model_name": str(folder / "bert"), "in_channels": 16},
        "encoder": {"num_blocks": 1, "linear_units": 8},
        "variance_adaptor": {
            "frame_prior_network": {"n_layers": 1, "kernel_size": 3},
            "pitch_predictor": {"num_layers": 1},
        },
        "decoder": {"K_step": 2, "denoise_fn": {"residual_layers": 1, "residual_channels": 8}},
    }
    model = OmegaConf.merge(model, small)
    vocoder = OmegaConf.merge(
        vocoder, {"upsample_initial_channel": 16, "resblock_kernel_sizes": [3], "resblock_dilations": [[1]]}
    )
    OmegaConf.save(model, folder / promptttspp.MODEL_CONFIG)
    OmegaConf.save(vocoder, folder / promptttspp.VOCODER_CONFIG)
    sys.path.append(str(folder))
    network = instantiate(model)
    for weight in network.variance_adaptor.duration_predictor.out_layer.parameters():
        weight.data /= 10  # At their usual random size, these make some sounds last for many seconds.
    save({"model": network.state_dict(), "epoch": 1}, folder / promptttspp.MODEL_WEIGHTS)
    save({"generator": instantiate(vocoder).state_dict()}, folder / promptttspp.VOCODER_WEIGHTS)
    (folder / promptttspp.MEL_STATISTICS).write_text("mean: -5.0\nstd: 2.0\n")
    return SimpleNamespace(folder=folder, model=loaded_from(folder, "promptttspp"), configs=(model, vocoder))


def test_promptttspp_at_alpha_zero_is_upstreams_demo(ptts, monkeypatch):
    import torchaudio
    from g2p_en import G2p

    # Upstream passes its cut-off as a list, which NumPy 2.4 no longer turns into a number.
    monkeypatch.setattr("scipy.signal.butter", lambda order, cutoff, kind: butter(order, cutoff[0], kind))
    page = MagicMock()
    monkeypatch.setitem(sys.modules, "gradio", page)
    demo = runpy.run_path(str(ptts.folder / "app.py"))
    (model, vocoder), folder = ptts.configs, ptts.folder
    networks = demo["load_model"](
        model, folder / promptttspp.MODEL_WEIGHTS, vocoder, folder / promptttspp.VOCODER_WEIGHTS
    )
    demo["build_ui"](
        G2p(), *networks, torchaudio.transforms.MelSpectrogram(24_000, n_mels=8), {"mean": -5.0, "std": 2.0}
    )
    synthesise = page.Button().click.call_args_list[0].args[0]
    torch.manual_seed(5)
    (rate, expected), _ = synthesise(LINE.text, LINE.description)
    (encoded,) = ptts.model.encode([LINE])
    same, reseeded = ptts.model.speak([ClipSpec(encoded, 5), ClipSpec(encoded, 6)])
    assert same.rate == rate
    assert same.seconds > 0.2  # The pitch of a shorter clip is not filtered.
    assert np.array_equal(same.samples, expected)
    assert not np.array_equal(reseeded.samples, expected)


def test_promptttspp_steering_changes_the_style_and_nothing_before_it(ptts):
    (encoded,), offset = ptts.model.encode([LINE]), np.linspace(-1, 1, 256, dtype=np.float32)
    read = []
    hook = ptts.model.network.style_mdn.register_forward_pre_hook(
        lambda module, inputs: read.append(inputs[0].flatten())
    )
    specs = ClipSpec(encoded, 5), ClipSpec(encoded, 5, {"style": offset}), ClipSpec(encoded, 5)
    plain, steered, after = (
        outputs_of(ptts.model.network, lambda spec=spec: ptts.model.speak([spec])) for spec in specs
    )
    hook.remove()
    torch.testing.assert_close(
        read[1], torch.nn.functional.normalize(torch.tensor(encoded.pooled["style"] + offset), dim=0)
    )
    for part in ("phoneme_emb", "encoder", "prompt_encoder.adaptor"):
        assert torch.equal(plain[part], steered[part])
    assert torch.equal(read[0], read[2])
    assert not torch.equal(plain["style_mdn"][2], steered["style_mdn"][2])
    assert torch.equal(plain["style_mdn"][2], after["style_mdn"][2])


@pytest.fixture(scope="module")
def vox(tmp_path_factory):
    folder = copy_of("voxinstruct", tmp_path_factory)
    from tiny_parler import LETTERS, letter_tokenizer
    from vocos.pretrained import instantiate_class

    from ittsdemo.models.voxinstruct.networks import build_network

    torch.manual_seed(0)
    MT5EncoderModel(MT5Config(len(LETTERS), 8, 4, 8, 1, num_heads=2)).save_pretrained(folder / voxinstruct.MT5)
    letter_tokenizer().save_pretrained(folder / voxinstruct.MT5)
    sizes = {"mt5_out_dim": 8, "hidden_dim": 16, "ffn_inner_dim": 16, "num_layers": 1, "num_heads": 2, "max_len": 14}
    for stream in voxinstruct.STREAMS:
        path = folder / voxinstruct.CONFIG.format(stream)
        settings = yaml.safe_load(path.read_bytes())["hparams"] | sizes | {"mt5_path": str(folder / voxinstruct.MT5)}
        path.write_text(yaml.safe_dump({"hparams": settings}))
        network = build_network(folder, stream)
        for name, weight in network.named_parameters():
            if weight.ndim > 1 and "t5_model" not in name:
                weight.data.normal_(std=0.1 if ".layers." in name else 0.4)
        if stream == "ar":  # One feature is held high, so that the end of the semantic tokens is likely.
            network.embed_segments.weight.data[1:, 0] = 20
            network.model.lm_head.weight.data[:, 0] = 0
            network.model.lm_head.weight.data[settings["eos_id"], 0] = 0.45
        save(
            {"model": network.state_dict(), "scheduler": {"_last_lr": [np.float64(0.1)]}},
            folder / voxinstruct.WEIGHTS.format(stream),
        )

    backbone = {"input_channels": 8, "dim": 8, "intermediate_dim": 8, "num_layers": 1, "adanorm_num_embeddings": 4}
    config = {
        "backbone": {"class_path": "vocos.models.VocosBackbone", "init_args": backbone},
        "head": {
            "class_path": "vocos.heads.ISTFTHead",
            "init_args": {"dim": 8, "n_fft": 1280, "hop_length": 320, "padding": "same"},
        },
    }
    vocos = torch.nn.ModuleDict({part: instantiate_class((), each) for part, each in config.items()})
    vocos["backbone"].norm.scale.weight.data.normal_()  # So that the bandwidth matters.
    codebooks = torch.randn(16 * 1024, 8)
    save(vocos.state_dict() | {"feature_extractor.codebook_weights": codebooks}, folder / voxinstruct.VOCODER_WEIGHTS)
    (folder / voxinstruct.VOCODER_CONFIG).write_text(yaml.safe_dump(config))
    return SimpleNamespace(folder=folder, model=loaded_from(folder, "voxinstruct"), vocos=vocos, codebooks=codebooks)


def upstream_speech(vox, seed, monkeypatch, tmp_path):
    """Upstream's inference.py, less the audio-prompt models that it would load and not use."""
    from vocos import Vocos
    from vocos.feature_extractors import EncodecFeatures

    features = EncodecFeatures.__new__(EncodecFeatures)
    vars(features).update(
        vars(torch.nn.Module()),
        codebook_weights=vox.codebooks,
        encodec=SimpleNamespace(quantizer=SimpleNamespace(bins=1024)),
    )
    monkeypatch.syspath_prepend(vox.folder)
    monkeypatch.setitem(sys.modules, "utils.extract_hubert", MagicMock())
    main, saved = runpy.run_path(str(vox.folder / "inference.py"))["main"], []
    inspect.unwrap(main).__globals__.update(
        EncodecModel=MagicMock(),
        prepare_models=lambda *_: (*vox.model.networks.values(), None, Vocos(features, *vox.vocos.values())),
        to_device=lambda batch, device: torch.manual_seed(seed) and batch,
        save_wav=lambda waveform, *_, **__: saved.append(waveform),
    )
    (tmp_path / "lines.txt").write_text(f'one|0|{LINE.description}. "{LINE.text}"|none')
    guidance = {"cfg_st_on_text": 1.5, "cfg_at_on_text": 3.0, "cfg_at_on_st": 1.5, "nar_iter_steps": 8}
    files = {
        "ar_config": vox.folder / "configs/train_ar.yaml",
        "synth_file": tmp_path / "lines.txt",
        "out_dir": tmp_path,
    }
    main(SimpleNamespace(device="cpu", vocoder="vocos", **files, **guidance), "cpu")
    return saved[0]


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_voxinstruct_at_alpha_zero_is_upstreams_inference(vox, seed, monkeypatch, tmp_path):
    (clip,) = vox.model.speak([ClipSpec(vox.model.encode([LINE])[0], seed)])
    assert len(clip.samples) >= 3 * 320
    np.testing.assert_allclose(clip.samples, upstream_speech(vox, seed, monkeypatch, tmp_path), atol=1e-5)


def test_voxinstructs_two_strengths_act_separately_and_spare_padding_and_guidance(vox):
    (encoded,), offset = vox.model.encode([LINE]), np.linspace(-4, 4, 16, dtype=np.float32)

    def run(**offsets):
        texts = {"ar": [], "nar": []}

        def note(stream):
            return lambda module, inputs, options: texts[stream].append(options["inputs_embeds"][0, :512])

        hooks = [
            each.model.register_forward_pre_hook(note(stream), with_kwargs=True)
            for stream, each in vox.model.networks.items()
        ]
        codes, _ = vox.model.codes(ClipSpec(encoded, 0, offsets))
        for hook in hooks:
            hook.remove()
        return codes, {"blank": texts["ar"][0], "ar": texts["ar"][1], "nar": texts["nar"][0] if texts["nar"] else None}

    (codes, plain), (nar_codes, by_nar), (_, by_ar) = run(), run(nar=offset), run(ar=offset / 20)
    shift = torch.zeros(512, 16)
    shift[: len(encoded.streams["ar"].mask)] = torch.tensor(offset)
    for steered, changes in ((by_nar, {"nar": shift}), (by_ar, {"ar": shift / 20})):
        for part, text in steered.items():
            torch.testing.assert_close(text - plain[part], changes.get(part, 0 * shift))
    assert torch.equal(codes[0], nar_codes[0])
    assert not torch.equal(codes[1:], nar_codes[1:])


def test_voxinstructs_nar_model_sees_later_tokens(vox):
    def first_state_moves(llama):
        inputs = torch.randn(1, 6, 16)
        changed = torch.cat([inputs[:, :-1], -inputs[:, -1:]], dim=1)
        return not torch.allclose(*(llama(inputs_embeds=each).last_hidden_state[0, 0] for each in (inputs, changed)))

    nar = vox.model.networks["nar"].model
    assert first_state_moves(nar)
    assert not first_state_moves(nar.forward)  # Without our hook, it turns causal.


@pytest.mark.parametrize("fixture", ["ptts", "vox"])
def test_a_clip_depends_on_its_seed_alone_whatever_other_threads_draw(fixture, request):
    model = request.getfixturevalue(fixture).model
    spec, state = ClipSpec(model.encode([LINE])[0], 1), torch.get_rng_state()
    (alone,) = model.speak([spec])
    assert torch.equal(torch.get_rng_state(), state)
    with torch.nn.modules.module.register_module_forward_pre_hook(lambda module, inputs: draw_in_another_thread()):
        (disturbed,) = model.speak([spec])
    assert np.array_equal(alone.samples, disturbed.samples)


def test_voxinstruct_flags_a_clip_that_reaches_its_length_cap(vox):
    spec, sizes = ClipSpec(vox.model.encode([LINE])[0], 0), vox.model.networks["ar"].hp
    (endless,) = vox.model.speak([spec])
    calls = itertools.count()

    def end_soon(module, inputs, logits):
        # The end of sound is barred until the semantic tokens have ended, and then wins at once.
        logits[..., sizes.eos_id + 1] = 1e4 if next(calls) >= 3 * (sizes.max_len - 3) - 12 else -1e4

    with vox.model.networks["ar"].model.lm_head.register_forward_hook(end_soon):
        (ended,) = vox.model.speak([spec])
    assert 1 < len(ended.samples) < len(endless.samples)
    assert [isinstance(clip, CutOffAudio) for clip in (endless, ended)] == [True, False]


class CoinJudge(ToyJudge):
    """Random weights make no voice, so this labels a clip by its waveform's checksum."""

    revision = "coin"

    def __call__(self, audio):
        return Judgement(float(sum(audio.encoded()) % 2))


@pytest.mark.parametrize(("name", "fixture"), [("promptttspp", "ptts"), ("voxinstruct", "vox")])
def test_calibrate_and_check_complete(name, fixture, request, toy, monkeypatch):
    model = request.getfixturevalue(fixture).model
    loading._loaded.update({("model", name): model, ("judge", "whisper-probe"): CoinJudge()})
    # The real sizes would take hours on a CPU.
    for size in ("grid.PASS", "fit.PASS", "fit._FEWEST_TO_COMPARE"):
        monkeypatch.setattr(f"ittsdemo.calibrate.{size}", 4)
    monkeypatch.setattr("ittsdemo.api.calibrating.DEFAULT_CLIPS", 100)
    monkeypatch.setattr("ittsdemo.calibrate.anchor_states.anchor_pairs", lambda count: anchor_pairs(min(count, 40)))
    calibration = ittsdemo.run_calibration(name, protocol="paper")
    assert (calibration.status, tuple(calibration.alpha)) == ("measured", model.card.streams)
    assert all(np.linalg.norm(direction) > 0 for direction in calibration.vectors.values())
    assert len(calibration.evidence["candidates"]) >= {"promptttspp": 9, "voxinstruct": 16}[name]
    pair = ittsdemo.speak(*LINE, model=name, calibration=calibration, alpha=[50.0] * len(model.card.streams))
    assert pair.original.audio.seconds > 0
    assert not pair.identical
    checked = ittsdemo.check_model(name, calibration=calibration)
    assert (checked.gender.verdict, tuple(checked.alpha.clips[0].alpha)) == ("fail", model.card.streams)
