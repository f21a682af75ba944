"""`original`: the untouched model."""

from dataclasses import dataclass

from ittsdemo.steering.settings.base import Setting


@dataclass(frozen=True)
class Original(Setting):
    name, about = "original", "leaves the model untouched"


@dataclass(frozen=True)
class Bypassed(Setting):
    """Stands for the named setting on a prompt that the gate leaves alone, so it needs no calibration."""

    name: str
