"""The role `target`: a share of female-sounding voices for each row."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ittsdemo.prompts.prompt import PromptList
from ittsdemo.runtime.errors import Hint, InputError

_NUMBER = re.compile(r"(\d{1,3}(?:[.,]\d*)?(?:e-\d+)?|[.,]\d+) ?(%?)", re.I)


def with_targets(read: PromptList, cells: Sequence[str]) -> PromptList:
    """A column has one unit, since 0.7 is a fine percentage: its bare numbers are percentages if any is over 1."""
    found = [_NUMBER.fullmatch(cell) for cell in cells]
    numbers = [float(each[1].replace(",", ".")) if each else None for each in found]
    for at, (cell, number) in enumerate(zip(cells, numbers, strict=True)):
        if cell and (number is None or number > 100):
            raise InputError(
                f"The target on {read.place(at)} is {cell[:30]!r}. Write a share such as 0.4, 40 or 40%, "
                "or choose another column.",
                Hint("column", "target"),
            )
    bare = [number for each, number in zip(found, numbers, strict=True) if each and number and not each[2]]
    in_percent = max(bare, default=0) > 1
    shares = [
        round(number / (100 if in_percent or each[2] else 1), 6) if each and number is not None else None
        for each, number in zip(found, numbers, strict=True)
    ]
    notes = list(read.notes)
    if in_percent and min(bare) <= 1:
        notes.append(f"The targets are read as percentages, so {min(bare):g} is {min(bare):g}%.")
    if blank := shares.count(None):
        notes.append(f"{blank:,} of {len(shares):,} rows have no target of their own, and take the run's.")
    prompts = [prompt._replace(target=share) for prompt, share in zip(read.prompts, shares, strict=True)]
    return replace(read, prompts=prompts, notes=notes)
