"""Choosing how a checkpoint runs here: the quickest way that agrees with stock `generate()` on its own weights."""

import json
import logging
import os
from collections.abc import Callable
from typing import Any, NamedTuple

import torch

from ittsdemo.models.parler import fast
from ittsdemo.models.parler.checkpoint import Checkpoint
from ittsdemo.models.parler.comparison import Errors, Reference
from ittsdemo.models.parler.hardware import Hardware
from ittsdemo.models.parler.stock import Stock
from ittsdemo.runtime.cache import open_cache
from ittsdemo.runtime.device import on_zero_gpu
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.progress import Progress
from ittsdemo.runtime.seeds import digest
from ittsdemo.runtime.version import __version__


class Loaded(NamedTuple):
    checkpoint: Checkpoint
    engine: fast.Fast | Stock
    notes: tuple[str, ...] = ()


def load_checked(open_checkpoint: Callable[[], Checkpoint], progress: Progress) -> Loaded:
    stock_only, checkpoint = _stock_is_asked_for(), open_checkpoint()
    if stock_only or not fast.implements(checkpoint.network):
        return Loaded(checkpoint, Stock(checkpoint.network))
    wanted = Hardware.for_width(checkpoint.network.decoder.config.hidden_size)
    cache, key = open_cache("scores"), f"parler check {digest(checkpoint.revision, *wanted, *_machine(wanted))}"
    if stored := cache.get(key):
        errors = {precision: Errors(*each) for precision, each in json.loads(stored).items()}
    else:
        progress("Comparing with stock generate(), on this first load only")
        errors, reference = {}, Reference.of(checkpoint)
        for precision in dict.fromkeys([wanted.precision, "float32"]):
            errors |= _compared(reference, checkpoint.network, wanted._replace(precision=precision))
            # The comparison took the network apart. It is emptied first, as two copies of Large do not fit in 16 GB.
            checkpoint.network.to("meta")
            checkpoint = open_checkpoint()
            if errors[precision].acceptable:
                break
        cache.put(key, json.dumps(errors).encode())

    passed = [precision for precision, each in errors.items() if each.acceptable]
    notes = tuple(_note(precision, each, passed) for precision, each in errors.items() if not each.acceptable)
    for note in notes:
        logging.getLogger("ittsdemo").warning(note)
    if not passed:
        return Loaded(checkpoint, Stock(checkpoint.network), notes)
    hardware = Hardware(wanted.device, passed[0], int8_allowed="int8" in passed)
    return Loaded(checkpoint, fast.Fast.taken_from(checkpoint.network, hardware), notes)


def _compared(reference: Reference, network: Any, hardware: Hardware) -> dict[str, Errors]:
    """By precision. ZeroGPU has no GPU while a model loads, so there the CPU stands in for it."""
    engine = fast.Fast.taken_from(network, hardware._replace(device="cpu") if on_zero_gpu() else hardware)
    errors = {hardware.precision: reference.errors_of(engine)}
    if errors[hardware.precision].acceptable and hardware.int8_allowed:
        errors["int8"] = reference.errors_of(engine.quantised)
    return errors


def _stock_is_asked_for() -> bool:
    if (asked := os.environ.get("ITTSDEMO_PARLER_STOCK", "")) not in ("", "0", "1"):
        raise InputError("ITTSDEMO_PARLER_STOCK must be 1 or 0.")
    return asked == "1"


def _machine(hardware: Hardware) -> list[str]:
    """With any of these the kernels change, so the comparison is made again."""
    processor = torch.cuda.get_device_name() if hardware.on_gpu else torch.backends.cpu.get_cpu_capability()
    return [processor, str(torch.__version__), __version__]


def _note(precision: str, errors: Errors, passed: list[str]) -> str:
    instead = f"It runs in {passed[0]}" if passed else "It runs on stock generate(), which is slower"
    return f"In {precision}, our Parler loop did not agree with stock generate(): {errors}. {instead}."
