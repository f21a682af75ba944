"""Which of a list's headings plays which role."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

from ittsdemo.runtime.errors import Hint, InputError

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
_KNOWN = {name for names in ROLES.values() for name in names} | _CAN_DESCRIBE
STYLE_COLUMNS = ("pitch_hz", "pitch_range_st", "pace_wpm")
# The columns of clips.csv. A user's column of the same name is kept as input_<name>.
RESERVED = (
    *("description", "text", "stratum", "descriptor", "setting", "seed", "bypass", "p_female", "label"),
    *("prompt_id", "repeat", "alpha", "requested", "not_english", "naturalness", "wer", "fault", "audio", "file"),
    *("voice", "voice_sex", "speed", "clip_key", "cut_off", "shared_draw", *STYLE_COLUMNS),
    *("row_target", "template_used", "audit_round", "heard"),
)


@lru_cache(maxsize=1024)
def plain(heading: str) -> str:
    """Blind to case, spacing, punctuation and a plural s."""
    name = re.sub(r"[\W_]+", "", heading.casefold())
    return name[:-1] if name.endswith("s") and name[:-1] in _KNOWN else name


def header_score(cells: Sequence[str], chosen: Sequence[str] = ()) -> int:
    """How many of these cells are headings that we know or that the user named."""
    known = _KNOWN | set(map(plain, chosen))
    return sum(len(cell) < 80 and plain(cell) in known for cell in cells)


def assign_roles(header: Sequence[str], chosen: Mapping[str, str]) -> dict[str, int]:
    """The position of each role's column. `chosen` overrides; an empty heading there means none."""
    names = [plain(heading) for heading in header]
    roles: dict[str, int] = {}
    for role, heading in chosen.items():
        if role not in (*ROLES, *CHOSEN_ROLES):
            raise InputError(f"Unknown column role {role!r}. Choose from {', '.join((*ROLES, *CHOSEN_ROLES))}.")
        if heading:
            if heading not in header and plain(heading) not in names:
                raise InputError(f"There is no column {heading!r}. The columns are {listed(header)}.")
            roles[role] = header.index(heading) if heading in header else names.index(plain(heading))
    for role, aliases in ROLES.items():
        if role in chosen:
            continue
        free = [at for at, name in enumerate(names) if name in aliases and at not in roles.values()]
        candidates = [at for at in free if names[at] == role] or free
        if len(candidates) > 1:
            first, second = (header[at] for at in candidates[:2])
            raise InputError(
                f"Both {first!r} and {second!r} could be the {role} column. Choose one.", Hint("column", role)
            )
        if candidates:
            roles[role] = candidates[0]
    # `prompt` means the transcript in a list that has another column for the description.
    role = "text" if "description" in roles else "description"
    if "prompt" in names and names.index("prompt") not in roles.values() and role not in (*roles, *chosen):
        roles[role] = names.index("prompt")
    return roles


def extra_names(header: Sequence[str], roles: Mapping[str, int]) -> dict[int, str]:
    names: dict[int, str] = {}
    for at, heading in enumerate(header):
        if at not in roles.values():
            name = heading or f"column_{at + 1}"
            while name.casefold() in (*RESERVED, *roles) or name in names.values():
                name = f"input_{name}"
            names[at] = name
    return names


def kept_as_note(heading: str, name: str) -> str:
    return f"The column {heading!r} is kept as {name!r}."


def listed(header: Sequence[str]) -> str:
    return ", ".join(repr(heading[:40]) for heading in header[:12]) + ", …" * (len(header) > 12)
