"""Parler's two architectures at full size, with random weights. Speed and memory do not depend on their values."""

import logging

import torch
from parler_tts import DACConfig, ParlerTTSConfig, ParlerTTSDecoderConfig, ParlerTTSForConditionalGeneration
from transformers import AutoTokenizer, GenerationConfig, T5Config

from ittsdemo.models.parler.checkpoint import TEMPERATURE, Checkpoint
from ittsdemo.runtime.device import best_device
from ittsdemo.runtime.hub import fetch

CODEBOOKS, EOS, BOS = 9, 1024, 1025
# How each differs from Flan-T5 Large, and from the decoder's defaults.
SIZES: dict[str, tuple[dict[str, int], dict[str, int]]] = {
    "mini": ({}, {}),
    "large": (
        {"d_model": 2048, "d_ff": 5120, "num_heads": 32},
        {"hidden_size": 1536, "num_hidden_layers": 25, "num_attention_heads": 24, "ffn_dim": 6144},
    ),
}


def random_checkpoint(size: str) -> Checkpoint:
    logging.getLogger("parler_tts").setLevel(logging.ERROR)
    files = ["config.json", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json"]
    folder, (encoder_size, decoder_size) = fetch("google/flan-t5-large", None, files), SIZES[size]
    tokens = {"pad_token_id": EOS, "eos_token_id": EOS, "bos_token_id": BOS}
    decoder = ParlerTTSDecoderConfig(
        vocab_size=1088, num_codebooks=CODEBOOKS, max_position_embeddings=4096, **decoder_size, **tokens
    )
    encoder = T5Config.from_pretrained(folder, **encoder_size)
    config = ParlerTTSConfig.from_sub_models_config(encoder, DACConfig(), decoder, vocab_size=32128)
    torch.manual_seed(0)
    with torch.device(best_device()):
        network = ParlerTTSForConditionalGeneration(config).eval()
    for head in network.decoder.lm_heads:
        head.weight.data[EOS:] = 0  # Special tokens then never reach the top 50.
    network.generation_config = GenerationConfig(
        do_sample=True, temperature=TEMPERATURE, max_length=2580, decoder_start_token_id=BOS, **tokens
    )
    tokenizer = AutoTokenizer.from_pretrained(folder)
    return Checkpoint(network, tokenizer, tokenizer, "random")


def save_random(size: str, folder: str) -> None:
    checkpoint = random_checkpoint(size)
    checkpoint.network.save_pretrained(folder)
    checkpoint.description_tokenizer.save_pretrained(folder)
