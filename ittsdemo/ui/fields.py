"""Numbers as a visitor types them."""

from collections.abc import Sequence

from ittsdemo.runtime.errors import InputError
from ittsdemo.steering.settings.global_alpha import parse_alpha

# A browser rounds whole numbers past 2⁵³, and Gradio cannot send those past 2⁶⁴ back to it.
_DIGITS = 15


def typed_seed(seed: float | None) -> int:
    if not abs(seed or 0) < 10**_DIGITS:
        raise InputError(f"The seed must be a whole number of at most {_DIGITS} digits.")
    return int(seed or 0)


def typed_alpha(text: str | None, streams: Sequence[str] = ()) -> list[float] | None:
    """With one stream there is nothing for a comma to separate, so it is a decimal comma."""
    try:
        return parse_alpha(text.replace(",", ".") if len(streams) == 1 else text) if text and text.strip() else None
    except ValueError:
        raise InputError(f"α must be a number such as -0.25, not {(text or '')[:20]!r}.") from None
