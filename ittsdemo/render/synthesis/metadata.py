"""The rows of metadata.csv, in the form that Hugging Face's `audiofolder` loads."""

import re
from collections.abc import Iterator, Mapping, Sequence

from ittsdemo.prompts.prompt import PromptList
from ittsdemo.steering.gated_prompt import GatedPrompt

_OURS = ("file_name", "description", "text", "setting", "bypass")
_TAKEN = (*_OURS, "audio")  # `audiofolder` puts each clip in a column named audio.


def metadata_rows(
    listed: PromptList, gated: Sequence[GatedPrompt], files: Mapping[int, str], setting: str
) -> Iterator[list[object]]:
    """A header, then a row for each prompt that has a file, in the list's order."""
    headings, cells = _own_columns(listed)
    yield [*_OURS, *_free_names(headings)]
    for at, file in sorted(files.items()):
        yield [file, *gated[at].prompt[:2], setting, int(not gated[at].steerable), *cells[at]]


def _own_columns(listed: PromptList) -> tuple[list[str], list[list[str]]]:
    """Every column but the description's and the transcript's."""
    if not listed.rows:
        headings = ["stratum", "descriptor", *listed.prompts[0].extras]
        return headings, [[each.stratum, each.descriptor, *each.extras.values()] for each in listed.prompts]
    header = list(listed.header)
    given = {header.index(listed.columns[role]) for role in ("description", "text") if role in listed.columns}
    own = [at for at, name in enumerate(header) if at not in given and (name or any(row[at] for _, row in listed.rows))]
    return [header[at] or f"column_{at + 1}" for at in own], [[row[at] for at in own] for _, row in listed.rows]


def _free_names(headings: Sequence[str]) -> list[str]:
    names: list[str] = []
    for heading in headings:
        # `audiofolder` would take any column that ends in file_name for more audio.
        name = re.sub(r"file_name(s?)$", r"filename\1", heading)
        while name.casefold() in _TAKEN or name in names:
            name = f"input_{name}"
        names.append(name)
    return names
