"""A prompt list, from a file or from Python's own values."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from ittsdemo.api.keywords import checked
from ittsdemo.prompts.files.json_files import read_json, table_of
from ittsdemo.prompts.prompt import PromptList
from ittsdemo.prompts.reader import read_file, understand
from ittsdemo.prompts.templates import under_templates


@runtime_checkable
class DataFrame(Protocol):
    """What is used of a pandas DataFrame, so that reading a file need not import pandas."""

    def to_json(self, *, orient: Any) -> Any: ...


Templates = str | Sequence[str] | None
Prompts = str | Path | PromptList | DataFrame | Sequence[str] | Sequence[Mapping[str, object]]


@checked
def read_prompts(
    source: Prompts, columns: Mapping[str, str] | None = None, template: Templates = None, sheet: str | None = None
) -> PromptList:
    """A list as it is to be understood.

    `source` is a file, `benchmark`, `benchmark-dev`, a DataFrame, a list of descriptions or a list of dicts.
    `columns` maps a role to its heading, `template` makes descriptions from columns, and `sheet` is a workbook's.
    Several templates give each row once under each.
    """
    if isinstance(source, PromptList):
        return source
    templates = [template] if isinstance(template, str) else list(template or ())
    first = next(iter(templates), None)
    if isinstance(source, str | Path):
        return under_templates(read_file(source, columns or {}, first, sheet), templates)
    table = read_json(source.to_json(orient="records")) if isinstance(source, DataFrame) else table_of(source)
    return under_templates(understand(table, columns or {}, first, "the list"), templates)
