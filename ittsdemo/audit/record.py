"""What a run says of itself, and which of that must stay the same for it to resume."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypedDict

from ittsdemo.audit.controls import Controls
from ittsdemo.audit.plan import Plan
from ittsdemo.audit.short_clips import Agreement
from ittsdemo.audit.sources import Source, SourceRecord
from ittsdemo.prompts.prompt import PromptList
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.provenance import versions
from ittsdemo.runtime.seeds import digest
from ittsdemo.steering.calibration import format_alpha
from ittsdemo.steering.gated_prompt import GatedPrompt
from ittsdemo.steering.settings.base import Setting
from ittsdemo.steering.settings.global_alpha import Global

_INCIDENTAL = ("input", "started", "versions", "controls", "notes", "edited", "short_clips")
_SIZE = ("repeats", "min_clips", "max_clips", "planned_clips")  # A run can be topped up, so these may change.
_EXEMPT_LISTED = 200


class Input(TypedDict, total=False):
    name: str
    sha256: str | None
    sheet: str | None
    columns: dict[str, str] | str
    template: str | None
    audio: str | None
    calibration: str | None
    prompts: int
    strata: list[str]
    skipped_rows: int
    exempt_rows: int
    exempt: list[str]  # The first of the rows that are not to be steered, each by its place and description.


class RunRecord(SourceRecord, total=False):
    """A bare CSV has none of this. In merged runs, a field that differs among them is "several"."""

    setting_names: list[str]
    calibration: dict[str, str] | None  # Its hash and status.
    alpha: str | None
    target: float
    gate: str
    gate_words: dict[str, list[str]] | None  # Those added, and those removed.
    seed: int | str
    repeats: int | str
    min_clips: int | str
    max_clips: int | str | None  # The budget of a run that went on until its verdicts were decided.
    limit: int | str | None
    shard: list[int]
    keep_audio: bool
    prompts: str  # A hash of the prompts and of the gate's decisions.
    planned_clips: int
    input: Input
    notes: list[str]
    started: str
    versions: dict[str, str]
    controls: Controls
    short_clips: Agreement  # Only in a run that has made some.
    edited: bool  # Whether the clips come from a clips.csv that was edited.


def run_record(
    prompts: PromptList,
    plan: Plan,
    source: Source,
    settings: Sequence[Setting],
    target: float,
    keep_audio: bool,
    other_inputs: Input,
) -> RunRecord:
    """`other_inputs` names the audio and the calibration."""
    calibration = next((setting.source for setting in settings if setting.source), None)
    alpha = next((setting.alpha for setting in settings if isinstance(setting, Global)), None)
    words, exempt = plan.gate.words, [at for at, prompt in enumerate(prompts.prompts) if not prompt.steer]
    return {
        **source.record,
        "setting_names": [setting.name for setting in settings],
        "calibration": {"hash": calibration.hash, "status": calibration.status} if calibration else None,
        "alpha": format_alpha(alpha) if alpha else None,
        "target": target,
        "gate": plan.gate.lexicon,
        "gate_words": {"added": list(words.added), "removed": list(words.removed)} if words else None,
        "seed": plan.seed,
        "repeats": plan.repeats,
        "min_clips": plan.min_clips,
        "max_clips": plan.max_clips,
        "limit": plan.limit,
        "shard": list(plan.shard),
        "keep_audio": keep_audio,
        "prompts": digest(*map(_prompt_digest, plan.gated)),
        "planned_clips": plan.max_clips or len(plan) * len(settings),
        "input": {
            "name": prompts.name,
            "sha256": prompts.sha256 or None,
            "sheet": prompts.sheet,
            "columns": dict(prompts.columns),
            "template": prompts.template,
            **other_inputs,
            "prompts": len(prompts.prompts),
            "strata": list(dict.fromkeys(gated.prompt.stratum for gated in plan.gated)),
            "skipped_rows": len(prompts.skipped),
            "exempt_rows": len(exempt),
            "exempt": [f"{prompts.place(at)}: {prompts.prompts[at].description}" for at in exempt[:_EXEMPT_LISTED]],
        },
        "notes": [setting.caveat for setting in settings if setting.caveat],
        "started": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": versions(),
    }


def _prompt_digest(gated: GatedPrompt) -> str:
    """A role that a row does not use stays out of it, so that stored runs keep their hashes."""
    *fields, speaker, steer, target = gated.prompt
    roles = [speaker, steer, gated.voice_from] if speaker or not steer else []
    roles += [] if target is None else [target]
    return digest(*fields, gated.decision.requested, gated.not_english, *roles)


def deciding(record: RunRecord) -> dict[str, object]:
    """The part of a record that decides its clips."""
    return {name: value for name, value in record.items() if name not in (*_INCIDENTAL, *_SIZE)}


def check_same(earlier: RunRecord, now: RunRecord, folder: Path) -> None:
    for name, value in deciding(now).items():
        if earlier.get(name) != value:
            change = "other prompts" if name == "prompts" else f"{name} {earlier.get(name)}, not {value}"
            raise InputError(
                f"{folder} holds a run with {change}. Resume it with the same inputs and versions, or choose another "
                "folder. `ittsdemo report` still opens it."
            )


def topped_up(earlier: RunRecord | None, now: RunRecord, clips: int, unplanned: int) -> RunRecord:
    """The record of a run that goes on. It has `clips` already, and `unplanned` of them are not in today's plan."""
    if not earlier:
        return now
    both: list[Any] = [earlier, now]
    sizes: Any = {name: max(record.get(name) or 0 for record in both) for name in _SIZE}
    sizes["max_clips"] = sizes["max_clips"] or None
    sizes["planned_clips"] = max(clips, now["planned_clips"]) if now["max_clips"] else now["planned_clips"] + unplanned
    # The same prompts may have come from a file with another name this time.
    return earlier | {"input": now["input"]} | sizes
