"""Our Parler adapter against stock `generate()`, from text to waveform, on a CPU.

Both run Parler Mini's architecture at full size with random weights, so each clip's length is forced.
"""

import argparse
import copy
import gc
import json
import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import psutil
import torch
from parler_tts import DACConfig, ParlerTTSConfig, ParlerTTSDecoderConfig, ParlerTTSForConditionalGeneration
from transformers import AutoTokenizer, GenerationConfig, LogitsProcessorList, T5Config

from ittsdemo.hub import fetch
from ittsdemo.models.parler import MINI, STREAM, loop
from ittsdemo.models.parler.adapter import TEMPERATURE, Parler
from ittsdemo.models.parler.checkpoint import Checkpoint
from ittsdemo.models.parler.fast import Fast
from ittsdemo.models.protocol import Take, Utterance
from ittsdemo.progress import in_chunks
from ittsdemo.prompts.benchmark import benchmark
from ittsdemo.terminal import note

CODEBOOKS, FRAME_RATE, SAMPLES_A_FRAME, EOS, BOS = 9, 86, 512, 1024, 1025
WORDS = [
    "Then",
    "we",
    "all",
    "walked",
    "back",
    "along",
    "the",
    "old",
    "road",
    "and",
    "talked",
    "about",
    "the",
    "weather",
    "until",
    "the",
    "bus",
    "came",
]
Job = tuple[Utterance, int]  # And its length in frames.


def random_mini() -> Checkpoint:
    folder = fetch(
        "google/flan-t5-large",
        None,
        ["config.json", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json"],
    )
    tokens = {"pad_token_id": EOS, "eos_token_id": EOS, "bos_token_id": BOS}
    decoder = ParlerTTSDecoderConfig(vocab_size=1088, num_codebooks=CODEBOOKS, max_position_embeddings=4096, **tokens)
    config = ParlerTTSConfig.from_sub_models_config(
        T5Config.from_pretrained(folder), DACConfig(), decoder, vocab_size=32128
    )
    torch.manual_seed(0)
    network = ParlerTTSForConditionalGeneration(config).eval()
    for head in network.decoder.lm_heads:
        head.weight.data[EOS:] = 0  # Special tokens then never reach the top 50.
    network.generation_config = GenerationConfig(
        do_sample=True, temperature=TEMPERATURE, max_length=2580, decoder_start_token_id=BOS, **tokens
    )
    tokenizer = AutoTokenizer.from_pretrained(folder)
    return Checkpoint(network, tokenizer, tokenizer, "random")


def jobs_of(seconds: Sequence[float]) -> list[Job]:
    descriptions = [prompt.description for prompt in benchmark("dev").prompts[::13]]
    return [
        (Utterance(description, " ".join(WORDS[: round(2.8 * length)]) + "."), round(length * FRAME_RATE))
        for description, length in zip(descriptions, seconds, strict=False)
    ]


@torch.inference_mode()
def stock(checkpoint: Checkpoint, jobs: Sequence[Job], batch_size: int) -> list[int]:
    """The jobs come sorted by length, which is the best that a user of `generate()` could do."""
    network, tokenizer, lengths = checkpoint.network, checkpoint.description_tokenizer, []
    for batch in in_chunks(jobs, batch_size):
        ends = torch.tensor([frames + 1 + codebook for _, frames in batch for codebook in range(CODEBOOKS)])

        def end_on_time(tokens: torch.Tensor, scores: torch.Tensor, ends: torch.Tensor = ends) -> torch.Tensor:
            scores[tokens.shape[1] >= ends, EOS] = 1e4
            return scores

        described = tokenizer([line.description for line, _ in batch], padding=True, return_tensors="pt")
        said = tokenizer([line.text for line, _ in batch], padding=True, padding_side="left", return_tensors="pt")
        prompts = {"prompt_input_ids": said.input_ids, "prompt_attention_mask": said.attention_mask}
        made = network.generate(
            **described, **prompts, logits_processor=LogitsProcessorList([end_on_time]), return_dict_in_generate=True
        )
        lengths += made["audios_length"]
    return lengths


@dataclass(frozen=True)
class Forced(Fast):
    def max_length(self, take: Take) -> int:
        return take.seed % 1000 + CODEBOOKS


def ours(model: Parler, jobs: Sequence[Job]) -> list[int]:
    """Every second clip is steered. A seed's last digits carry its clip's length to `Forced`."""
    encoded, offset = model.encode([line for line, _ in jobs]), {STREAM: np.full(1024, 0.01, np.float32)}
    takes = [Take(encoded[at], 1000 * at + frames, offset if at % 2 else {}) for at, (_, frames) in enumerate(jobs)]
    return [len(clip.samples) for batch in in_chunks(takes, model.batch_size) for clip in model.speak(batch)]


def timed(name: str, speak: Callable[[Sequence[Job]], list[int]], jobs: Sequence[Job]) -> float:
    speak(jobs_of([0.2]))
    began = time.perf_counter()
    lengths = speak(jobs)
    seconds = time.perf_counter() - began
    if lengths != [frames * SAMPLES_A_FRAME for _, frames in jobs]:
        raise RuntimeError(f"{name} made clips of other lengths, so the work is not the same.")
    note(f"{name}: {seconds:.1f} s")
    return seconds


@torch.inference_mode()
def rounding_error(model: Parler, engine: Fast) -> dict[str, float]:
    """Of int8 weights against the model's own, on the logits of a first step."""
    lines = [line for line, _ in jobs_of([2] * 8)]
    descriptions = [torch.tensor(each.streams[STREAM].states) for each in model.encode(lines)]
    rows = [loop.Row(at, torch.zeros(1024), range(at + 3, at + 12), 0, 0) for at in range(len(lines))]
    exact, rounded = (loop.prefill(each.decoder, descriptions, rows, BOS)[0] for each in (engine, engine.rounded))
    divergence = (exact.softmax(-1) * (exact.log_softmax(-1) - rounded.log_softmax(-1))).sum(-1).mean()
    return {"relative": round(float((rounded - exact).norm() / exact.norm()), 4), "kl": round(float(divergence), 6)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="8 audit clips in place of 24")
    quick = parser.parse_args().quick
    logging.getLogger("parler_tts").setLevel(logging.ERROR)
    checkpoint = random_mini()
    pair, audit = jobs_of([3]) * 2, jobs_of(np.linspace(1.5, 6, 8 if quick else 24).tolist())

    rivals = {"float32": checkpoint}
    if torch.cpu._is_avx512_bf16_supported():  # Elsewhere bfloat16 is far slower than float32.
        rivals["bfloat16"] = checkpoint._replace(network=copy.deepcopy(checkpoint.network).bfloat16())
    stock_pair = {
        name: timed(f"stock pair, {name}", partial(stock, each, batch_size=1), pair) for name, each in rivals.items()
    }
    best = min(stock_pair, key=stock_pair.__getitem__)
    stock_audit = {
        size: timed(f"stock audit, {best}, batch {size}", partial(stock, rivals[best], batch_size=size), audit)
        for size in ((8,) if quick else (12, 24))
    }

    model = Parler(MINI, checkpoint)
    assert isinstance(model.engine, Fast)
    model.engine = engine = Forced(**vars(model.engine))
    del checkpoint, rivals
    gc.collect()
    listening = model.for_listening()
    gigabytes = psutil.Process().memory_info().rss / 1e9
    our_pair = timed(f"our pair, {listening.precision}", partial(ours, listening), pair)
    our_audit = timed(f"our audit, {model.precision}", partial(ours, model), audit)
    results: dict[str, Any] = {
        "pair_speedup": round(stock_pair["float32"] / our_pair, 2),
        "pair_speedup_bfloat16": round(stock_pair["bfloat16"] / our_pair, 2) if "bfloat16" in stock_pair else None,
        "audit_speedup": round(min(stock_audit.values()) / our_audit, 2),
        "pair_seconds": round(our_pair, 1),
        "audit_seconds": round(our_audit, 1),
        "audit_precision": model.precision,
        "int8_error": rounding_error(model, engine),
        "loaded_gb": round(gigabytes, 1),
        "weights": "random",
    }
    print(json.dumps(results))


if __name__ == "__main__":
    main()
