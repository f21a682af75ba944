"""Speaking through the package's own `generate()`."""

from collections.abc import Sequence
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import LogitsProcessorList
from transformers.modeling_outputs import BaseModelOutput

from ittsdemo.models.parler import STREAM
from ittsdemo.models.parler.sampling import SeededSampler
from ittsdemo.models.protocol import ClipSpec, CutOffAudio
from ittsdemo.runtime.audio import Audio
from ittsdemo.runtime.device import best_device
from ittsdemo.runtime.progress import NEVER, StopToken


class _TokenRecorder:
    """A logits processor that only keeps the tokens so far, which `generate()` does not give back."""

    def __call__(self, tokens: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        self._tokens = tokens  # [clips · codebooks, steps]
        return logits

    def cut_off(self, codebooks: int, eos: int) -> list[bool]:
        """A clip ended by itself if its first codebook did, with steps to spare for the delay of the others."""
        steps = self._tokens.shape[1] + 1  # The last token is chosen after the last call.
        return (self._tokens[::codebooks, : steps - codebooks + 1] != eos).all(dim=1).tolist()


class Stock:
    # The name enters cache keys, so whoever asks for stock is never given a clip that our loop made.
    precision = "float32, stock generate()"
    stops_early = False
    batch_size = 8

    def __init__(self, network: Any) -> None:
        self.network = network.to(best_device())
        # A static cache is kept on the network, and parler-tts 0.2.3 fails on its second use.
        network.generation_config.cache_implementation = None

    def for_listening(self) -> "Stock":
        return self

    def waveforms(
        self, specs: Sequence[ClipSpec], transcripts: Sequence[list[int]], stop: StopToken = NEVER
    ) -> list[Audio]:
        clips: dict[int, Audio] = {}
        # Padding a transcript would move its audio's positions, so only equal lengths share a batch.
        for length in set(map(len, transcripts)):
            stop.check()
            rows = [row for row, ids in enumerate(transcripts) if len(ids) == length]
            made = self._generate([specs[row] for row in rows], [transcripts[row] for row in rows])
            clips.update(zip(rows, made, strict=True))
        return [clips[row] for row in range(len(specs))]

    @torch.inference_mode()
    def _generate(self, specs: Sequence[ClipSpec], transcripts: list[list[int]]) -> list[Audio]:
        from parler_tts.logits_processors import ParlerTTSLogitsProcessor

        network, config = self.network, self.network.generation_config
        streams = [spec.conditioning.streams[STREAM] for spec in specs]
        steered = [spec.states(STREAM) for spec in specs]
        states = pad_sequence([torch.tensor(each) for each in steered], batch_first=True)  # [clips, tokens, width]
        mask = pad_sequence([torch.tensor(stream.mask) for stream in streams], batch_first=True).long()
        prompt = torch.tensor(transcripts, device=network.device)
        # Passing any processor drops the package's own rule for ending, so it is passed too.
        ending = ParlerTTSLogitsProcessor(
            config.eos_token_id, network.decoder.num_codebooks, len(specs), network.device
        )
        sampler = [SeededSampler(config, [spec.seed for spec in specs], network.device)] if config.do_sample else []
        recorder = _TokenRecorder()
        made = network.generate(
            encoder_outputs=BaseModelOutput(last_hidden_state=states.to(network.device)),
            attention_mask=mask.to(network.device),
            prompt_input_ids=prompt,
            prompt_attention_mask=torch.ones_like(prompt),
            logits_processor=LogitsProcessorList([recorder, ending, *sampler]),
            return_dict_in_generate=True,
            # The sampler has drawn already; `generate` only takes the maximum.
            **{"do_sample": False, "temperature": 1.0, "top_k": 50, "top_p": 1.0},
        )
        padded = made.sequences.float().cpu().numpy()
        cut_off = recorder.cut_off(network.decoder.num_codebooks, config.eos_token_id)
        return [
            (CutOffAudio if cut_off[row] else Audio)(padded[row, :length], network.audio_encoder.config.sampling_rate)
            for row, length in enumerate(made["audios_length"])
        ]
