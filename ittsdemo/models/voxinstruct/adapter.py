"""VoxInstruct behind the model protocol, steered at the `prompt_fc` output of each network."""

import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import pad
from transformers import AutoTokenizer

from ittsdemo.models import voxinstruct as layout
from ittsdemo.models.protocol import ClipSpec, Conditioning, CutOffAudio, ModelCard, SeededModel, Stream, Utterance
from ittsdemo.models.upstream import content_hash, output_replaced
from ittsdemo.models.voxinstruct.generation import Instruction, all_codebooks, first_codebook
from ittsdemo.models.voxinstruct.networks import Vocoder, load_network
from ittsdemo.runtime.audio import Audio
from ittsdemo.runtime.device import best_device
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.progress import NEVER, StopToken

_RATE = 24_000


class VoxInstruct(SeededModel):
    def __init__(self, card: ModelCard, folder: Path) -> None:
        self.card, self.revision = card, content_hash(folder / name for name in layout.FILES)
        # Upstream runs bfloat16, on a GPU.
        self.device, self.precision = ("cuda", "bfloat16") if best_device() == "cuda" else ("cpu", "float32")
        dtype = getattr(torch, self.precision)
        self.networks = {stream: load_network(folder, stream).to(self.device, dtype) for stream in layout.STREAMS}
        self._vocoder = Vocoder(folder).to(self.device).eval()
        self._tokenizer, self._sizes = AutoTokenizer.from_pretrained(folder / layout.MT5), self.networks["ar"].hp
        self._lock = threading.Lock()

    def _tokens(self, utterance: Utterance) -> torch.Tensor:
        text = f'{utterance.description.rstrip(".")}. "{utterance.text}"'.capitalize()
        ids = self._tokenizer(text, return_tensors="pt").input_ids.to(self.device)
        if ids.shape[1] > self._sizes.max_text_len:  # Cutting it short would lose the transcript.
            raise InputError(
                f"{utterance.description[:40]!r}… is past VoxInstruct's limit of {self._sizes.max_text_len} tokens."
            )
        return ids

    @torch.no_grad()
    def encode(self, utterances: Sequence[Utterance], stop: StopToken = NEVER) -> list[Conditioning]:
        """Padding is masked in the encoder and zeroed after it, so it is added only when speaking."""
        encoded = []
        for utterance in utterances:
            with self._lock:
                ids = self._tokens(utterance)
                states = {
                    name: each.prompt_fc(each.t5_model(input_ids=ids).last_hidden_state)
                    for name, each in self.networks.items()
                }
            mask = np.ones(ids.shape[1], bool)
            encoded.append(
                Conditioning(
                    utterance, {name: Stream(each[0].float().cpu().numpy(), mask) for name, each in states.items()}
                )
            )
        return encoded

    @torch.no_grad()
    def speak(self, specs: Sequence[ClipSpec], stop: StopToken = NEVER) -> list[Audio]:
        return [self._say(spec, stop) for spec in specs]

    def _say(self, spec: ClipSpec, stop: StopToken) -> Audio:
        codes, cut_off = self.codes(spec, stop)
        if codes is None:
            return Audio.missing("VoxInstruct made no sound.")
        return (CutOffAudio if cut_off else Audio)(self._vocoder(codes, self._sizes.at_token_num).cpu().numpy(), _RATE)

    @torch.no_grad()
    def codes(self, spec: ClipSpec, stop: StopToken = NEVER) -> tuple[torch.Tensor | None, bool]:
        """The codes, if there was any sound, and whether they were cut off."""
        ar, nar = self.networks.values()
        with self._lock:
            ids = self._tokens(spec.conditioning.utterance)
            room = self._sizes.max_text_len - ids.shape[1]
            instruction = Instruction(pad(ids, (0, room)), pad(torch.ones_like(ids), (0, room)).bool())
            for_ar, for_nar = (
                pad(torch.tensor(spec.states(stream)), (0, 0, 0, room))[None] for stream in layout.STREAMS
            )
            with output_replaced(ar.prompt_fc, for_ar), output_replaced(nar.prompt_fc, for_nar):
                if (first := first_codebook(ar, instruction, spec.seed, stop)) is None:
                    return None, False
                tokens, segments, cut_off = first
                return all_codebooks(nar, instruction, tokens, segments, stop), cut_off
