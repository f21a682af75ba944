"""Filling a Parler network from its checkpoint's files, with every weight accounted for."""

import json
from pathlib import Path

import torch
from transformers.modeling_utils import load_state_dict

_NEW_NAMES = {"weight_g": "parametrizations.weight.original0", "weight_v": "parametrizations.weight.original1"}


def fill_weights(network: torch.nn.Module, folder: Path) -> list[str]:
    """Gives the names of the weights that no file holds.

    `from_pretrained` cannot be relied on for this. It renames the two halves of an old weight norm only when one
    shard holds both, and otherwise silently leaves them random. Large's shards split such a layer.
    """
    weights = network.state_dict(keep_vars=True)
    unfilled = {id(weight): name for name, weight in weights.items()}  # Tied weights are saved under one name.
    for path in _weight_files(folder):
        for name, saved in load_state_dict(str(path)).items():
            layer, _, last = name.rpartition(".")
            if (weight := weights.get(name, weights.get(f"{layer}.{_NEW_NAMES.get(last)}"))) is not None:
                # It is copied, since any weight left in the mapped file would keep all of the file in memory.
                weight.data = saved.to(weight.dtype, copy=True).view_as(weight)
                unfilled.pop(id(weight), None)
    return list(unfilled.values())


def _weight_files(folder: Path) -> list[Path]:
    """The ones that transformers reads."""
    for name in ("model.safetensors", "pytorch_model.bin"):
        if (folder / name).is_file():
            return [folder / name]
        if (index := folder / f"{name}.index.json").is_file():
            return [folder / shard for shard in sorted(set(json.loads(index.read_bytes())["weight_map"].values()))]
    return []
