"""A user's prompt list, as it is to be understood."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ittsdemo.prompts.benchmark import benchmark, transcripts
from ittsdemo.prompts.columns import CHOSEN_ROLES, ROLES, assign_roles, extra_names, kept_as_note, listed
from ittsdemo.prompts.files import read_bytes, read_table
from ittsdemo.prompts.files.table import Table
from ittsdemo.prompts.lines import steer_cell
from ittsdemo.prompts.prompt import Prompt, PromptList, Skipped, built_in_note, identified
from ittsdemo.prompts.targets import with_targets
from ittsdemo.prompts.templates import DEFAULT_NOTE, DEFAULT_TEMPLATE, SLOT, filler
from ittsdemo.prompts.wording import tidy
from ittsdemo.runtime.errors import Hint, InputError
from ittsdemo.runtime.limits import MAX_DESCRIPTION_CHARS, MAX_ROWS, MAX_STRATA
from ittsdemo.runtime.seeds import pick
from ittsdemo.runtime.spreadsheet import unguarded

NOT_A_PROMPT = _HEADER, _COMMENT, _A_TOTAL = "it repeats the header", "it is a comment", "it is a total"
_WORDS_IN_A_PHRASE = 3
_TOTAL = re.compile(r"(grand )?totals?:?", re.I)
_LETTER = re.compile(r"[^\W\d_]")


def read_file(source: str | Path, columns: Mapping[str, str], template: str | None, sheet: str | None) -> PromptList:
    if source in ("benchmark", "benchmark-dev"):
        return benchmark("test" if source == "benchmark" else "dev")
    data = read_bytes(path := Path(source))
    try:
        headings = [*filter(None, columns.values()), *(slot for slot in SLOT.findall(template or "") if len(slot) > 2)]
        table = read_table(path.name, data, headings, sheet)
        return understand(table, columns, template, path.name, hashlib.sha256(data).hexdigest())
    except InputError as error:
        raise InputError(f"{path.name}: {error.message}", error.hint) from error


def as_rows(prompts: Sequence[Prompt]) -> Iterator[list[Any]]:
    """A header and rows that read back as the same list."""
    unset = {name: Prompt._field_defaults[name] for name in ("seed", "file", *CHOSEN_ROLES)}
    optional = [name for name in unset if any(getattr(prompt, name) != unset[name] for prompt in prompts)]
    yield ["description", "text", "stratum", "descriptor", *optional, *prompts[0].extras]
    for prompt in prompts:
        yield [*prompt[:4], *(getattr(prompt, name) for name in optional), *prompt.extras.values()]


def understand(
    table: Table, chosen: Mapping[str, str], template: str | None, name: str, sha256: str = ""
) -> PromptList:
    if len(table.rows) > MAX_ROWS:
        raise InputError(f"The list has more than {MAX_ROWS:,} rows, which is the limit. Split it.")
    header = table.header or ["descriptor" if template else "description"]
    roles = assign_roles(header, chosen)
    notes = [
        f"{table.unit.title()} {number} is above the header, and was read as a title." for number, _ in table.above
    ]
    if not table.header and table.rows:
        notes.append(f"No header was found, so every {table.unit} is a prompt, the first included.")
    if is_bare := not template and "description" not in roles:
        if "descriptor" not in roles:
            raise InputError(
                f"No description column was found among {listed(header)}. Name it.", Hint("column", "description")
            )
        # Inventing descriptions beside the user's own would audit other prompts than theirs.
        if "description" not in chosen and (wordy := _wordy_columns(table, header, roles)):
            raise InputError(
                f"The descriptions may be in {listed(wordy)}. "
                f'Give a template such as "{DEFAULT_TEMPLATE}", or name their column.',
                Hint("column", "description"),
            )
        template = DEFAULT_TEMPLATE
        notes.append(DEFAULT_NOTE)
    elif template and table.header and "description" in roles:
        notes.append(f"The descriptions are made from the template, in place of {header[roles['description']]!r}.")
    describe = filler(template, header, roles) if template else None
    extras = extra_names(header, roles)
    notes += [kept_as_note(header[at], new) for at, new in extras.items() if header[at] not in ("", new)]

    rows, skipped = _usable_rows(table, header)
    extras = {at: new for at, new in extras.items() if header[at] or any(cells[at] for _, cells in rows)}
    # Every row ends in one empty cell, which stands in for a column that the list lacks.
    at = {role: roles.get(role, -1) for role in (*ROLES, *CHOSEN_ROLES)}
    strata = _one_spelling([cells[at["stratum"]] for _, cells in rows])
    descriptors = _one_spelling([cells[at["descriptor"]] for _, cells in rows])
    strata[""] = "(none)" if any(strata) else "all"
    prompts, built_in, untranscribed, used = list[Prompt](), Counter[str](), [], []
    for number, cells in rows:
        place = f"{table.unit} {number}"
        description, text = describe(cells) if describe else cells[at["description"]], cells[at["text"]]
        if len(description) > MAX_DESCRIPTION_CHARS:
            raise InputError(
                f"The description on {place} has {len(description):,} characters; "
                f"the limit is {MAX_DESCRIPTION_CHARS:,}."
            )
        if not _LETTER.search(description):
            skipped.append(Skipped(place, "its description has no words" if description else "it has no description"))
        elif text and not any(map(str.isalnum, text)):
            skipped.append(Skipped(place, "its transcript has nothing to say"))
        else:
            if not text:
                text = pick(transcripts(), description, built_in[description])
                built_in[description] += 1
                untranscribed.append(len(prompts))
            labels = strata[cells[at["stratum"]]], descriptors[cells[at["descriptor"]]]
            others = {new: cells[column] for column, new in extras.items()}
            seed, file, speaker = _seed(cells[at["seed"]], place), cells[at["file"]], cells[at["speaker"]]
            steer = steer_cell(cells[at["steer"]], place)
            prompts.append(Prompt(description, text, *labels, others, seed, file, "", speaker, steer))
            used.append((place, cells))

    if not prompts:
        why = f": on {skipped[0].place}, {skipped[0].reason}" if skipped else ""
        raise InputError(f"The list has no usable prompts{why}.")
    if len(set(strata.values())) > MAX_STRATA + 1:
        raise InputError(f"The list has over {MAX_STRATA:,} strata. Choose another column.", Hint("column", "stratum"))
    if built_in:
        notes.append(built_in_note(len(untranscribed), len(prompts)))
    headings = {role: header[column] for role, column in roles.items()} if table.header else {}
    if template:
        headings.pop("description", None)
    prompts, template = identified(prompts), tidy(template) if template else None
    ids = frozenset(prompts[at].id for at in untranscribed)
    read = PromptList(
        name, prompts, sha256, table.header, headings, skipped, notes, table.sheet, template, ids, used, is_bare
    )
    return with_targets(read, [cells[at["target"]] for _, cells in used]) if "target" in roles else read


def _wordy_columns(table: Table, header: list[str], roles: Mapping[str, int]) -> list[str]:
    """Those without a role in which most cells read like a phrase."""
    rows = [cells for _, cells in table.rows[:200]]
    phrases = Counter(at for cells in rows for at, cell in enumerate(cells) if len(cell.split()) >= _WORDS_IN_A_PHRASE)
    return [heading for at, heading in enumerate(header) if at not in roles.values() and phrases[at] > len(rows) / 2]


def _usable_rows(table: Table, header: list[str]) -> tuple[list[tuple[int, list[str]]], list[Skipped]]:
    rows, skipped, width = [], [], len(header)
    for number, raw in table.rows:
        cells = [unguarded(tidy(cell)) for cell in raw]
        if any(cells[width:]):
            reason = f"it has more cells than the header's {width}; put quotation marks round text with a comma"
        elif cells[:width] == table.header:
            reason = _HEADER
        elif table.unit == "line" and cells[0].startswith("# ") and not any(cells[1:]):
            reason = _COMMENT
        elif number == table.rows[-1][0] and _TOTAL.fullmatch(next(filter(None, cells), "")):
            reason = _A_TOTAL
        else:
            rows.append((number, cells[:width] + [""] * (width + 1 - min(len(cells), width))))
            continue
        skipped.append(Skipped(f"{table.unit} {number}", reason))
    return rows, skipped


def _one_spelling(values: list[str]) -> dict[str, str]:
    """Values that differ only in case are one group, under its commonest spelling."""
    counts, usual = Counter(values), dict[str, str]()
    for value, _ in counts.most_common():
        usual.setdefault(value.casefold(), value)
    return {value: usual[value.casefold()] for value in counts}


def _seed(cell: str, place: str) -> int | None:
    if not cell:
        return None
    if whole := re.fullmatch(r"(-?\d{1,20})(?:[.,]0)?", cell):
        return int(whole[1])
    raise InputError(f"The seed on {place} is {cell[:30]!r}, which is not a whole number.")
