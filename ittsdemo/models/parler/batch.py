"""Clips that began together: Parler's delay pattern, and its rule for ending."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ittsdemo.models.parler.attention_cache import AttentionCache, Regrouping
from ittsdemo.models.parler.decoder import Decoder, joined
from ittsdemo.models.parler.sampling import SeededSampler


class Row(NamedTuple):
    description: Tensor  # [tokens, width]. Rows that hold the same tensor share the work on it.
    offset: Tensor
    transcript: Sequence[int]
    seed: int
    max_length: int  # Tokens a codebook, the first BOS included.
    may_stop_at: Sequence[int] = ()  # At each of these frames, its beginning is offered, and it may be stopped.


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
    """Takes `burst` steps between checks for finished clips."""

    def __init__(self, decoder: Decoder, config: Any, numbered: Mapping[int, Row], burst: int) -> None:
        self._config, self._burst, self.numbers, rows = config, burst, list(numbered), list(numbered.values())
        self._offers = {number: list(row.may_stop_at) for number, row in numbered.items()}
        self._steps_taken = 1
        self.idle: set[int] = set()  # The places of the clips that have been handed out.
        logits, self._cache = prefill(decoder, rows, config.bos_token_id)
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
        self._draw()
        self._choose(logits)

    def prepare_burst(self) -> bool:
        """True if any tensor moved."""
        self._draw()
        self._steps_taken += self._burst
        # Most rows that may stop early will, so no room is made past that point before it comes.
        next_offer = min((each for number in self._places() for each in self._offers[number]), default=math.inf)
        until_offered = max(0, next_offer + len(self._delay) + self._burst - self._steps_taken)
        return self._cache.reserve(self._burst, until_offered)

    def take_finished(self) -> dict[int, Tensor]:
        """The clips whose last codebook has just had its last frame, by number.

        Each is [codebooks, frames], on the CPU and without the delay.
        """
        finished = (self._step >= self._state.frames + len(self._delay)).nonzero()[:, 0].tolist()
        places = sorted(set(finished) - self.idle)
        self.idle.update(places)
        return self._codes(dict(zip(places, self._state.frames[places, 0].tolist(), strict=True))) if places else {}

    def take_beginnings(self) -> dict[int, Tensor]:
        """The same for the clips that have just reached a `may_stop_at`. They go on unless they are stopped."""
        made, reached = self._steps_taken + 1 - len(self._delay), {}
        for number, place in self._places().items():
            if (offers := self._offers[number]) and offers[0] <= made:
                reached[place] = offers.pop(0)
        return self._codes(reached)

    def stop(self, numbers: Collection[int]) -> None:
        self.idle.update(place for number, place in self._places().items() if number in numbers)

    def _places(self) -> dict[int, int]:
        return {number: place for place, number in enumerate(self.numbers) if place not in self.idle}

    def _codes(self, frames_by_place: Mapping[int, int]) -> dict[int, Tensor]:
        if not frames_by_place:
            return {}
        first = 1 + torch.arange(len(self._delay))[:, None]
        tokens = self._state.tokens[list(frames_by_place), :, : self._steps_taken + 1].cpu()
        rows = zip(frames_by_place.items(), tokens, strict=True)
        return {self.numbers[place]: row.gather(1, first + torch.arange(frames)) for (place, frames), row in rows}

    def drop_idle(self) -> None:
        change, self.idle = Regrouping.without(self.idle, len(self.numbers)), set()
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


def step(decoder: Decoder, batches: Sequence[Batch]) -> None:
    """It works in place and reads nothing back from the device, so it can be captured as a CUDA graph."""
    caches = [batch._cache for batch in batches]
    logits = decoder.advance(decoder.embed(joined([batch._state.chosen for batch in batches])), caches)
    for batch, own in zip(batches, logits.split(list(map(len, caches))), strict=True):
        batch._choose(own)


def prefill(decoder: Decoder, rows: Sequence[Row], bos: int) -> tuple[Tensor, AttentionCache]:
    """The first logits, from the transcripts and the start token."""
    transcripts, device = [torch.tensor(row.transcript) for row in rows], decoder.words.device
    words = decoder.words[pad_sequence(transcripts, batch_first=True, padding_side="left").to(device)]
    padding = torch.tensor([words.shape[1] - len(row.transcript) for row in rows], device=device)
    # A tensor is a key by its identity, and not by its values.
    places = {description: at for at, description in enumerate(dict.fromkeys(row.description for row in rows))}
    offsets = torch.stack([row.offset for row in rows])
    cache = decoder.new_cache(list(places), [places[row.description] for row in rows], offsets, padding)
    start = decoder.embed(torch.full((len(rows), len(decoder.codes)), bos, device=device))
    cache.reserve(words.shape[1] + 1)
    return decoder.advance(torch.cat([words, start], dim=1), [cache]), cache
