"""A prompt, a list of them, and the order in which a list is worked through."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import NamedTuple

from ittsdemo.runtime.seeds import derive, digest

_ROWS_SHOWN = 8


class Prompt(NamedTuple):
    description: str
    text: str
    stratum: str = "all"
    descriptor: str = ""
    extras: Mapping[str, str] = {}  # The user's other columns.
    seed: int | None = None
    file: str = ""
    id: str = ""  # Its content, and its number among duplicates.
    speaker: str = ""
    steer: bool = True
    target: float | None = None  # The share of female-sounding voices that this row aims at, in place of the run's.

    def clip_seed(self, run_seed: int, repeat: int) -> int:
        """A speaker's rows all get one seed, and so one draw. That goes before a row's own seed."""
        if self.speaker:
            return derive(run_seed, "speaker", self.speaker.casefold(), repeat)
        return derive(run_seed if self.seed is None else self.seed, self.id, repeat)


class Skipped(NamedTuple):
    place: str
    reason: str


@dataclass(frozen=True)
class PromptList:
    name: str
    prompts: list[Prompt]
    sha256: str = ""  # Of the file, where there was one.
    header: Sequence[str] = ()
    columns: Mapping[str, str] = field(default_factory=dict)  # The heading that plays each role.
    skipped: Sequence[Skipped] = ()
    notes: Sequence[str] = ()
    sheet: str | None = None
    template: str | None = None  # What the descriptions were made from, if the list had none of its own.
    untranscribed: frozenset[str] = frozenset()  # The ids of the prompts that were given a built-in transcript.
    # Each prompt's place in its file and its cells there. A generated list has none.
    rows: Sequence[tuple[str, Sequence[str]]] = field(default=(), repr=False)
    is_bare: bool = False  # It had only descriptors and came with no template, so the wording is ours.

    def place(self, at: int) -> str:
        return self.rows[at][0] if self.rows else f"prompt {at + 1}"

    def first_rows(self) -> list[dict[str, str]]:
        """For a preview: each one's place, and its fields by role. A role that no row has is left out."""
        rows = [
            {"place": self.place(at), "description": each.description, "text": each.text, "file": each.file}
            | {"stratum": each.stratum, "descriptor": each.descriptor}
            | {"target": "" if each.target is None else f"{100 * each.target:g}%"}
            for at, each in enumerate(self.prompts[:_ROWS_SHOWN])
        ]
        return [{role: cell for role, cell in row.items() if any(other[role] for other in rows)} for row in rows]

    def as_recorded(self) -> "PromptList":
        """For audio made elsewhere, whose words are unknown where the list does not give them."""
        prompts = [each._replace(text="") if each.id in self.untranscribed else each for each in self.prompts]
        notes = [note for note in self.notes if note != built_in_note(len(self.untranscribed), len(prompts))]
        return replace(self, prompts=prompts, notes=notes, untranscribed=frozenset())


def built_in_note(count: int, total: int) -> str:
    return f"{count:,} of {total:,} prompts have no transcript, and get a built-in one."


def id_maker() -> Callable[[str, str], str]:
    """Ids ignore a row's place, so sorting or extending a list keeps its clips."""
    seen: dict[tuple[str, str], int] = {}

    def id_of(description: str, text: str) -> str:
        seen[description, text] = copies = seen.get((description, text), -1) + 1
        return digest(description, text, copies)[:16]

    return id_of


def identified(prompts: Iterable[Prompt]) -> list[Prompt]:
    id_of = id_maker()
    return [prompt._replace(id=id_of(prompt.description, prompt.text)) for prompt in prompts]


def by_stratum(prompts: Iterable[Prompt]) -> dict[str, list[Prompt]]:
    strata = defaultdict(list)
    for prompt in prompts:
        strata[prompt.stratum].append(prompt)
    return dict(strata)


def stratified(prompts: Iterable[Prompt]) -> list[Prompt]:
    """One from each stratum in turn, shuffled within it, so that any beginning samples them all."""
    strata = [sorted(stratum, key=lambda prompt: prompt.id) for stratum in by_stratum(prompts).values()]
    return [prompt for turn in zip_longest(*strata) for prompt in turn if prompt]
