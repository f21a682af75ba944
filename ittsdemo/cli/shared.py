"""What several commands do: read a list, say how it was read, and print JSON."""

import json
from typing import TYPE_CHECKING, Any

import ittsdemo
from ittsdemo.cli.terminal import note
from ittsdemo.report.wording import count_of

if TYPE_CHECKING:
    from ittsdemo.prompts.prompt import PromptList

Options = dict[str, Any]
READING = ("column", "template", "sheet", "header_row", "text")
_MOST_LISTED = 20


def print_json(value: Any, indent: int | None = 1) -> None:
    print(json.dumps(value, indent=indent, ensure_ascii=False), flush=True)


def read_list(source: "str | PromptList", options: Options) -> "PromptList":
    reading = {name: options.pop(name) for name in READING if name in options}
    return ittsdemo.read_prompts(source, dict(reading.pop("column", ())), **reading)


def describe(listed: "PromptList") -> None:
    roles = ", ".join(f"{role} = {heading!r}" for role, heading in listed.columns.items())
    note(f"{listed.name}: {count_of(len(listed.prompts), 'prompt')}" + (f"; {roles}" if roles else ""))
    for remark in listed.notes:
        note(remark)
    for place, reason in listed.skipped[:_MOST_LISTED]:
        note(f"Left out {place}: {reason}.")
    if len(listed.skipped) > _MOST_LISTED:
        note(f"Left out {len(listed.skipped) - _MOST_LISTED:,} more rows.")


def print_result(result: Any, as_json: bool, template: str, **values: Any) -> None:
    """As its JSON, or in the sentences of `template`, which is given `values`."""
    from ittsdemo.report.markup import render

    if as_json:
        print_json(result.as_json())
    else:
        print(render(template, **values))
