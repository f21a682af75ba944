"""A user's prompt list, as it is to be understood."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice, zip_longest
from operator import itemgetter
from pathlib import Path
from typing import Any

from ittsdemo.prompts.benchmark import benchmark, transcripts
from ittsdemo.prompts.cells import ARTICLE, LETTER, is_phrase, most, unmarked
from ittsdemo.prompts.columns import CHOSEN_ROLES, ROLES, assign_roles, extra_names, kept_as_note, listed, numbered
from ittsdemo.prompts.files import open_file, read_bytes
from ittsdemo.prompts.files.table import Reading, Table, uncollected
from ittsdemo.prompts.lines import steer_cell
from ittsdemo.prompts.prompt import Prompt, PromptList, Skipped, built_in_note, id_maker, identified
from ittsdemo.prompts.rows import usable_rows
from ittsdemo.prompts.targets import with_targets
from ittsdemo.prompts.templates import DEFAULT_NOTE, DEFAULT_TEMPLATE, filler
from ittsdemo.prompts.wording import tidy
from ittsdemo.runtime.errors import Hint, InputError
from ittsdemo.runtime.limits import MAX_DESCRIPTION_CHARS, MAX_STRATA
from ittsdemo.runtime.seeds import pick

_MAX_TEXT_CHARS = 10_000
_ROWS_COMPARED = 200
_FIELDS = ("description", "text", "stratum", "descriptor", "seed", "file", "speaker", "steer")


def read_file(source: str | Path, asked: Reading) -> PromptList:
    if source in ("benchmark", "benchmark-dev"):
        return with_text(benchmark("test" if source == "benchmark" else "dev"), asked.text)
    data = read_bytes(path := Path(source))
    try:
        table = open_file(path.name, data, asked).table(asked)
        return understand(table, asked, path.name, hashlib.sha256(data).hexdigest())
    except InputError as error:
        raise InputError(f"{path.name}: {error.message}", error.hint) from error


def with_text(read: PromptList, text: str | None) -> PromptList:
    """A list that is already read, with one transcript for every row."""
    if text is None:
        return read
    text, outdated = _transcript(text), built_in_note(len(read.untranscribed), len(read.prompts))
    prompts = identified(prompt._replace(text=text) for prompt in read.prompts)
    notes = [note for note in read.notes if note != outdated]
    return replace(read, prompts=prompts, notes=notes, untranscribed=frozenset())


def as_rows(prompts: Sequence[Prompt]) -> Iterator[list[Any]]:
    """A header and rows that read back as the same list."""
    unset = {name: Prompt._field_defaults[name] for name in ("seed", "file", *CHOSEN_ROLES)}
    optional = [name for name in unset if any(getattr(prompt, name) != unset[name] for prompt in prompts)]
    yield ["description", "text", "stratum", "descriptor", *optional, *prompts[0].extras]
    for prompt in prompts:
        yield [*prompt[:4], *(getattr(prompt, name) for name in optional), *prompt.extras.values()]


@uncollected()
def understand(table: Table, asked: Reading, name: str, sha256: str = "") -> PromptList:
    template, notes = asked.template, list(table.notes)
    header, roles = _roles(table, asked)
    if one_text := asked.text is not None and _transcript(asked.text):
        notes += (
            [f"Every row says the given text, in place of {header[roles.pop('text')]!r}."] if "text" in roles else []
        )
    if is_bare := not template and "description" not in roles:
        _check_descriptors(table, header, roles, asked)
        template = DEFAULT_TEMPLATE
        notes.append(DEFAULT_NOTE)
    elif template and table.header and "description" in roles:
        notes.append(f"The descriptions are made from the template, in place of {header[roles['description']]!r}.")
    describe = filler(template, header, roles) if template else None
    extras = extra_names(header, roles)
    notes += [kept_as_note(header[at], new) for at, new in extras.items() if header[at] not in ("", new)]

    rows, skipped, remarks = usable_rows(table, header, roles)
    notes += remarks
    extras = {at: new for at, new in extras.items() if header[at] or any(cells[at] for _, cells in rows)}
    # Every row ends in one empty cell, which stands in for a column that the list lacks.
    at = {role: roles.get(role, -1) for role in (*ROLES, *CHOSEN_ROLES)}
    strata = _one_spelling([cells[at["stratum"]] for _, cells in rows])
    descriptors = _one_spelling([cells[at["descriptor"]] for _, cells in rows])
    strata[""] = "(none)" if any(strata) else "all"
    fields = itemgetter(*(at[role] for role in _FIELDS))
    prompts, built_in, untranscribed, used, id_of = list[Prompt](), dict[str, int](), set[str](), [], id_maker()
    for number, cells in rows:
        description, text, stratum, descriptor, seed, file, speaker, steer = fields(cells)
        place, text = f"{table.unit} {number}", one_text or text
        description = describe(cells) if describe else description
        if len(description) > MAX_DESCRIPTION_CHARS:
            raise InputError(
                f"The description on {place} has {len(description):,} characters; "
                f"the limit is {MAX_DESCRIPTION_CHARS:,}."
            )
        if not LETTER.search(description):
            skipped.append(Skipped(place, "its description has no words" if description else "it has no description"))
        elif text and not any(map(str.isalnum, text)):
            skipped.append(Skipped(place, "its transcript has nothing to say"))
        else:
            if is_built_in := not text:
                built_in[description] = copies = built_in.get(description, -1) + 1
                text = pick(transcripts(), description, copies)
            others, prompt_id = {new: cells[column] for column, new in extras.items()}, id_of(description, text)
            head = description, text, strata[stratum], descriptors[descriptor], others
            prompts.append(Prompt(*head, _seed(seed, place), file, prompt_id, speaker, steer_cell(steer, place)))
            used.append((place, cells))
            if is_built_in:
                untranscribed.add(prompt_id)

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
    template, ids = tidy(template) if template else None, frozenset(untranscribed)
    read = PromptList(
        name,
        prompts,
        sha256,
        table.header and header,
        headings,
        skipped,
        notes,
        table.sheet,
        template,
        ids,
        used,
        is_bare,
    )
    return with_targets(read, [cells[at["target"]] for _, cells in used]) if "target" in roles else read


def _roles(table: Table, asked: Reading) -> tuple[list[str], dict[str, int]]:
    """The header, and the position of each role's column."""
    implied = "descriptor" if asked.template else "description"
    header = list(table.header) or [implied]
    roles, headed = assign_roles(header, asked.columns), [at for at, heading in enumerate(header) if heading]
    # A list's only column holds its prompts, whatever it is headed. In JSON it may be any one field of a record.
    if len(headed) == 1 and table.unit != "item" and not roles and implied not in asked.columns:
        roles[implied] = headed[0]
    for at in roles.values():  # A role is later looked up by its heading, which must not be another column's.
        header[at] = header[at] if header[at] and header.index(header[at]) == at else numbered(at)
    return header, roles


def _check_descriptors(table: Table, header: list[str], roles: Mapping[str, int], asked: Reading) -> None:
    """Making descriptions beside the user's own would audit other prompts than theirs."""
    hint = Hint("column", "description")
    if "descriptor" not in roles:
        raise InputError(f"No description column was found among {listed(header)}. Name it.", hint)
    rows = [cells for _, cells in table.rows[:_ROWS_COMPARED]]
    columns = list(islice(zip_longest(*rows, fillvalue=""), len(header)))
    wordy = [
        header[at]
        for at, cells in enumerate(columns)
        if (at == roles["descriptor"] and any(ARTICLE.match(unmarked(cell.strip())) for cell in cells))
        or (at not in roles.values() and most(is_phrase(cell.strip()) for cell in cells))
    ]
    if wordy and "description" not in asked.columns:
        raise InputError(
            f'The descriptions may be in {listed(wordy)}. Give a template such as "{DEFAULT_TEMPLATE}", '
            "or name their column.",
            hint,
        )


def _transcript(given: str) -> str:
    if not any(map(str.isalnum, text := tidy(given))) or len(text) > _MAX_TEXT_CHARS:
        raise InputError(f"The text for every row must hold words, and at most {_MAX_TEXT_CHARS:,} characters.")
    return text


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
