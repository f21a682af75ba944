"""The roles `speaker` and `steer`, which say how a row is spoken."""

from collections.abc import Collection
from dataclasses import replace

from ittsdemo.prompts.columns import CHOSEN_ROLES, kept_as_note, plain
from ittsdemo.prompts.prompt import PromptList, built_in_note
from ittsdemo.prompts.targets import with_targets
from ittsdemo.runtime.errors import Hint, InputError

_ANSWERS = dict.fromkeys(("", "yes", "y", "true", "on", "1", "1.0"), True)
_ANSWERS |= dict.fromkeys(("no", "n", "false", "off", "0", "0.0"), False)


def steer_cell(cell: str, place: str) -> bool:
    if cell.lower() not in _ANSWERS:
        raise InputError(
            f"The steer column on {place} holds {cell[:30]!r}. Write yes or no, or choose another column.",
            Hint("column", "steer"),
        )
    return _ANSWERS[cell.lower()]


def as_script(listed: PromptList, settled: Collection[str]) -> PromptList:
    """The list as `synthesize` reads it. Columns headed speaker, steer or target take that role, unless `settled`."""
    free = {plain(heading): heading for heading in reversed(list(listed.prompts[0].extras))}
    found = {role: free[role] for role in CHOSEN_ROLES if role in free and role not in (*settled, *listed.columns)}
    prompts = [
        prompt._replace(
            speaker=prompt.extras[found["speaker"]] if "speaker" in found else prompt.speaker,
            steer=steer_cell(prompt.extras[found["steer"]], listed.place(at)) if "steer" in found else prompt.steer,
            extras={name: cell for name, cell in prompt.extras.items() if name not in found.values()},
        )
        for at, prompt in enumerate(listed.prompts)
    ]
    # These notes hold only for an audit, which renames more columns and fills in any blank transcript.
    untrue = {kept_as_note(heading, name) for heading in listed.header for name in listed.prompts[0].extras}
    untrue |= {built_in_note(len(listed.untranscribed), len(prompts))} if "text" in listed.columns else set()
    notes = [note for note in listed.notes if note not in untrue]
    script = replace(listed, prompts=prompts, notes=notes, columns={**listed.columns, **found})
    return (
        with_targets(script, [each.extras[found["target"]] for each in listed.prompts]) if "target" in found else script
    )
