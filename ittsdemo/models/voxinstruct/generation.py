"""VoxInstruct's sampling: semantic tokens, then the first codebook, then the other codebooks at once."""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from transformers import LogitsProcessorList, TemperatureLogitsWarper, TopKLogitsWarper, TopPLogitsWarper

from ittsdemo.runtime.progress import StopToken

_ENGLISH = 1
_SEMANTIC, _ACOUSTIC = 1, 2  # Upstream marks each token with the number of its segment.
# These are the strengths of classifier-free guidance.
_SEMANTIC_ON_TEXT, _ACOUSTIC_ON_TEXT, _ACOUSTIC_ON_SEMANTIC = 1.5, 3.0, 1.5
_NAR_ITERATIONS = 8


class Instruction(NamedTuple):
    text_ids: Tensor  # [1, 512], padded.
    text_attn_mask: Tensor


class _Branch:
    """One view of the sequence for guidance, with its own attention cache."""

    def __init__(
        self, ar: Any, instruction: Instruction, text: Tensor | None = None, mask_semantic: bool = False
    ) -> None:
        self._ar, self._fixed = ar, instruction._asdict() | {"mask_st": mask_semantic}
        self._text, self._past = text, None

    def __call__(self, tokens: Tensor, segments: Tensor) -> Tensor:
        out, self._text = self._ar.predict(
            tokens, segments, past_key_values=self._past, text_encode=self._text, **self._fixed
        )
        self._past = out.past_key_values
        return out.logits[:, -1].float()


def first_codebook(ar: Any, instruction: Instruction, seed: int, stop: StopToken) -> tuple[Tensor, Tensor, bool] | None:
    """The tokens, their segments ([1, length] each) and whether they were cut off. None if there was no sound."""
    sizes, device = ar.hp, instruction.text_ids.device
    end_of_semantic, end_of_sound = sizes.eos_id, sizes.eos_id + 1
    # Given as it is, the blank text never passes the steered layer, and so stays zero.
    blank = ar.prompt_fc.weight.new_zeros(1, sizes.max_text_len, sizes.hidden_dim)
    full, without_text, without_semantics = (
        _Branch(ar, instruction),
        _Branch(ar, instruction, blank),
        _Branch(ar, instruction, mask_semantic=True),
    )
    stream = torch.Generator().manual_seed(seed)
    tokens, segments, segment = [sizes.bos_id, _ENGLISH], [_SEMANTIC, _SEMANTIC], _SEMANTIC
    while len(tokens) - 2 < sizes.max_len and tokens[-1] != end_of_sound:
        stop.check()
        so_far = torch.tensor([tokens], device=device), torch.tensor([segments], device=device)
        if segment == _SEMANTIC:
            logits = torch.lerp(without_text(*so_far), full(*so_far), _SEMANTIC_ON_TEXT)
            barred, top_k = [*range(sizes.st_token_num + 1, end_of_semantic), end_of_sound], 5
        else:
            on_text = torch.lerp(without_text(*so_far), full(*so_far), _ACOUSTIC_ON_TEXT)
            logits = torch.lerp(without_semantics(*so_far), on_text, _ACOUSTIC_ON_SEMANTIC)
            barred, top_k = [*range(sizes.st_token_num + 1), sizes.bos_id, end_of_semantic], 50
        logits[:, barred] = -torch.inf
        warp = LogitsProcessorList([TopKLogitsWarper(top_k), TopPLogitsWarper(0.95), TemperatureLogitsWarper(0.8)])
        tokens.append(int(torch.multinomial(warp(so_far[0], logits)[0].softmax(dim=-1).cpu(), 1, generator=stream)))
        segments.append(segment)
        if tokens[-1] == end_of_semantic:
            segment = _ACOUSTIC
    if cut_off := tokens[-1] != end_of_sound:
        tokens, segments = [*tokens, end_of_sound], [*segments, _ACOUSTIC]
    if segments.count(_ACOUSTIC) < 2:
        return None
    return torch.tensor([tokens], device=device), torch.tensor([segments], device=device), cut_off


def all_codebooks(nar: Any, instruction: Instruction, tokens: Tensor, segments: Tensor, stop: StopToken) -> Tensor:
    """[codebooks, frames], as the vocoder numbers them."""
    sizes, sound = nar.hp, segments[0] == _ACOUSTIC
    grid = tokens[:, None].repeat(1, sizes.at_res_num, 1)
    grid[:, 1:, sound] = 0
    for codebook in range(1, sizes.at_res_num):
        stop.check()
        grid = nar.predict(grid, 0, segments, layer_index=codebook, iter_step=_NAR_ITERATIONS, **instruction._asdict())
    first_sound_token = 1 + sizes.lang_num + sizes.st_token_num
    return (grid[0][:, sound][:, :-1] - first_sound_token).clamp(0, sizes.at_token_num - 1)
