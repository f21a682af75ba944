"""Parler's acoustic decoder as plain tensor operations over the loaded weights."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import layer_norm, pad
from torch.nn.utils.rnn import pad_sequence

from ittsdemo.models.parler.attention import KeysAndValues, additive
from ittsdemo.models.parler.attention_cache import ALIGNMENT, AttentionCache, Columns
from ittsdemo.models.parler.hardware import Hardware
from ittsdemo.models.parler.linear import Dense

Linear = Callable[[Tensor], Tensor]

_MOST_TRANSCRIPT_TOKENS = 1024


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
    cache_dtype: torch.dtype

    @staticmethod
    def implements(network: Any) -> bool:
        config = network.decoder.config
        shared_heads = {config.num_key_value_heads, config.num_cross_attention_key_value_heads} != {
            config.num_attention_heads
        }
        return not (config.rope_embeddings or network.prompt_cross_attention or shared_heads)

    @classmethod
    def taken_from(cls, network: Any, hardware: Hardware) -> "Decoder":
        """Takes the network's layers apart as it goes, so that the weights are never held twice."""
        source = network.decoder.model.decoder

        def fused(*modules: Any) -> Linear:
            return Dense(hardware.hold(torch.cat([module.weight.detach() for module in modules])))

        def table(weight: Tensor) -> Tensor:
            return hardware.hold(weight, hardware.state_dtype)

        def norm(module: Any) -> Norm:
            return Norm(table(module.weight), table(module.bias))

        layers, activation = [], source.layers[0].activation_fn
        while source.layers:
            layer = source.layers.pop(0)
            own, cross = layer.self_attn, layer.encoder_attn
            attending = norm(layer.self_attn_layer_norm), fused(own.q_proj, own.k_proj, own.v_proj), fused(own.out_proj)
            crossing = fused(cross.q_proj), fused(cross.k_proj, cross.v_proj), fused(cross.out_proj)
            feeding = norm(layer.final_layer_norm), fused(layer.fc1), fused(layer.fc2)
            layers.append(Layer(*attending, norm(layer.encoder_attn_layer_norm), *crossing, *feeding))
        heads, positions = network.decoder.lm_heads, source.embed_positions
        # On a GPU, one read past the end of this table would break every later call.
        if (longest := network.generation_config.max_length + _MOST_TRANSCRIPT_TOKENS) > len(positions.weights):
            positions.make_weights(longest, positions.embedding_dim)
        return cls(
            layers,
            norm(source.layer_norm),
            fused(*heads) if isinstance(heads, torch.nn.ModuleList) else fused(heads),
            table(network.embed_prompts.weight),
            table(torch.stack([codebook.weight.detach() for codebook in source.embed_tokens])),
            table(positions.weights),
            network.decoder.config.num_attention_heads,
            activation,
            hardware.dtype,
        )

    def converted(self, convert: Callable[[Any], Any]) -> "Decoder":
        """With other weights for every step. The description's keys and values, made once, keep theirs."""
        stepped = ("query_key_value", "self_out", "cross_query", "cross_out", "up", "down")
        layers = [layer._replace(**{name: convert(getattr(layer, name)) for name in stepped}) for layer in self.layers]
        return replace(self, layers=layers, heads=convert(self.heads))

    def new_cache(
        self, descriptions: Sequence[Tensor], rows: Sequence[int], offsets: Tensor, padding: Tensor
    ) -> AttentionCache:
        """`rows` says which description each row has, and `offsets` how it is steered, [rows, width].

        An offset moves every key alike, which softmax ignores, and every value alike. So all α of a
        prompt share its keys and values, and each adds its own shift to the values.
        """
        states, offsets = pad_sequence(list(descriptions), batch_first=True).to(self.words), offsets.to(self.words)
        states = pad(states, (0, 0, 0, -states.shape[1] % ALIGNMENT if states.is_cuda else 0))
        which, lengths = padding.new_tensor(rows), padding.new_tensor([len(each) for each in descriptions])
        described = []
        for layer in self.layers:
            both = self._split(layer.cross_key_value(states), 2)[:, which]
            both[1] += self._split(layer.cross_key_value(offsets[:, None]), 2)[1]
            described.append(KeysAndValues(*both.to(self.cache_dtype)).with_room(states.shape[1], states.shape[1]))
        visible = torch.arange(states.shape[1], device=states.device) < lengths[which, None]
        return AttentionCache(described, additive(visible[:, None, None], states), padding)

    def embed(self, codes: Tensor) -> Tensor:
        """[rows, codebooks] → [rows, 1, width]"""
        return self.codes[torch.arange(len(self.codes), device=codes.device), codes].sum(dim=1, keepdim=True)

    def advance(self, inputs: Tensor, caches: Sequence[AttentionCache]) -> Tensor:
        """Takes in [rows, columns, width], and gives the next logits, [rows, codebooks, vocabulary].

        The rows are those of each cache in turn. They share each read of the weights, but attend only as far back as
        their own cache goes.
        """
        steps, sizes = [cache.advance(inputs.shape[1]) for cache in caches], list(map(len, caches))

        def attended(attend: Callable[[Columns, int, Tensor], Tensor], layer: int, projected: Tensor) -> Tensor:
            parts = zip(steps, projected.split(sizes, dim=1), strict=True)
            return joined([attend(step, layer, part) for step, part in parts])

        states = inputs + self.positions[joined([step.positions for step in steps])]
        for at, layer in enumerate(self.layers):
            projected = self._split(layer.query_key_value(layer.self_norm(states)), 3)
            states += layer.self_out(attended(Columns.attend_to_past, at, projected))
            query = self._split(layer.cross_query(layer.cross_norm(states)), 1)
            states += layer.cross_out(attended(Columns.attend_to_description, at, query))
            states += layer.down(self.activation(layer.up(layer.feed_norm(states))))
        return self.heads(self.final_norm(states[:, -1:])).float().view(len(states), len(self.codes), -1)

    def _split(self, projected: Tensor, parts: int) -> Tensor:
        """[rows, columns, parts · width] → [parts, rows, heads, columns, head width]"""
        return projected.view(*projected.shape[:2], parts, self.attention_heads, -1).permute(2, 0, 3, 1, 4)


def joined(parts: list[Tensor]) -> Tensor:
    """`torch.cat` would copy a single part too."""
    return parts[0] if len(parts) == 1 else torch.cat(parts)
