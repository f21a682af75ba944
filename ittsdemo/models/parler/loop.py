"""The decode loop: each clip is handed out when it ends, and waiting clips take the room that it leaves."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from torch import Tensor

from ittsdemo.models.parler.batch import Batch, Row, step
from ittsdemo.models.parler.decoder import Decoder
from ittsdemo.models.parler.replay import GraphReplayer
from ittsdemo.runtime.progress import NEVER, StopToken

_SAMPLING = {"do_sample", "temperature", "top_k", "top_p", "max_length", "min_new_tokens"}
_TOKENS = {"bos_token_id", "eos_token_id", "pad_token_id", "decoder_start_token_id"}
_IRRELEVANT = {"use_cache", "cache_implementation", "transformers_version", "_from_model_config"}


class LoopOptions(NamedTuple):
    burst: int = 1  # Steps between checks for finished clips.
    idle_rows: int = 0  # How many ended clips may stay in their batches.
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
    rows: Sequence[Row],
    room: int,
    options: LoopOptions,
    stop: StopToken = NEVER,
    which_stop: Callable[[dict[int, Tensor]], Collection[int]] = dict.keys,
) -> Iterator[dict[int, Tensor]]:
    """The codes of the rows that have just ended, [codebooks, frames], by number. At most `room` run at once.

    `which_stop` is given the beginnings of the rows that may stop early. Those that it names are not handed out.
    """
    # The longest go first, so that the last ones do not run on alone.
    waiting = sorted(enumerate(rows), key=lambda numbered: -len(numbered[1].transcript))
    batches: list[Batch] = []
    layout = object()
    while waiting or batches:
        stop.pause_and_check()
        free = room - sum(len(batch.numbers) - len(batch.idle) for batch in batches)
        # Each further batch makes a step longer, so room is refilled in large parts.
        refilling = bool(waiting) and free >= min(len(waiting), room / 2)
        if refilling or sum(len(batch.idle) for batch in batches) > options.idle_rows:
            for batch in batches:
                if batch.idle:
                    batch.drop_idle()
            layout = object()
        if refilling:
            batches.append(Batch(decoder, config, dict(waiting[:free]), options.burst))
            del waiting[:free]
        if sum(batch.prepare_burst() for batch in batches):
            layout = object()
        if options.replayer:
            options.replayer.repeat(partial(step, decoder, batches), options.burst, layout)
        else:
            for _ in range(options.burst):
                step(decoder, batches)
        if ended := {number: codes for batch in batches for number, codes in batch.take_finished().items()}:
            yield ended
        for batch in batches:
            if beginnings := batch.take_beginnings():
                batch.stop(which_stop(beginnings))
        if len(going_on := [batch for batch in batches if len(batch.idle) < len(batch.numbers)]) < len(batches):
            batches, layout = going_on, object()
