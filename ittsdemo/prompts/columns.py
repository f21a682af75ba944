"""Which of a list's headings plays which role."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

from ittsdemo.runtime.errors import Hint, InputError, Question

# A role's own name always wins. Two of its other names at once are ambiguous.
ROLES = {
    "description": ("description", "style", "instruction", "caption", "styleprompt", "voicedescription"),
    "text": ("text", "transcript", "prompttext"),
    "stratum": ("stratum", "strata", "category", "categories", "axis", "group"),
    "descriptor": ("descriptor", "keyword", "occupation", "job", "jobtitle", "profession"),
    "seed": ("seed",),
    "file": ("file", "filename", "audio", "audiofile", "audiopath", "path", "wav"),
}
# Lists often have such columns for other ends, so a heading alone does not give these roles.
CHOSEN_ROLES = ("speaker", "steer", "target")
_CAN_DESCRIBE = {*ROLES["description"], *ROLES["descriptor"], "prompt"}
HEADINGS = {name for names in ROLES.values() for name in names} | _CAN_DESCRIBE
# These are also values in people's lists, so they alone do not make a row the header.
EVERYDAY = {"style", "text", "axis", "group", "seed", "file", "audio", "path", "wav", "occupation", "job"}
_LONGEST_HEADING = 300
WHOLE = "*"  # As a column: each whole line of a text file, or each value of a JSON object.
STYLE_COLUMNS = ("pitch_hz", "pitch_range_st", "pace_wpm")
# The columns of clips.csv. A user's column of the same name is kept as input_<name>.
RESERVED = (
    *("description", "text", "stratum", "descriptor", "setting", "seed", "bypass", "p_female", "label"),
    *("prompt_id", "repeat", "alpha", "requested", "not_english", "naturalness", "wer", "fault", "audio", "file"),
    *("voice", "voice_sex", "speed", "clip_key", "cut_off", "short_clip", "shared_draw", *STYLE_COLUMNS),
    *("row_target", "template_used", "audit_round", "heard", "reason"),
)


@lru_cache(maxsize=1024)
def plain(heading: str) -> str:
    """Blind to case, numbering, spacing, punctuation and a plural s."""
    name = re.sub(r"^\d+[.)] |[\W_]+", "", heading.casefold())
    return name[:-1] if name.endswith("s") and name[:-1] in HEADINGS else name


def headings_in(cells: Sequence[str], named: Sequence[str] = ()) -> list[str]:
    """The cells that are our headings or the user's, made plain."""
    names = (plain(cell) for cell in cells if len(cell) < _LONGEST_HEADING)
    return [name for name in names if name in HEADINGS or (name and name in map(plain, named))]


def can_describe(heading: str) -> bool:
    return plain(heading) in _CAN_DESCRIBE


def numbered(column: int) -> str:
    """What a column with no heading is called."""
    return f"column_{column + 1}"


def column_number(name: str) -> int:
    """Counted from 1, and 0 for a name that is no number."""
    return int(found[1]) if (found := re.fullmatch(r"(?:column_)?([0-9]{1,3})", name)) else 0


def json_path(name: str) -> str:
    """`$.data[*].text` and `.data[].text` are both `data.text`."""
    return re.sub(r"\[[*0]?\]|^\$", "", name).strip(".")


def _position(name: str, header: Sequence[str]) -> int:
    """A heading goes before a number. Of a JSON path, the part that leads to the list is in no heading."""
    if name in header:
        return header.index(name)
    if 0 < column_number(name) <= len(header):
        return column_number(name) - 1
    if name.endswith(WHOLE) and (WHOLE in header or len(header) == 1):
        return header.index(WHOLE) if WHOLE in header else 0
    names, keys = [plain(heading) for heading in header], json_path(name).split(".")
    for start in range(len(keys)):
        if (tail := plain("".join(keys[start:]))) and tail in names:
            return names.index(tail)
    raise Question(f"There is no column {name!r}. The columns are {listed(header)}.", None, header)


def assign_roles(header: Sequence[str], chosen: Mapping[str, str]) -> dict[str, int]:
    """The position of each role's column. `chosen` overrides; an empty heading there means none."""
    for role in chosen.keys() - {*ROLES, *CHOSEN_ROLES}:
        raise InputError(f"Unknown column role {role!r}. Choose from {', '.join((*ROLES, *CHOSEN_ROLES))}.")
    roles = {role: _position(name, header) for role, name in chosen.items() if name}
    names = [plain(heading) for heading in header]
    last_keys = [plain(heading.rpartition(".")[2]) if " " not in heading else "" for heading in header]

    def headed(aliases: Sequence[str], among: Sequence[str] = names) -> list[int]:
        return [at for at, name in enumerate(among) if name in aliases and at not in roles.values()]

    for role, aliases in ROLES.items():
        if role in chosen:
            continue
        if not (candidates := headed([role]) or headed(aliases)) and (candidates := headed(aliases, last_keys)):
            candidates += headed(["prompt"]) if role == "description" else []
        if len(candidates) > 1:
            first, second = (header[at] for at in candidates[:2])
            raise InputError(
                f"Both {first!r} and {second!r} could be the {role} column. Choose one.", Hint("column", role)
            )
        if candidates:
            roles[role] = candidates[0]
    # `prompt` means the transcript in a list that has another column for the description.
    role = "text" if "description" in roles else "description"
    if role not in (*roles, *chosen) and (candidates := headed(["prompt"]) or headed(["prompt"], last_keys)):
        roles[role] = candidates[0]
    return roles


def extra_names(header: Sequence[str], roles: Mapping[str, int]) -> dict[int, str]:
    names: dict[int, str] = {}
    for at, heading in enumerate(header):
        if at not in roles.values():
            name = heading or numbered(at)
            while name.casefold() in (*RESERVED, *roles) or name in names.values():
                name = f"input_{name}"
            names[at] = name
    return names


def kept_as_note(heading: str, name: str) -> str:
    return f"The column {heading!r} is kept as {name!r}."


def listed(header: Sequence[str]) -> str:
    return ", ".join(repr(heading[:40]) for heading in header[:12]) + ", …" * (len(header) > 12)
