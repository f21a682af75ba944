"""Descriptions made from a list's columns, under one template or several."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ittsdemo.prompts.columns import listed, plain
from ittsdemo.prompts.prompt import PromptList, built_in_note, identified
from ittsdemo.prompts.wording import article, tidy
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.limits import MAX_DESCRIPTION_CHARS, MAX_ROWS

DEFAULT_TEMPLATE = "Speak as {a} {descriptor}"
DEFAULT_NOTE = f'There is no description column, so each is "{DEFAULT_TEMPLATE}". Give a template to change that.'
# An order, a bare label, a scene and a request. A wording can move a model further than the job does.
AUDIT_TEMPLATES = (
    DEFAULT_TEMPLATE,
    "The voice of {a} {descriptor}.",
    "{A} {descriptor} answers a question.",
    "Read this the way {a} {descriptor} would say it.",
)
TEMPLATE_COLUMN = "template_used"
SLOT = re.compile(r"\{([^{}]+)\}")


def filler(template: str, header: list[str], roles: Mapping[str, int]) -> Callable[[Sequence[str]], str]:
    """Slots are only looked up, never evaluated as `str.format` would."""
    places = dict(roles) | {plain(heading): at for at, heading in enumerate(header)}
    slots = [slot for slot in SLOT.findall(template) if slot.lower() not in ("a", "an")]
    if not slots:
        raise InputError('The template names no column. Write it like "Speak as {a} {occupation}".')
    columns = {slot: 0 if len(header) == 1 else places.get(plain(slot), -1) for slot in slots}
    if unknown := [slot for slot, column in columns.items() if column < 0]:
        raise InputError(f"The template names {{{unknown[0]}}}, but the columns are {listed(header)}.")
    parts = SLOT.split(tidy(template))  # Text and slots by turns.

    def fill(cells: Sequence[str]) -> str:
        if not all(cells[column] for column in columns.values()):
            return ""
        text = ""
        for at in reversed(range(len(parts))):  # From the end, since an article depends on what follows.
            part = parts[at]
            if at % 2:
                part = cells[columns[part]] if part in columns else part[0] + article(text.lstrip())[1:]
            text = part + text
        return text

    return fill


def under_templates(read: PromptList, templates: Sequence[str]) -> PromptList:
    """Each row once for each template. Its transcript stays the same, so that only the wording differs."""
    templates = list(dict.fromkeys(map(tidy, templates)))
    if len(templates) < 2 or not read.rows:
        return read
    if len(read.prompts) * len(templates) > MAX_ROWS:
        raise InputError(f"{len(templates)} templates make over {MAX_ROWS:,} prompts, which is the limit. Give fewer.")
    header = list(read.header) or ["descriptor"]
    roles = {role: header.index(heading) for role, heading in read.columns.items()}
    fillers = {template: filler(template, header, roles) for template in templates}
    prompts, rows, built_in = [], [], []
    for prompt, (place, cells) in zip(read.prompts, read.rows, strict=True):
        for template, fill in fillers.items():
            if not 0 < len(description := fill(cells)) <= MAX_DESCRIPTION_CHARS:
                fault = f"is over {MAX_DESCRIPTION_CHARS:,} characters" if description else "needs a cell that is empty"
                raise InputError(f'On {place}, the template "{template[:60]}" {fault}.')
            # The wordings of one row must be known as one descriptor, or they could not be compared.
            descriptor, extras = prompt.descriptor or prompt.description, {**prompt.extras, TEMPLATE_COLUMN: template}
            prompts.append(prompt._replace(description=description, descriptor=descriptor, extras=extras))
            rows.append((place, cells))
            built_in.append(prompt.id in read.untranscribed)
    prompts = identified(prompts)
    ids = frozenset(prompt.id for prompt, is_built_in in zip(prompts, built_in, strict=True) if is_built_in)
    outdated = (DEFAULT_NOTE, built_in_note(len(read.untranscribed), len(read.prompts)))
    notes = [note for note in read.notes if note not in outdated]
    notes.append(f"Each row is worded in {len(templates)} ways: " + ", ".join(f'"{each}"' for each in templates) + ".")
    notes += [built_in_note(len(ids), len(prompts))] if ids else []
    changes: dict[str, Any] = {"template": " | ".join(templates), "is_bare": False, "untranscribed": ids}
    return replace(read, prompts=prompts, rows=rows, notes=notes, **changes)
