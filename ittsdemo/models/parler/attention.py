"""Attention to keys and values that are laid out as their device reads them quickest."""

from functools import lru_cache
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag


def additive(visible: Tensor, like: Tensor) -> Tensor:
    """A mask that is added to attention's scores."""
    return like.new_zeros(visible.shape).masked_fill_(~visible, -torch.inf)


class KeysAndValues(NamedTuple):
    """Each is [rows, heads, columns, head width]."""

    keys: Tensor
    values: Tensor

    def with_room(self, columns: int, used: int) -> "KeysAndValues":
        """New room is filled with zeros, since a stray NaN would get through the mask."""
        rows, heads, _, width = self.keys.shape
        keys, values = (each.new_zeros((rows, heads, columns, width)) for each in self)
        if keys.is_cpu:  # Each feature's columns then lie in a row, which `_weighted_rows` needs.
            keys = keys.view(rows, heads, width, columns).mT
        keys[:, :, :used], values[:, :, :used] = self.keys[:, :, :used], self.values[:, :, :used]
        return KeysAndValues(keys, values)

    def attend(self, query: Tensor, mask: Tensor) -> Tensor:
        """To as many columns as the mask has. The fused kernels are made for many queries, and are slow for one."""
        columns, by_rows = mask.shape[-1], query.is_cpu and query.shape[2] == 1
        asking = query.to(self.keys.dtype)
        scores = (
            _weighted_rows(asking, self.keys.mT)[..., :columns] if by_rows else asking @ self.keys[:, :, :columns].mT
        )
        weights = torch.add(mask, scores, alpha=query.shape[-1] ** -0.5).softmax(dim=-1).to(self.values.dtype)
        mixed = _weighted_rows(weights, self.values) if by_rows else weights @ self.values[:, :, :columns]
        return mixed.transpose(1, 2).flatten(2).to(query.dtype)


def _weighted_rows(weights: Tensor, matrices: Tensor) -> Tensor:
    """`weights @ matrices` for one row of weights each, over as many rows as it has weights.

    On a CPU, `embedding_bag` does this at the speed of memory. A batched product takes two to four times as long.
    """
    rows, heads, length, width = matrices.shape
    places, starts = _places(rows * heads, length, weights.shape[-1])
    sums = embedding_bag(places, matrices.view(-1, width), starts, mode="sum", per_sample_weights=weights.flatten())
    return sums.view(rows, heads, 1, width)


@lru_cache(maxsize=16)  # Every layer of a step asks for the same few.
def _places(matrices: int, length: int, used: int) -> tuple[Tensor, Tensor]:
    numbers = torch.arange(matrices, dtype=torch.int32)
    return (numbers[:, None] * length + torch.arange(used, dtype=torch.int32)).flatten(), numbers * used
