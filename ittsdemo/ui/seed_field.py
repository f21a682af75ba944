"""The seed as a visitor types it."""

from ittsdemo.runtime.errors import InputError

# A browser rounds whole numbers past 2⁵³, and Gradio cannot send those past 2⁶⁴ back to it.
_DIGITS = 15


def typed_seed(seed: float | None) -> int:
    if not abs(seed or 0) < 10**_DIGITS:
        raise InputError(f"The seed must be a whole number of at most {_DIGITS} digits.")
    return int(seed or 0)
