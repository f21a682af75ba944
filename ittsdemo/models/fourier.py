"""Short convolutions as three matrix products: into frequency bins, across channels, and back."""

from functools import cache
from typing import NamedTuple

import numpy as np


class Plan(NamedTuple):
    """A block's outputs are `to_outputs @ ((to_bins @ block) * (of_taps @ taps))`."""

    to_bins: np.ndarray  # [bins, block]
    of_taps: np.ndarray  # [bins, taps]
    to_outputs: np.ndarray  # [block - taps + 1, bins]


@cache
def fourier_plan(taps: int, block: int) -> Plan:
    """A real signal's DFT has two real bins and the rest complex, and a complex product takes three real ones.

    So seven taps in blocks of 16 take 23 products for ten outputs, where direct convolution takes 70.
    """
    terms = []
    for frequency in range(block // 2 + 1):
        angles = 2 * np.pi * frequency * np.arange(block) / block
        cos, sin = np.cos(angles), np.sin(angles)
        if frequency in (0, block // 2):
            terms += [(cos, cos, cos / 2)]
        else:
            terms += [(cos - sin, cos, cos - sin), (cos, sin - cos, -sin), (-sin, cos + sin, -cos)]
    of_inputs, of_taps, of_outputs = np.array(terms).swapaxes(0, 1)
    matrices = of_inputs, of_taps[:, :taps], of_outputs[:, : block - taps + 1].T * 2 / block
    return Plan(*(np.ascontiguousarray(each, np.float32) for each in matrices))
