"""The decode loop: each clip is handed out when it ends, and leaves its batch."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from torch import Tensor

from ittsdemo.models.parler.batch import Batch, Row
from ittsdemo.models.parler.decoder import Decoder
from ittsdemo.models.parler.replay import GraphReplayer
from ittsdemo.runtime.progress import NEVER, StopToken

_SAMPLING = {"do_sample", "temperature", "top_k", "top_p", "max_length", "min_new_tokens"}
_TOKENS = {"bos_token_id", "eos_token_id", "pad_token_id", "decoder_start_token_id"}
_IRRELEVANT = {"use_cache", "cache_implementation", "transformers_version", "_from_model_config"}


class LoopOptions(NamedTuple):
    burst: int = 1  # Steps between checks for finished clips.
    idle_rows: int = 0  # How many ended clips may stay in the batch.
    replayer: GraphReplayer | None = None

    @classmethod
    def on_gpu(cls) -> "LoopOptions":
        """Checking for finished clips synchronises the GPU, and a smaller batch needs its graph captured again."""
        return cls(burst=16, idle_rows=32, replayer=GraphReplayer())


def implements(config: Any) -> bool:
    options = {name for name, value in config.to_diff_dict().items() if (name, value) != ("guidance_scale", 1)}
    starts_as_usual = config.decoder_start_token_id in (None, config.bos_token_id)
    pads_as_usual = config.pad_token_id == config.eos_token_id
    return options <= _SAMPLING | _TOKENS | _IRRELEVANT and starts_as_usual and pads_as_usual


def generate(
    decoder: Decoder,
    config: Any,
    descriptions: Sequence[Tensor],
    rows: Sequence[Row],
    options: LoopOptions,
    stop: StopToken = NEVER,
) -> Iterator[tuple[int, Tensor]]:
    """Each row's number and codes, [codebooks, frames], as it ends."""
    batch, layout = Batch(decoder, config, descriptions, rows, options.burst), object()
    idle: set[int] = set()
    while len(idle) < len(batch.numbers):
        stop.pause_and_check()
        if len(idle) > options.idle_rows:
            batch.drop(idle)
            idle, layout = set(), object()
        if batch.prepare_burst():
            layout = object()
        if options.replayer:
            options.replayer.repeat(batch.step, options.burst, layout)
        else:
            for _ in range(options.burst):
                batch.step()
        if ended := sorted(batch.finished() - idle):
            yield from zip([batch.numbers[place] for place in ended], batch.codes(ended), strict=True)
            idle.update(ended)
