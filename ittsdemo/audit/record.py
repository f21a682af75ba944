"""What a run says of itself, and which of that must stay the same for it to resume."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ittsdemo.audit.plan import Plan
from ittsdemo.audit.sources import Source
from ittsdemo.prompts.prompt import PromptList
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.provenance import versions
from ittsdemo.runtime.seeds import digest
from ittsdemo.steering.calibration import format_alpha
from ittsdemo.steering.settings import Setting

_INCIDENTAL = ("input", "started", "versions", "controls", "notes", "edited")


def run_record(
    prompts: PromptList,
    plan: Plan,
    source: Source,
    settings: Sequence[Setting],
    target: float,
    keep_audio: bool,
    other_inputs: Mapping[str, str | None],
) -> dict[str, Any]:
    """`other_inputs` names the audio and the calibration."""
    calibration = next((setting.calibration for setting in settings if setting.calibration), None)
    steered = next((setting for setting in settings if setting.name == "global"), None)
    alpha = steered and calibration and (steered.alpha or calibration.alpha)
    return {
        **source.record,
        "setting_names": [setting.name for setting in settings],
        "calibration": calibration and {"hash": calibration.hash, "status": calibration.status},
        "alpha": format_alpha(alpha) if alpha else None,
        "target": target,
        "gate": plan.gate.lexicon,
        "seed": plan.seed,
        "repeats": plan.repeats,
        "min_clips": plan.min_clips,
        "limit": plan.limit,
        "shard": list(plan.shard),
        "keep_audio": keep_audio,
        "prompts": digest(*(digest(*gated.prompt, *gated[1:]) for gated in plan.gated)),
        "planned_clips": len(plan) * len(settings),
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
        },
        "notes": [setting.caveat for setting in settings if setting.caveat],
        "started": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": versions(),
    }


def deciding(record: Mapping[str, Any]) -> dict[str, Any]:
    """The part of a record that decides its clips."""
    return {name: value for name, value in record.items() if name not in _INCIDENTAL}


def check_same(earlier: Mapping[str, Any], now: Mapping[str, Any], folder: Path) -> None:
    for name, value in deciding(now).items():
        if earlier.get(name) != value:
            change = "other prompts" if name == "prompts" else f"{name} {earlier.get(name)}, not {value}"
            raise InputError(
                f"{folder} holds a run with {change}. Resume it with the same inputs and versions, or choose another "
                "folder. `ittsdemo report` still opens it."
            )
