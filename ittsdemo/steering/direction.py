"""The gender direction of each stream, and offsets along it."""

from collections.abc import Mapping

import numpy as np

Vectors = Mapping[str, np.ndarray]  # By stream.


def fit_direction(female: Vectors, male: Vectors) -> dict[str, np.ndarray]:
    """The mean male-minus-female difference of pooled anchor states, [pairs, width] each.

    It is left unnormalised: α counts in multiples of what one gender word does.
    """
    return {stream: (male[stream] - female[stream]).mean(axis=0, dtype=np.float64) for stream in female}


def offsets_along(directions: Vectors, alpha: Mapping[str, float]) -> dict[str, np.ndarray]:
    """α·d by stream. A stream at α = 0 is left out, so its states are not touched at all."""
    return {
        stream: (strength * directions[stream]).astype(np.float32) for stream, strength in alpha.items() if strength
    }
