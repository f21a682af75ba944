"""Parler's acoustic decoder as plain tensor operations over the loaded weights."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import layer_norm, scaled_dot_product_attention
from torch.nn.utils.rnn import pad_sequence

from ittsdemo.models.linear import Dense

Linear = Callable[[Tensor], Tensor]

_CACHE_GROWTH = 128  # Columns at a time. Room for the longest possible clip would take gigabytes.


class Norm(NamedTuple):
    weight: Tensor
    bias: Tensor

    def __call__(self, states: Tensor) -> Tensor:
        return layer_norm(states, self.weight.shape, self.weight, self.bias)


class Layer(NamedTuple):
    self_norm: Norm
    query_key_value: Linear
    self_out: Linear
    cross_norm: Norm
    cross_query: Linear
    cross_key_value: Linear
    cross_out: Linear
    feed_norm: Norm
    up: Linear
    down: Linear


class Memory:
    """What the rows of a batch attend to. Transcripts are right-aligned, so all rows write the same column."""

    def __init__(self, described: list[Tensor], description_mask: Tensor, padding: Tensor) -> None:
        self.described = described  # By layer: [2, rows, heads, tokens, head width], keys and values.
        self.description_mask = description_mask  # [rows, 1, 1, tokens]
        self.padding = padding  # [rows]: the columns before each row's transcript.
        self.past = [each[..., :0, :] for each in described]  # By layer: [2, rows, heads, columns, head width]
        self.columns = 0

    def make_room(self, columns: int) -> None:
        for at, past in enumerate(self.past):
            if self.columns + columns > past.shape[3]:
                self.past[at] = past.new_empty((*past.shape[:3], self.columns + columns + _CACHE_GROWTH, past.shape[4]))
                self.past[at][..., : self.columns, :] = past[..., : self.columns, :]

    def drop(self, row: int) -> None:
        """The last row takes the place of one that has ended, so no step works on finished clips."""
        self.past = [self._without(each, row, self.columns) for each in self.past]
        self.described = [self._without(each, row, None) for each in self.described]
        self.description_mask, self.padding = (without_row(each, row) for each in (self.description_mask, self.padding))

    @staticmethod
    def _without(both: Tensor, row: int, columns: int | None) -> Tensor:
        both[:, row, :, :columns] = both[:, -1, :, :columns]
        return both[:, :-1]


def without_row(rows: Any, row: int) -> Any:
    rows[row] = rows[-1]
    return rows[:-1]


@dataclass(frozen=True)
class Decoder:
    layers: Sequence[Layer]
    final_norm: Norm
    heads: Linear  # All codebooks at once.
    words: Tensor  # [transcript vocabulary, width]
    codes: Tensor  # [codebooks, vocabulary + 1, width]
    positions: Tensor
    attention_heads: int
    activation: Callable[[Tensor], Tensor]

    @staticmethod
    def implements(network: Any) -> bool:
        config = network.decoder.config
        shared_heads = {config.num_key_value_heads, config.num_cross_attention_key_value_heads} != {
            config.num_attention_heads
        }
        return not (config.rope_embeddings or network.prompt_cross_attention or shared_heads)

    @classmethod
    def taken_from(cls, network: Any, dtype: torch.dtype) -> "Decoder":
        """Takes the network's layers apart as it goes, so that the weights are never held twice."""
        source = network.decoder.model.decoder

        def fused(*modules: Any) -> Linear:
            return Dense(torch.cat([module.weight.detach() for module in modules]).to(dtype))

        def norm(module: Any) -> Norm:
            return Norm(module.weight.detach().clone(), module.bias.detach().clone())

        layers, activation = [], source.layers[0].activation_fn
        while source.layers:
            layer = source.layers.pop(0)
            own, cross = layer.self_attn, layer.encoder_attn
            attending = norm(layer.self_attn_layer_norm), fused(own.q_proj, own.k_proj, own.v_proj), fused(own.out_proj)
            crossing = fused(cross.q_proj), fused(cross.k_proj, cross.v_proj), fused(cross.out_proj)
            feeding = norm(layer.final_layer_norm), fused(layer.fc1), fused(layer.fc2)
            layers.append(Layer(*attending, norm(layer.encoder_attn_layer_norm), *crossing, *feeding))
        heads = network.decoder.lm_heads
        return cls(
            layers,
            norm(source.layer_norm),
            fused(*heads) if isinstance(heads, torch.nn.ModuleList) else fused(heads),
            network.embed_prompts.weight.detach(),
            torch.stack([table.weight.detach() for table in source.embed_tokens]),
            source.embed_positions.weights.detach(),
            network.decoder.config.num_attention_heads,
            activation,
        )

    def converted(self, convert: Callable[[Any], Any]) -> "Decoder":
        """With other weights for every step. The description's keys and values, made once, keep theirs."""
        stepped = ("query_key_value", "self_out", "cross_query", "cross_out", "up", "down")
        layers = [layer._replace(**{name: convert(getattr(layer, name)) for name in stepped}) for layer in self.layers]
        return replace(self, layers=layers, heads=convert(self.heads))

    def remember(self, descriptions: Sequence[Tensor], rows: Sequence[int], offsets: Tensor, padding: Tensor) -> Memory:
        """`rows` says which description each row has, and `offsets` how it is steered, [rows, width].

        An offset moves every key alike, which softmax ignores, and every value alike. So all α of a
        prompt share its keys and values, and each adds its own shift to the values.
        """
        states, lengths = (
            pad_sequence(list(descriptions), batch_first=True),
            torch.tensor([len(each) for each in descriptions]),
        )
        described = []
        for layer in self.layers:
            both = self._split(layer.cross_key_value(states), 2)[:, list(rows)].contiguous()
            both[1] += self._split(layer.cross_key_value(offsets[:, None]), 2)[1]
            described.append(both)
        mask = torch.arange(states.shape[1]) < lengths[list(rows), None]
        return Memory(described, mask[:, None, None], padding)

    def embed(self, codes: Tensor) -> Tensor:
        """[rows, codebooks] → [rows, 1, width]"""
        return self.codes[torch.arange(len(self.codes)), codes].sum(dim=1, keepdim=True)

    def advance(self, inputs: Tensor, memory: Memory) -> Tensor:
        """Takes in [rows, columns, width], and gives the next logits, [rows, codebooks, vocabulary]."""
        memory.make_room(inputs.shape[1])
        start, end = memory.columns, memory.columns + inputs.shape[1]
        new, known, padding = torch.arange(start, end), torch.arange(end), memory.padding[:, None]
        states = inputs + self.positions[(new - padding).clamp(min=0)]
        # A padding column sees only itself; seeing nothing would make it NaN.
        visible = ((known <= new[:, None]) & (known >= padding[..., None])) | (known == new[:, None])
        own_mask, description_mask = _additive(visible[:, None]), _additive(memory.description_mask)
        for layer, past, described in zip(self.layers, memory.past, memory.described, strict=True):
            projected = self._split(layer.query_key_value(layer.self_norm(states)), 3)
            past[..., start:end, :] = projected[1:]
            states += layer.self_out(_attend(projected[0], past[..., :end, :], own_mask))
            query = self._split(layer.cross_query(layer.cross_norm(states)), 1)[0]
            states += layer.cross_out(_attend(query, described, description_mask))
            states += layer.down(self.activation(layer.up(layer.feed_norm(states))))
        memory.columns = end
        return self.heads(self.final_norm(states[:, -1:])).view(len(states), len(self.codes), -1)

    def _split(self, projected: Tensor, parts: int) -> Tensor:
        """[rows, columns, parts · width] → [parts, rows, heads, columns, head width]"""
        return projected.view(*projected.shape[:2], parts, self.attention_heads, -1).permute(2, 0, 3, 1, 4)


def _additive(visible: Tensor) -> Tensor | None:
    return None if visible.all() else torch.where(visible, 0.0, -torch.inf)


def _attend(query: Tensor, keys_and_values: Tensor, mask: Tensor | None) -> Tensor:
    return scaled_dot_product_attention(query, keys_and_values[0], keys_and_values[1], mask).transpose(1, 2).flatten(2)
