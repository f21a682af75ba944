"""What the rows of a batch attend to: their descriptions, and their own past."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from ittsdemo.models.parler.attention import KeysAndValues, additive

_GROWTH = 128  # The cache grows by this many columns, since room for the longest possible clip would take gigabytes.
ALIGNMENT = 16  # A GPU's quickest matrix products need lengths that are multiples of this.


class Regrouping(NamedTuple):
    """The last rows take the places of those that leave, so most rows are not copied."""

    holes: list[int]
    movers: list[int]
    staying: list[int]  # For each new place, the old one.

    @classmethod
    def without(cls, leaving: set[int], rows: int) -> "Regrouping":
        count = rows - len(leaving)
        holes = sorted(place for place in leaving if place < count)
        movers = [place for place in range(count, rows) if place not in leaving]
        moved = dict(zip(holes, movers, strict=True))
        return cls(holes, movers, [moved.get(place, place) for place in range(count)])


class AttentionCache:
    """Transcripts are right-aligned, so all rows write the same column."""

    def __init__(self, described: list[KeysAndValues], description_mask: Tensor, padding: Tensor) -> None:
        self.described = described  # By layer.
        self.description_mask = description_mask  # [rows, 1, 1, tokens], added to the scores.
        self.padding = padding  # [rows]: the columns before each row's transcript.
        self.past = [each.with_room(0, 0) for each in described]
        # The next column to write is a tensor, because a CUDA graph cannot update a Python number.
        self.column = padding.new_zeros(())
        self.window = 0  # How many columns attention reads.
        self._reserved = 0

    def __len__(self) -> int:
        return len(self.padding)

    def reserve(self, columns: int, likely_after: float = _GROWTH) -> bool:
        """Makes room for as many more, and for some of the `likely_after` them. True if the tensors moved."""
        used, self._reserved = self._reserved, self._reserved + columns
        must_grow = self._reserved > self.past[0].keys.shape[2]
        if must_grow:
            room = math.ceil((self._reserved + min(_GROWTH, likely_after)) / ALIGNMENT) * ALIGNMENT
            for at, past in enumerate(self.past):
                self.past[at] = past.with_room(room, used)
        # A captured step has fixed shapes, so it reads all the room and masks what is still empty.
        self.window = self.past[0].keys.shape[2] if self.column.is_cuda else self._reserved
        return must_grow

    def advance(self, columns: int) -> "Columns":
        """The next columns, for which there must be room."""
        known, padding = torch.arange(self.window, device=self.column.device), self.padding[:, None]
        new = known[:columns] + self.column
        # A padding column sees only itself; seeing nothing would make it NaN.
        visible = ((known <= new[:, None]) & (known >= padding[..., None])) | (known == new[:, None])
        self.column += columns
        return Columns(self, new, (new - padding).clamp(min=0), additive(visible[:, None], self.description_mask))

    def regroup(self, change: Regrouping) -> None:
        holes, movers, staying = (torch.tensor(each, dtype=torch.long, device=self.column.device) for each in change)
        for layers in (self.past, self.described):
            for at, both in enumerate(layers):
                layers[at] = KeysAndValues(*(each.index_copy_(0, holes, each[movers])[: len(staying)] for each in both))
        self.description_mask, self.padding = self.description_mask[staying], self.padding[staying]


class Columns(NamedTuple):
    """The columns of one step, as they pass through the layers."""

    cache: AttentionCache
    new: Tensor  # [columns]: their places in the cache.
    positions: Tensor  # [rows, columns]: their places in each row's own sequence.
    mask: Tensor

    def attend_to_past(self, layer: int, query_key_value: Tensor) -> Tensor:
        past = self.cache.past[layer]
        for kept, new in zip(past, query_key_value[1:].to(past.keys.dtype), strict=True):
            kept.index_copy_(2, self.new, new)
        return past.attend(query_key_value[0], self.mask)

    def attend_to_description(self, layer: int, query: Tensor) -> Tensor:
        return self.cache.described[layer].attend(query[0], self.cache.description_mask)
