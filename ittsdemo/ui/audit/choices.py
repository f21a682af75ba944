"""What the fields under Columns offer for a list, even one that cannot be understood yet."""

from pathlib import Path
from typing import NamedTuple

from ittsdemo.audit.folder_list import is_folder_or_zip
from ittsdemo.prompts.columns import headings_in
from ittsdemo.prompts.files import open_file, read_bytes
from ittsdemo.prompts.files.table import HEADER_WITHIN
from ittsdemo.prompts.reader import understand
from ittsdemo.prompts.templates import under_templates
from ittsdemo.prompts.wording import tidy
from ittsdemo.runtime.errors import InputError, Question
from ittsdemo.ui.audit.form import NO_HEADER, Form, as_spoken, reading_of, templates_of

_LABEL_LENGTH = 50


class Choices(NamedTuple):
    sheets: list[str]
    header_rows: list[str]
    headings: list[str]
    groups: list[str] | None  # None until the list is understood.

    @property
    def are_settled(self) -> bool:
        """Whether there is nothing left for the visitor to choose."""
        return self.groups is not None and len(headings_in(self.headings)) == len(self.headings)


def choices_for(form: Form) -> Choices:
    if not form.prompt_list or is_folder_or_zip(form.prompt_list):
        return Choices([], [], [], [])
    sheets, header_rows, headings, groups = list[str](), list[str](), list[str](), None
    try:
        path, asked = Path(form.prompt_list), reading_of(form)
        opened = open_file(path.name, read_bytes(path), asked)
        sheets = opened.sheet_names
        if grid := opened.grid(asked):
            rows = grid.rows[:HEADER_WITHIN]
            header_rows = [NO_HEADER, *(f"{row.number}: {tidy(', '.join(row.filled)[:_LABEL_LENGTH])}" for row in rows)]
        headings = (table := opened.table(asked)).header
        listed = under_templates(understand(table, asked, path.name), templates_of(form))
        groups = list(as_spoken(listed, form).prompts[0].extras)
    except InputError as error:
        headings = headings or (list(error.columns) if isinstance(error, Question) else [])
    return Choices(sheets, header_rows, list(dict.fromkeys(filter(None, headings))), groups)
