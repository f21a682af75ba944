"""Building VoxInstruct's two networks and its vocoder from a checkout, without FlashAttention or fairseq."""

from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
import yaml
from transformers import LlamaConfig
from vocos.pretrained import instantiate_class

from ittsdemo.models import voxinstruct as layout
from ittsdemo.models.upstream import read_weights

_SIX_KILOBITS = 2  # Vocos's number for the bandwidth of eight codebooks.


def build_network(folder: Path, stream: str) -> Any:
    """With its weights still random."""
    # It is imported by path, because the checkout's package is called `model`, a name that could clash.
    spec: Any = spec_from_file_location(f"voxinstruct_{stream}", folder / layout.CODE.format(stream))
    module: Any = module_from_spec(spec)
    spec.loader.exec_module(module)
    module.LlamaConfig = lambda **options: LlamaConfig(**options | {"_attn_implementation": "sdpa"})
    settings = yaml.safe_load((folder / layout.CONFIG.format(stream)).read_bytes())["hparams"]
    network = getattr(module, f"VoxInstruct{stream.upper()}")(
        SimpleNamespace(**settings | {"mt5_path": str(folder / layout.MT5)})
    )
    if stream == "nar":
        network.model.register_forward_pre_hook(_attend_both_ways, with_kwargs=True)
    return network.eval()


def _attend_both_ways(llama: Any, inputs: Any, options: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """Only FlashAttention heeds upstream's `is_causal = False`. Any other needs a mask that hides nothing."""
    embeddings = options["inputs_embeds"]
    return inputs, options | {"attention_mask": embeddings.new_zeros(1, 1, embeddings.shape[1], embeddings.shape[1])}


def load_network(folder: Path, stream: str) -> Any:
    network = build_network(folder, stream)
    network.load_state_dict(read_weights(folder / layout.WEIGHTS.format(stream), "model"))
    return network


class Vocoder(torch.nn.Module):
    """Vocos without its EnCodec encoder, which decoding never uses and which would be one more download."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        config = yaml.safe_load((folder / layout.VOCODER_CONFIG).read_bytes())
        self.backbone, self.head = (instantiate_class((), config[part]) for part in ("backbone", "head"))
        weights = read_weights(folder / layout.VOCODER_WEIGHTS)
        self.load_state_dict(
            {name: each for name, each in weights.items() if not name.startswith("feature_extractor.")}
        )
        self.codebooks = torch.nn.Embedding.from_pretrained(weights["feature_extractor.codebook_weights"])

    def forward(self, codes: torch.Tensor, codebook_size: int) -> torch.Tensor:
        """[codebooks, frames] → [samples]"""
        starts = torch.arange(len(codes), device=codes.device)[:, None] * codebook_size
        features = self.codebooks(codes + starts).sum(dim=0).T[None]
        return self.head(self.backbone(features, bandwidth_id=codes.new_tensor([_SIX_KILOBITS])))[0]
