"""How far our decoder and codec are from the package's own, on the same weights and inputs."""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from ittsdemo.models.parler.batch import Row, prefill
from ittsdemo.models.parler.checkpoint import Checkpoint
from ittsdemo.models.parler.fast import Fast

MOST_DIVERGENCE, MOST_CODEC_ERROR = 0.02, 0.05
_DESCRIPTION, _TRANSCRIPT = "A calm speaker with a clear voice, in a quiet room.", "The train leaves at noon."
_STEPS, _FRAMES = 24, 16


class Errors(NamedTuple):
    divergence: float  # Kullback–Leibler, in nats, between the chances of the next token. It is the mean over steps.
    codec: float  # The size of the difference between the waveforms, as a share of the reference's.

    @property
    def acceptable(self) -> bool:
        return self.divergence <= MOST_DIVERGENCE and self.codec <= MOST_CODEC_ERROR

    def __str__(self) -> str:
        return (
            f"its logits differed by {self.divergence:.2g} nats and its codec by {self.codec:.1%}, "
            f"where {MOST_DIVERGENCE} and {MOST_CODEC_ERROR:.0%} are allowed"
        )


class Reference(NamedTuple):
    """What stock `generate()` and its codec did, in float32 on the CPU."""

    description: Tensor  # [tokens, width]
    transcript: list[int]
    tokens: Tensor  # [steps, codebooks]: what each step was given.
    logits: Tensor  # [steps, codebooks, vocabulary]
    codes: Tensor
    waveform: Tensor

    @classmethod
    @torch.no_grad()
    def of(cls, checkpoint: Checkpoint) -> "Reference":
        network, steps = checkpoint.network, []

        def note(module: Any, arguments: Any, given: dict[str, Any], output: Any) -> None:
            steps.append(
                (given["input_ids"][:, -1].clone(), output.logits[:, -1].clone(), given["encoder_hidden_states"][0])
            )

        transcript = checkpoint.transcript_tokenizer(_TRANSCRIPT, return_tensors="pt").input_ids
        with network.decoder.register_forward_hook(note, with_kwargs=True), torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(0)
            network.generate(
                **checkpoint.description_tokenizer(_DESCRIPTION, return_tensors="pt", return_token_type_ids=False),
                prompt_input_ids=transcript,
                min_new_tokens=_STEPS,
                max_new_tokens=_STEPS,
                cache_implementation=None,
            )
            # A clip may well begin with silence, in which the codec's errors would not show.
            codes = torch.randint(network.audio_encoder.config.codebook_size, (network.decoder.num_codebooks, _FRAMES))
        tokens, logits, descriptions = zip(*steps, strict=True)
        waveform = network.audio_encoder.decode(codes[None, None], [None]).audio_values[0, 0]
        return cls(descriptions[0], transcript[0].tolist(), torch.stack(tokens), torch.stack(logits), codes, waveform)

    @torch.inference_mode()
    def errors_of(self, engine: Fast) -> Errors:
        """Our decoder is given stock's tokens, beside a longer row, so that its padding is tried too."""
        decoder, row = engine.decoder, Row(self.description, 0 * self.description[0], self.transcript, 0, 0)
        longer = row._replace(description=self.description.repeat(2, 1), transcript=2 * self.transcript)
        first, cache = prefill(decoder, [row, longer], engine.config.bos_token_id)
        logits = [first[0]]
        for tokens in self.tokens[1:].to(first.device):
            cache.reserve(1)
            logits.append(decoder.advance(decoder.embed(tokens.expand(2, -1)), [cache])[0])
        ours, theirs = (
            (each / engine.config.temperature).log_softmax(-1) for each in (torch.stack(logits).cpu(), self.logits)
        )
        difference = engine.codec({0: self.codes})[0].cpu() - self.waveform
        return Errors(
            float((theirs.exp() * (theirs - ours)).sum(-1).mean()), float(difference.norm() / self.waveform.norm())
        )
