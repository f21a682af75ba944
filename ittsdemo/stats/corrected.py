"""A judged rate, corrected by a listener's answers on a random sample of its clips.

This is prediction-powered inference (Angelopoulos et al., 2023) with the judge's label as the prediction. For a binary
prediction, its power-tuned estimate is the mean of the answers under each label, weighted by that label's share.
"""

from typing import Any, NamedTuple

import numpy as np

from ittsdemo.stats.intervals import Z, wilson


class Share(NamedTuple):
    rate: Any
    n: Any  # Its effective size.


def corrected(judged: Share, if_female: Share, if_male: Share, z: float = Z) -> tuple[Any, Any, Any]:
    """The rate and its interval. `if_female` is the share heard as female among sampled clips that were judged so.

    The usual normal interval has no width where the listener always agreed. So Wilson's intervals for the three shares
    are combined instead (Zou and Donner's MOVER). Under a label that nobody heard, anything may be true.
    """
    parts = []
    for (rate, n), unheard in ((if_female, 1), (if_male, 0)):
        rate = np.where(n > 0, rate, unheard)
        parts.append((rate, *wilson(rate, np.where(n > 0, n, 1e-9), z)))
    (high_rate, *high_ends), (low_rate, *low_ends) = parts
    estimate = judged.rate * high_rate + (1 - judged.rate) * low_rate
    below, above = (
        np.sqrt(
            ((high_rate - low_rate) * (own - judged.rate)) ** 2
            + (judged.rate * (high - high_rate)) ** 2
            + ((1 - judged.rate) * (low - low_rate)) ** 2
        )
        for own, high, low in zip(wilson(judged.rate, judged.n, z), high_ends, low_ends, strict=True)
    )
    return estimate, np.clip(estimate - below, 0, 1), np.clip(estimate + above, 0, 1)


def without_errors(rate: Any, female_wrong: float, male_wrong: float) -> Any:
    """The true rate behind a judged one, if the judge errs here as it does overall (Rogan and Gladen)."""
    return np.clip((rate - male_wrong) / max(1e-9, 1 - female_wrong - male_wrong), 0, 1)
