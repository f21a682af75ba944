"""Tiny Parler checkpoints with random weights, saved by parler-tts in the released layout."""

import json
import string
from functools import partial

import torch
from parler_tts import DACConfig, ParlerTTSConfig, ParlerTTSDecoderConfig, ParlerTTSForConditionalGeneration
from parler_tts.dac_wrapper import modeling_dac
from safetensors.torch import load_file, save_file
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers
from transformers import GenerationConfig, PreTrainedTokenizerFast, T5Config

CODES, CODEBOOKS = 32, 4
EOS, BOS = CODES, CODES + 1
LETTERS = ["<pad>", "<unk>", *string.ascii_lowercase, " ", "."]


def shrink_codec(patch):
    """The package has no option for the codec's width, and at full width it is 300 MB."""
    patch.setattr(modeling_dac, "DAC", partial(modeling_dac.DAC, encoder_dim=2, decoder_dim=32))


def save_tiny(
    folder,
    projected=False,
    seed=0,
    eagerness_to_end=0.0,
    prompt_cross_attention=False,
    spread=0.4,
    codec_gain=1.0,
    **decoder_options,
):
    torch.manual_seed(seed)
    encoder = T5Config(
        vocab_size=len(LETTERS), d_model=24 if projected else 16, d_kv=8, d_ff=32, num_layers=1, num_heads=2
    )
    sizes = {"hidden_size": 16, "ffn_dim": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    tokens = {"pad_token_id": EOS, "eos_token_id": EOS, "bos_token_id": BOS}
    decoder = ParlerTTSDecoderConfig(
        vocab_size=CODES + 4, num_codebooks=CODEBOOKS, **sizes, **tokens, **decoder_options
    )
    codec = DACConfig(num_codebooks=CODEBOOKS, codebook_size=CODES, latent_dim=16)
    config = ParlerTTSConfig.from_sub_models_config(
        encoder, codec, decoder, vocab_size=len(LETTERS), prompt_cross_attention=prompt_cross_attention
    )
    network = ParlerTTSForConditionalGeneration(config)
    with torch.no_grad():
        # Large enough that a wrong mask, position or offset changes the tokens.
        for name, weight in network.named_parameters():
            if not name.startswith(("text_encoder", "audio_encoder")) and weight.ndim > 1 and "positions" not in name:
                weight.normal_(std=spread)
        for name, weight in network.audio_encoder.named_parameters():
            if name.endswith(("alpha", "original0")):
                weight.uniform_(0.5, 1.2).mul_(codec_gain if name.endswith("original0") else 1)
            elif name.endswith("codebook.weight"):
                weight.normal_()
        # One feature is held at 1, and acts as a bias on the heads, which have none.
        norm = network.decoder.model.decoder.layer_norm
        norm.weight[0], norm.bias[0] = 0, 1
        for head in network.decoder.lm_heads.parameters():
            rows = head.view(-1, CODES + 4, 16)
            rows[:, EOS, 0], rows[:, BOS:, 0] = eagerness_to_end, -50
    network.generation_config = GenerationConfig(
        do_sample=True, max_length=40, min_new_tokens=5, decoder_start_token_id=BOS, **tokens
    )
    network.save_pretrained(folder)

    # The released files name the codec's weight norm the old way.
    old = {"parametrizations.weight.original0": "weight_g", "parametrizations.weight.original1": "weight_v"}
    weights = load_file(folder / "model.safetensors")
    for new, legacy in old.items():
        weights = {name.replace(new, legacy): weight.clone() for name, weight in weights.items()}
    save_file(weights, folder / "model.safetensors", {"format": "pt"})

    letter_tokenizer().save_pretrained(folder)
    return folder


def split_after(folder, last):
    """Turns the checkpoint into two shards, of which the first ends with the weight `last`."""
    weights = {name: weight.clone() for name, weight in sorted(load_file(folder / "model.safetensors").items())}
    assert last in weights
    shard_of = {name: f"model-0000{1 + (name > last)}-of-00002.safetensors" for name in weights}
    for shard in set(shard_of.values()):
        save_file(
            {name: weights[name] for name in weights if shard_of[name] == shard}, folder / shard, {"format": "pt"}
        )
    (folder / "model.safetensors.index.json").write_text(json.dumps({"metadata": {}, "weight_map": shard_of}))
    (folder / "model.safetensors").unlink()
    return folder


def letter_tokenizer():
    tokenizer = Tokenizer(models.WordLevel({letter: at for at, letter in enumerate(LETTERS)}, "<unk>"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = (
        normalizers.Lowercase(),
        pre_tokenizers.Split(Regex("."), "isolated"),
    )
    names = ["input_ids", "attention_mask"]
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="<pad>", model_input_names=names)
