"""Parler-TTS behind the model protocol."""

import threading
from collections.abc import Sequence

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import LogitsProcessorList
from transformers.modeling_outputs import BaseModelOutput

from ittsdemo.audio import Audio
from ittsdemo.models.parler import STREAM
from ittsdemo.models.parler.checkpoint import open_checkpoint
from ittsdemo.models.parler.encoder import DescriptionEncoder
from ittsdemo.models.parler.sampling import SeededSampler
from ittsdemo.models.protocol import Identity, ModelCard, Take
from ittsdemo.progress import Progress
from ittsdemo.seeds import digest

TEMPERATURE = 0.8  # The paper's.


class Parler:
    batch_size = 8
    concurrency = 1

    def __init__(self, card: ModelCard, source: str, revision: str | None, progress: Progress) -> None:
        self.card = card
        self.network, descriptions, self._transcripts, self.revision = open_checkpoint(source, revision, progress)
        self.network.generation_config.temperature = TEMPERATURE
        self.network.to("cuda" if torch.cuda.is_available() else "cpu")
        self.precision = "float32"
        projection = getattr(self.network, "enc_to_dec_proj", None)
        self.encode = DescriptionEncoder(descriptions, self.network.text_encoder, projection, self.revision).encode
        self._lock = threading.Lock()

    def identify(self, take: Take) -> Identity:
        offset = take.offsets.get(STREAM)
        return Identity(digest(*take.conditioning.utterance, take.seed, None if offset is None else offset.tobytes()))

    def speak(self, takes: Sequence[Take]) -> list[Audio]:
        with self._lock:
            transcripts = self._transcripts([take.conditioning.utterance.text for take in takes]).input_ids
            clips: dict[int, Audio] = {}
            # Padding a transcript would move its audio's positions, so only equal lengths share a batch.
            for length in set(map(len, transcripts)):
                rows = [row for row, ids in enumerate(transcripts) if len(ids) == length]
                made = self._generate([takes[row] for row in rows], [transcripts[row] for row in rows])
                clips.update(zip(rows, made, strict=True))
        return [clips[row] for row in range(len(takes))]

    @torch.inference_mode()
    def _generate(self, takes: Sequence[Take], transcripts: list[list[int]]) -> list[Audio]:
        from parler_tts.logits_processors import ParlerTTSLogitsProcessor

        network, config = self.network, self.network.generation_config
        streams = [take.conditioning.streams[STREAM] for take in takes]
        steered = [stream.shifted(take.offsets.get(STREAM)) for stream, take in zip(streams, takes, strict=True)]
        states = pad_sequence([torch.tensor(each) for each in steered], batch_first=True)  # [clips, tokens, width]
        mask = pad_sequence([torch.tensor(stream.mask) for stream in streams], batch_first=True).long()
        prompt = torch.tensor(transcripts, device=network.device)
        # Passing any processor drops the package's own rule for ending, so it is passed too.
        ending = ParlerTTSLogitsProcessor(
            config.eos_token_id, network.decoder.num_codebooks, len(takes), network.device
        )
        sampler = [SeededSampler(config, [take.seed for take in takes])] if config.do_sample else []
        made = network.generate(
            encoder_outputs=BaseModelOutput(last_hidden_state=states.to(network.device)),
            attention_mask=mask.to(network.device),
            prompt_input_ids=prompt,
            prompt_attention_mask=torch.ones_like(prompt),
            logits_processor=LogitsProcessorList([ending, *sampler]),
            return_dict_in_generate=True,
            # The sampler has drawn already; `generate` only takes the maximum.
            **{"do_sample": False, "temperature": 1.0, "top_k": 50, "top_p": 1.0},
        )
        rate = network.audio_encoder.config.sampling_rate
        waveforms = made.sequences.float().cpu().numpy()
        return [
            Audio(waveform[:length], rate) for waveform, length in zip(waveforms, made["audios_length"], strict=True)
        ]
