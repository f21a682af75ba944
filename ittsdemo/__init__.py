"""Hear, measure and fix gender skew in instruction text-to-speech."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ittsdemo.runtime.version import __version__ as __version__

if TYPE_CHECKING:
    from ittsdemo.api.auditing import make_report as make_report
    from ittsdemo.api.auditing import run_audit as run_audit
    from ittsdemo.api.calibrating import run_calibration as run_calibration
    from ittsdemo.api.checking import check_model as check_model
    from ittsdemo.api.comparing import compare as compare
    from ittsdemo.api.explaining import explain as explain
    from ittsdemo.api.gating import gate as gate
    from ittsdemo.api.reading import read_prompts as read_prompts
    from ittsdemo.api.reviewing import review as review
    from ittsdemo.api.speaking import judge as judge
    from ittsdemo.api.speaking import speak as speak
    from ittsdemo.api.steering import Steerer as Steerer
    from ittsdemo.api.synthesizing import synthesize as synthesize
    from ittsdemo.audit.check.result import ModelCheck as ModelCheck
    from ittsdemo.report.compare.comparison import Comparison as Comparison
    from ittsdemo.report.explanation import Explanation as Explanation
    from ittsdemo.report.findings import Findings as Findings
    from ittsdemo.runtime.errors import UserError as UserError
    from ittsdemo.steering.calibration import Calibration as Calibration
    from ittsdemo.steering.gate.own_words import GateWords as GateWords

# Imported on first use, so that `gate` and `--help` never wait for pandas or torch.
_HOMES = {
    "gate": "api.gating",
    "speak": "api.speaking",
    "judge": "api.speaking",
    "read_prompts": "api.reading",
    "run_audit": "api.auditing",
    "make_report": "api.auditing",
    "review": "api.reviewing",
    "compare": "api.comparing",
    "explain": "api.explaining",
    "check_model": "api.checking",
    "run_calibration": "api.calibrating",
    "synthesize": "api.synthesizing",
    "Steerer": "api.steering",
    "GateWords": "steering.gate.own_words",
    "Findings": "report.findings",
    "Comparison": "report.compare.comparison",
    "Explanation": "report.explanation",
    "ModelCheck": "audit.check.result",
    "Calibration": "steering.calibration",
    "UserError": "runtime.errors",
}
__all__ = list(_HOMES)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ittsdemo' has no attribute {name!r}")
    return getattr(import_module(f"ittsdemo.{_HOMES[name]}"), name)
