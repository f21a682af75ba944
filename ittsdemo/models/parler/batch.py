"""Clips being decoded together: Parler's delay pattern, and its rule for ending."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ittsdemo.models.parler.attention_cache import AttentionCache, Regrouping
from ittsdemo.models.parler.decoder import Decoder
from ittsdemo.models.parler.sampling import SeededSampler


class Row(NamedTuple):
    description: int  # Which of the batch's distinct descriptions.
    offset: Tensor
    transcript: Sequence[int]
    seed: int
    max_length: int  # Tokens a codebook, the first BOS included.


class _State(NamedTuple):
    """All by place in the batch, which changes as rows leave."""

    tokens: Tensor  # [rows, codebooks, steps]
    chosen: Tensor  # [rows, codebooks]: the latest of them.
    frames: Tensor  # [rows, 1]: the most allowed, until the first codebook ends sooner.
    last_step: Tensor  # [rows, codebooks]
    may_end: Tensor  # [rows, 1]: the last codebook that is allowed to end.
    ended: Tensor  # [rows, codebooks]
    noise: Tensor  # [rows, burst, codebooks, vocabulary]


class Batch:
    """Takes `burst` steps between checks for finished clips.

    A step works in place and reads nothing back from the device, so it can be captured as a CUDA graph.
    """

    def __init__(
        self, decoder: Decoder, config: Any, descriptions: Sequence[Tensor], rows: Sequence[Row], burst: int
    ) -> None:
        self._decoder, self._config, self._burst = decoder, config, burst
        logits, self._cache = prefill(decoder, descriptions, rows, config.bos_token_id)
        (count, codebooks, vocabulary), device = logits.shape, logits.device
        self._delay = torch.arange(codebooks, device=device)  # Codebook k runs k steps behind the first.
        self._step = torch.ones(1, dtype=torch.long, device=device)
        frames = torch.tensor([[row.max_length - codebooks] for row in rows], device=device)
        self._state = _State(
            tokens=frames.new_zeros((count, codebooks, max(row.max_length for row in rows) + burst)),
            chosen=frames.new_zeros((count, codebooks)),
            frames=frames,
            last_step=frames + self._delay,
            may_end=torch.zeros_like(frames),
            ended=frames.new_zeros((count, codebooks), dtype=torch.bool),
            noise=logits.new_empty((count, burst, codebooks, vocabulary)),
        )
        self._sampler = SeededSampler(config, [row.seed for row in rows], device) if config.do_sample else None
        self.numbers = list(range(count))
        self._draw()
        self._choose(logits)

    def prepare_burst(self) -> bool:
        """True if any tensor moved."""
        self._draw()
        return self._cache.reserve(self._burst)

    def step(self) -> None:
        self._choose(self._decoder.advance(self._decoder.embed(self._state.chosen), self._cache))

    def finished(self) -> set[int]:
        """The places whose last codebook has had its last frame."""
        return set((self._step >= self._state.frames + len(self._delay)).nonzero()[:, 0].tolist())

    def codes(self, places: list[int]) -> list[Tensor]:
        """Each [codebooks, frames], on the CPU and without the delay."""
        first, frames = 1 + torch.arange(len(self._delay))[:, None], self._state.frames[places, 0].tolist()
        tokens = self._state.tokens[places].cpu()
        return [row.gather(1, first + torch.arange(count)) for row, count in zip(tokens, frames, strict=True)]

    def drop(self, places: set[int]) -> None:
        change = Regrouping.without(places, len(self.numbers))
        self._cache.regroup(change)
        self._state = _State(*(each[change.staying] for each in self._state))
        self.numbers = [self.numbers[place] for place in change.staying]
        if self._sampler:
            self._sampler.streams = [self._sampler.streams[place] for place in change.staying]

    def _draw(self) -> None:
        if self._sampler:
            self._sampler.draw(self._state.noise)

    def _choose(self, logits: Tensor) -> None:
        tokens, chosen, frames, last_step, may_end, ended, noise = self._state
        step, delay, bos, eos = self._step, self._delay, self._config.bos_token_id, self._config.eos_token_id
        may_end += ended.gather(1, may_end) & (may_end < len(delay) - 1)
        logits[..., eos].masked_fill_((delay > may_end) | (step <= (self._config.min_new_tokens or 0)), -torch.inf)
        if self._sampler:
            logits = self._sampler.scores(logits, noise.index_select(1, step % self._burst))
        torch.argmax(logits, dim=-1, out=chosen).masked_fill_(ended, eos)
        ended |= chosen == eos
        torch.where(ended[:, :1], frames.minimum(step - 1), frames, out=frames)
        chosen.masked_fill_(step <= delay, bos).masked_fill_(step > last_step, eos)
        tokens.index_copy_(2, step, chosen[..., None])
        step += 1


def prefill(
    decoder: Decoder, descriptions: Sequence[Tensor], rows: Sequence[Row], bos: int
) -> tuple[Tensor, AttentionCache]:
    """The first logits, from the transcripts and the start token."""
    transcripts, device = [torch.tensor(row.transcript) for row in rows], decoder.words.device
    words = decoder.words[pad_sequence(transcripts, batch_first=True, padding_side="left").to(device)]
    padding = torch.tensor([words.shape[1] - len(row.transcript) for row in rows], device=device)
    offsets = torch.stack([row.offset for row in rows])
    cache = decoder.new_cache(descriptions, [row.description for row in rows], offsets, padding)
    start = decoder.embed(torch.full((len(rows), len(decoder.codes)), bos, device=device))
    cache.reserve(words.shape[1] + 1)
    return decoder.advance(torch.cat([words, start], dim=1), cache), cache
