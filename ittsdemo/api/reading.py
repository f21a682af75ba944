"""A prompt list, from a file or from Python's own values."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from ittsdemo.api.keywords import checked
from ittsdemo.prompts.files import open_values
from ittsdemo.prompts.files.json_files import parse_json
from ittsdemo.prompts.files.table import Reading
from ittsdemo.prompts.prompt import PromptList
from ittsdemo.prompts.reader import read_file, understand, with_text
from ittsdemo.prompts.templates import under_templates
from ittsdemo.runtime.errors import InputError


@runtime_checkable
class DataFrame(Protocol):
    """What is used of a pandas DataFrame, so that reading a file need not import pandas."""

    def to_json(self, *, orient: Any) -> Any: ...


Columns = Mapping[str, str | int] | None
Templates = str | Sequence[str] | None
Prompts = str | Path | PromptList | DataFrame | Sequence[str] | Sequence[Mapping[str, object]]


@checked
def read_prompts(
    source: Prompts,
    columns: Columns = None,
    template: Templates = None,
    sheet: str | None = None,
    header_row: int | None = None,
    text: str | None = None,
) -> PromptList:
    """A list as it is to be understood.

    `source` is a file, `benchmark`, `benchmark-dev`, a DataFrame, a list of descriptions or a list of dicts.
    `columns` maps a role to its column's heading, number or JSON path. `template` makes descriptions from columns,
    and several give each row once under each. `sheet` is a workbook's. `header_row` is the header's line or row,
    counted from 1, or 0 if there is none. `text` is a transcript for every row.
    """
    if isinstance(source, PromptList):
        return with_text(source, text)
    if header_row is not None and header_row < 0:
        raise InputError("The header row is counted from 1, and 0 says that there is none.")
    templates = [template] if isinstance(template, str) else list(template or ())
    chosen = {role: str(name) for role, name in (columns or {}).items()}
    asked = Reading(chosen, next(iter(templates), None), sheet, header_row, text)
    if isinstance(source, str | Path):
        return under_templates(read_file(source, asked), templates)
    if isinstance(source, DataFrame):
        values = parse_json(source.to_json(orient="records"))
    else:
        values = [each if isinstance(each, str) else dict(each) for each in source]
    return under_templates(understand(open_values(values, asked).table(asked), asked, "the list"), templates)
