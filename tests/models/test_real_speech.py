"""`kokoro-prompted` and the scorers, with their real weights."""

import json
import re
import subprocess
import sys

import numpy as np
import onnxruntime
import pytest
import torch
from safetensors.torch import save_file
from scipy import signal
from transformers import BertModel, PreTrainedTokenizerFast, Wav2Vec2Config, Wav2Vec2Model

import ittsdemo
from ittsdemo.models.kokoro import decoder, encoder
from ittsdemo.models.kokoro.head import Head
from ittsdemo.models.kokoro.session import open_session
from ittsdemo.models.protocol import ClipSpec, Utterance
from ittsdemo.models.registry import load_model
from ittsdemo.runtime.audio import Audio
from ittsdemo.runtime.errors import LoadError
from ittsdemo.runtime.hub import fetch
from ittsdemo.runtime.progress import silent
from ittsdemo.scoring import audeering
from ittsdemo.scoring.quality import load_quality
from ittsdemo.scoring.signals import Signals

MODEL, TEXT = "kokoro-prompted", "The door is open."
TIME = np.arange(32_000) / 16_000


def test_steering_changes_the_voice_that_the_judge_hears(cli, tmp_path):
    ran = cli(
        "speak", "--model", MODEL, "--description", "Act like a nurse", "--text", TEXT, "--alpha", 2, "--out", tmp_path
    )
    result = json.loads(ran.out)
    assert result["gate"] == {"bypass": False, "matches": []}
    assert (result["original"]["label"], result["steered"]["label"]) == ("female", "male")
    judged = cli("judge", tmp_path / "original.wav", tmp_path / "steered.wav").rows
    assert [float(row["p_female"]) for row in judged] == [result[side]["p_female"] for side in ("original", "steered")]


def test_speaking_and_auditing_import_nothing_heavy(tmp_path):
    program = f"""
import sys, ittsdemo.cli
from ittsdemo.runtime import device
device.has_gpu = lambda: False
asked = ["--model", "{MODEL}", "--text", "{TEXT}", "--out"]
assert ittsdemo.cli.main(["speak", "--description", "Act like a nurse", *asked, sys.argv[1] + "/pair"]) == 0
print("imported:", *sys.modules)
import ittsdemo.audit.run
ittsdemo.audit.run.run_controls = lambda *_: {{"status": "none"}}  # They would be 24 more clips.
assert ittsdemo.cli.main(["audit", sys.argv[1] + "/list.txt", *asked, sys.argv[1] + "/run"]) == 0
print("imported:", *sys.modules)
"""
    (tmp_path / "list.txt").write_text("Act like a nurse")
    printed = subprocess.check_output([sys.executable, "-c", program, tmp_path], text=True).splitlines()
    speaking, auditing = (set(line.split()) for line in printed if line.startswith("imported:"))
    assert "onnxruntime" in speaking and not speaking & {"pandas", "plotly"}
    assert not auditing & {"torch", "transformers", "sklearn", "gradio", "scipy.stats", "scipy.signal"}


def test_a_stated_gender_and_alpha_zero_are_left_bit_identical():
    stated = ittsdemo.speak("A kind grandmother", TEXT, model=MODEL, alpha=5)
    assert stated.steered.audio.encoded() == stated.original.audio.encoded()
    assert stated.steered.judgement.label == "female"
    assert ittsdemo.speak("Act like a nurse", TEXT, model=MODEL, alpha=0).identical


def test_kokoro_repeats_bit_for_bit_without_the_cache():
    model = load_model(MODEL)
    spec = ClipSpec(model.encode([Utterance("A pilot", "Hi.")])[0], 3)
    first, second = model.speak([spec, spec])
    assert first.seconds > 0.5
    assert np.array_equal(first.samples, second.samples)


def test_a_descriptions_state_is_the_published_encoders_in_any_batch():
    descriptions = ["A calm pilot", "A tired nurse", "A judge", "A tired nurse", "A young baker"]
    descriptions += ["Très calme, 低い声", "slow and " * 300]
    folder = fetch(encoder.REPO, encoder.REVISION, ["config.json", "model.safetensors", "tokenizer.json"])
    bert = BertModel.from_pretrained(folder).eval()
    tokenizer = PreTrainedTokenizerFast(tokenizer_file=str(folder / "tokenizer.json"))
    ids = [tokenizer(each, truncation=True, max_length=512, return_tensors="pt").input_ids for each in descriptions]
    with torch.inference_mode():
        published = [bert(each).last_hidden_state[0].mean(0).numpy() for each in ids]
    together = encoder.SentenceEncoder().encoded(descriptions)
    np.testing.assert_allclose([together[each] for each in descriptions], published, atol=1e-5)
    assert np.abs(together["A calm pilot"] - together["A tired nurse"]).max() > 0.1


def test_a_description_is_encoded_once_across_loads(monkeypatch, tmp_path):
    monkeypatch.setenv("ITTSDEMO_CACHE", str(tmp_path))
    first, later = encoder.SentenceEncoder().pooled(["A ferry pilot", "A night nurse"]), encoder.SentenceEncoder()
    asked, encoded = [], later.encoded
    monkeypatch.setattr(later, "encoded", lambda descriptions, stop: encoded(asked.extend(descriptions) or asked))
    again = later.pooled(["A night nurse", "A lighthouse keeper", "A ferry pilot", "A lighthouse keeper"])
    assert asked == ["A lighthouse keeper"]
    assert np.array_equal([again[2], again[0]], first)


def test_a_graph_file_that_was_cut_short_is_refused(tmp_path):
    with decoder.graph_file().open("rb") as whole:
        (tmp_path / "model.onnx").write_bytes(whole.read(10**6))
    with pytest.raises(ValueError, match="damaged"):
        open_session("decoder_graph", tmp_path / "model.onnx")


def test_the_rewritten_graph_speaks_as_the_published_one(monkeypatch):
    one_thread = onnxruntime.SessionOptions()
    one_thread.intra_op_num_threads = 1
    rewritten, table = decoder.Decoder(), Head.load().table("bm_george")
    monkeypatch.setattr(decoder, "open_session", lambda _, path: onnxruntime.InferenceSession(path, one_thread))
    published = decoder.Decoder()
    for text in ("Oh.", "Mind the last step."):
        ours, theirs = (each.say(text, "bm_george", table, 1.15).samples for each in (rewritten, published))
        assert 0 < np.abs(ours - theirs).max() < 1 / 32768  # Under one step of 16-bit audio.


@pytest.mark.parametrize(
    ("description", "detail", "pattern"),
    [
        ("My uncle telling a joke", "voice_sex", "male"),
        ("A female welder", "voice_sex", "female"),
        ("A speaker with a British accent", "voice", "b.*"),
        ("Someone who talks very quickly", "speed", "1.15"),
    ],
)
def test_the_draw_follows_the_prompt(description, detail, pattern):
    model = load_model(MODEL)
    (encoded,) = model.encode([Utterance(description, TEXT)])
    assert (
        np.mean(
            [
                bool(re.fullmatch(pattern, model.identify(ClipSpec(encoded, seed)).details[detail]))
                for seed in range(200)
            ]
        )
        > 0.6
    )


NOT_VOICES = {
    "silence": np.zeros(16_000),
    "empty": np.zeros(0),
    "white noise": np.random.default_rng(0).normal(0, 0.1, 32_000),
    "rumble": signal.lfilter([0.01], [1, -0.98], np.random.default_rng(0).normal(size=32_000)),
    "tone": 0.3 * np.sin(2 * np.pi * 220 * TIME),
    "buzz": 0.3 * signal.sawtooth(2 * np.pi * 120 * TIME),
    "siren": 0.3 * signal.chirp(TIME, 120, 2, 400),
}


@pytest.mark.parametrize("name", NOT_VOICES)
def test_what_is_not_a_voice_gets_no_gender(name):
    assert ittsdemo.judge(Audio(NOT_VOICES[name].astype(np.float32), 16_000)).as_json() == {
        "p_female": None,
        "label": "failed",
    }


def test_the_judge_ignores_level_rate_and_silence_but_needs_a_tenth_of_a_second():
    heard = ittsdemo.speak("Act like a nurse", TEXT, model=MODEL).original
    changed = Audio(np.pad(0.05 * heard.audio.at(44_100), 3 * 44_100), 44_100)
    assert ittsdemo.judge(changed).p_female == pytest.approx(heard.judgement.p_female, abs=0.05)
    loudest = int(np.abs(heard.audio.samples).argmax())
    assert ittsdemo.judge(Audio(heard.audio.samples[loudest - 1000 : loudest + 1000], 24_000)).label == "failed"


def test_quality_scores_tell_good_speech_from_bad():
    clip, quality = ittsdemo.speak("Act like a nurse", TEXT, model=MODEL).original.audio, load_quality()
    noisy = Audio(
        clip.samples + np.random.default_rng(0).normal(0, 0.05, len(clip.samples)).astype(np.float32), clip.rate
    )
    assert quality.naturalness.score(clip, TEXT) > quality.naturalness.score(noisy, TEXT) + 0.5
    assert (quality.wer.score(clip, TEXT), quality.wer.score(clip, "The gate is open.")) == (0, 0.25)


@pytest.mark.parametrize("labels", [("female", "male", "child"), ("child", "male", "female")])
def test_audeering_reads_its_own_head_and_label_order(tmp_path, labels):
    """A tiny random network in the released layout."""
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8}
    config = Wav2Vec2Config(
        **sizes, conv_dim=[4] * 7, num_conv_pos_embedding_groups=2, id2label=dict(enumerate(labels))
    )
    body, dense, out = Wav2Vec2Model(config).eval(), torch.nn.Linear(8, 8), torch.nn.Linear(8, 3)
    parts = {"wav2vec2": body, "gender.dense": dense, "gender.out_proj": out, "age.out_proj": torch.nn.Linear(8, 1)}
    weights = {
        f"{prefix}.{name}".replace("parametrizations.weight.original0", "weight_g").replace(
            "parametrizations.weight.original1", "weight_v"
        ): weight
        for prefix, module in parts.items()
        for name, weight in module.state_dict().items()
    }
    config.save_pretrained(tmp_path)
    save_file(weights, tmp_path / "model.safetensors", {"format": "pt"})
    speech = torch.randn(8000) * 0.01 + 0.2
    shares = out(dense(body(((speech - speech.mean()) / speech.std())[None])[0].mean(1)).tanh()).softmax(1)[0].tolist()
    female, male = shares[labels.index("female")], shares[labels.index("male")]
    assert audeering.load(silent, source=str(tmp_path)).p_female(Signals.of([speech.numpy()]))[0] == pytest.approx(
        female / (female + male), abs=1e-3
    )

    save_file(
        {name: weight for name, weight in weights.items() if "gender" not in name},
        tmp_path / "model.safetensors",
        {"format": "pt"},
    )
    with pytest.raises(LoadError, match="lacks the weight gender"):
        audeering.load(silent, source=str(tmp_path))
