"""What the rows of a batch attend to: their descriptions, and their own past."""

from typing import NamedTuple

import torch
from torch import Tensor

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

    def __init__(self, described: list[Tensor], description_mask: Tensor, padding: Tensor) -> None:
        self.described = described  # By layer: [2, rows, heads, tokens, head width], keys and values.
        self.description_mask = description_mask  # [rows, 1, 1, tokens], added to the scores.
        self.padding = padding  # [rows]: the columns before each row's transcript.
        self.past = [each[..., :0, :] for each in described]  # By layer: [2, rows, heads, columns, head width]
        # The next column to write is a tensor, because a CUDA graph cannot update a Python number.
        self.column = padding.new_zeros(())
        self.window = 0  # How many columns attention reads.
        self._reserved = 0

    def reserve(self, columns: int) -> bool:
        """Makes room for as many more. True if the tensors moved."""
        used, self._reserved = self._reserved, self._reserved + columns
        must_grow = self._reserved > self.past[0].shape[3]
        if must_grow:
            room = (self._reserved + _GROWTH) // ALIGNMENT * ALIGNMENT
            for at, past in enumerate(self.past):
                # New room is filled with zeros, since a stray NaN would get through the mask.
                self.past[at] = past.new_zeros((*past.shape[:3], room, past.shape[4]))
                self.past[at][..., :used, :] = past[..., :used, :]
        # A captured step has fixed shapes, so it reads all the room and masks what is still empty.
        self.window = self.past[0].shape[3] if self.column.is_cuda else self._reserved
        return must_grow

    def regroup(self, change: Regrouping) -> None:
        holes, movers, staying = (torch.tensor(each, dtype=torch.long, device=self.column.device) for each in change)
        for layers in (self.past, self.described):
            for at, both in enumerate(layers):
                both.index_copy_(1, holes, both[:, movers])
                layers[at] = both[:, : len(staying)]
        self.description_mask, self.padding = self.description_mask[staying], self.padding[staying]
