"""The decode loop: Parler's delay pattern and rule for ending, with each clip leaving the batch when it ends."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ittsdemo.models.parler.decoder import Decoder, Memory, without_row
from ittsdemo.models.parler.sampling import SeededSampler
from ittsdemo.progress import check_interrupted

_IMPLEMENTED = {
    *(
        "do_sample",
        "temperature",
        "top_k",
        "top_p",
        "max_length",
        "min_new_tokens",
        "use_cache",
        "cache_implementation",
    ),
    *(
        "bos_token_id",
        "eos_token_id",
        "pad_token_id",
        "decoder_start_token_id",
        "transformers_version",
        "_from_model_config",
    ),
}


class Row(NamedTuple):
    description: int  # Which of the batch's distinct descriptions.
    offset: Tensor
    transcript: Sequence[int]
    seed: int
    max_length: int  # Tokens a codebook, the first BOS included.


def implements(config: Any) -> bool:
    options = {name for name, value in config.to_diff_dict().items() if (name, value) != ("guidance_scale", 1)}
    usual_tokens = config.pad_token_id == config.eos_token_id and config.decoder_start_token_id in (
        None,
        config.bos_token_id,
    )
    return options <= _IMPLEMENTED and usual_tokens


def generate(
    decoder: Decoder, config: Any, descriptions: Sequence[Tensor], rows: Sequence[Row]
) -> Iterator[tuple[int, Tensor]]:
    """Each row's number and codes, [codebooks, frames], as it ends."""
    codebooks, bos, eos = len(decoder.codes), config.bos_token_id, config.eos_token_id
    delay = torch.arange(codebooks)  # Codebook k runs k steps behind the first.
    tokens = torch.full((len(rows), codebooks, max(row.max_length for row in rows)), bos)
    logits, memory = prefill(decoder, descriptions, rows, bos)
    sampler = SeededSampler(config, [row.seed for row in rows]) if config.do_sample else None

    # All by place in the batch, which changes as rows leave.
    numbers = list(range(len(rows)))
    frames = torch.tensor([row.max_length - codebooks for row in rows])  # Until the first codebook ends sooner.
    may_end = torch.zeros(len(rows), dtype=torch.long)  # The last codebook that is allowed to end.
    ended = torch.zeros((len(rows), codebooks), dtype=torch.bool)
    last_step = frames[:, None] + delay
    for step in range(1, tokens.shape[2]):
        check_interrupted()
        may_end += ended[torch.arange(len(numbers)), may_end] & (may_end < codebooks - 1)
        logits[..., eos].masked_fill_((delay > may_end[:, None]) | (step <= (config.min_new_tokens or 0)), -torch.inf)
        scores = sampler(tokens, logits.flatten(0, 1)).view_as(logits) if sampler else logits
        chosen = scores.argmax(dim=-1).masked_fill_(ended, eos)
        ended |= chosen == eos
        frames = torch.where(ended[:, 0], frames.clamp(max=step - 1), frames)
        chosen = chosen.masked_fill(step <= delay, bos).masked_fill(step > last_step, eos)
        tokens[numbers, :, step] = chosen

        for place in reversed((step >= frames + codebooks - 1).nonzero()[:, 0].tolist()):
            yield (
                numbers[place],
                tokens[numbers[place]].gather(1, 1 + delay[:, None] + torch.arange(int(frames[place]))),
            )
            state = numbers, frames, may_end, ended, last_step, chosen
            numbers, frames, may_end, ended, last_step, chosen = (without_row(each, place) for each in state)
            memory.drop(place)
            if sampler:
                sampler.streams = without_row(sampler.streams, place)
        if not numbers:
            return
        logits = decoder.advance(decoder.embed(chosen), memory)


def prefill(decoder: Decoder, descriptions: Sequence[Tensor], rows: Sequence[Row], bos: int) -> tuple[Tensor, Memory]:
    words = pad_sequence([decoder.words[list(row.transcript)] for row in rows], batch_first=True, padding_side="left")
    padding = torch.tensor([words.shape[1] - len(row.transcript) for row in rows])
    offsets = torch.stack([row.offset for row in rows])
    memory = decoder.remember(descriptions, [row.description for row in rows], offsets, padding)
    start = decoder.embed(torch.full((len(rows), len(decoder.codes)), bos))
    return decoder.advance(torch.cat([words, start], dim=1), memory), memory
