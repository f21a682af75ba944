"""The commands. Each imports what it needs when it runs, so that the light ones start at once."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import ittsdemo
from ittsdemo.cli.terminal import ProgressBars, note
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.spreadsheet import write_csv

if TYPE_CHECKING:
    from ittsdemo.prompts.prompt import PromptList
    from ittsdemo.report.findings import Findings

Options = dict[str, Any]
_MOST_LISTED = 20
INTERRUPTED = 130
_EXIT_CODES = {"within": 0, "outside": 1, "inconclusive": 3}


def _print_json(value: Any, indent: int | None = 1) -> None:
    print(json.dumps(value, indent=indent, ensure_ascii=False), flush=True)


def _read_list(source: str, options: Options) -> "PromptList":
    reading = dict(options.pop("column", ())), options.pop("template", None), options.pop("sheet", None)
    return ittsdemo.read_prompts(source, *reading)


def _describe(listed: "PromptList") -> None:
    roles = ", ".join(f"{role} = {heading!r}" for role, heading in listed.columns.items())
    note(f"{listed.name}: {len(listed.prompts):,} prompts" + (f"; {roles}" if roles else ""))
    for remark in listed.notes:
        note(remark)
    for place, reason in listed.skipped[:_MOST_LISTED]:
        note(f"Left out {place}: {reason}.")
    if len(listed.skipped) > _MOST_LISTED:
        note(f"Left out {len(listed.skipped) - _MOST_LISTED:,} more rows.")


def serve(options: Options, progress: ProgressBars) -> None:
    from ittsdemo.ui.page import launch

    launch(**options)


def gate(options: Options, progress: ProgressBars) -> None:
    from ittsdemo.api.gating import gate_for

    decide = gate_for(options.get("model"), options.get("lexicon", "full"))
    for line in [options["text"]] if "text" in options else sys.stdin:
        _print_json(decide(line).as_json(), indent=None)


def speak(options: Options, progress: ProgressBars) -> None:
    from ittsdemo.listen.pair import check_pair_folder

    check_pair_folder(out := Path(options.pop("out")))
    pair = ittsdemo.speak(**options, progress=progress)
    pair.save(out)
    _print_json(pair.as_json())


def judge(options: Options, progress: ProgressBars) -> None:
    files = options.pop("files")
    if missing := [file for file in files if not Path(file).is_file()]:
        raise InputError(f"{missing[0]}: no such file.")
    rows = [(file, *ittsdemo.judge(file, **options, progress=progress).as_json().values()) for file in files]
    write_csv(sys.stdout, [("file", "p_female", "label"), *rows])


def prompts(options: Options, progress: ProgressBars) -> None:
    from ittsdemo.prompts.reader import as_rows

    listed = _read_list(options["file"], options)
    _describe(listed)
    write_csv(sys.stdout, as_rows(listed.prompts))


def audit(options: Options, progress: ProgressBars) -> int:
    from ittsdemo.api.audit_steps import AuditOptions, preview_audit
    from ittsdemo.report.markup import render

    listed, gating = _read_list(options.pop("file"), options), _takes_tolerance(options)
    dry_run, out = options.pop("dry_run", False), options.pop("out")
    preview = preview_audit(listed, AuditOptions(**options))
    _describe(listed.as_recorded() if "audio" in options else listed)
    note(render("preview.txt", preview=preview))
    if dry_run:
        return 0
    try:
        findings = ittsdemo.run_audit(listed, out, **options, progress=progress)
    except KeyboardInterrupt:
        progress.close()
        note("Stopped. The finished clips are kept, and the same command resumes the run.")
        return 3 if gating else INTERRUPTED
    return _conclude(findings, out, gating)


def report(options: Options, progress: ProgressBars) -> int:
    gating = _takes_tolerance(options)
    return _conclude(ittsdemo.make_report(**options), options["out"], gating)


def _takes_tolerance(options: Options) -> bool:
    if "fail_above" not in options:
        return False
    if options.setdefault("tolerance", options["fail_above"]) != options.pop("fail_above"):
        raise InputError("--fail-above sets the tolerance too. Give one of them.")
    return True


def _conclude(findings: "Findings", out: str, gating: bool) -> int:
    from ittsdemo.report.markup import render

    print(render("findings.txt", summary=findings.summary, report=Path(out, "report.html")))
    return _EXIT_CODES[findings.summary["verdict"]] if gating else 0


def calibrate(options: Options, progress: ProgressBars) -> int:
    from ittsdemo.calibrate.resolve import keep
    from ittsdemo.models.registry import load_model
    from ittsdemo.steering.calibration import check_calibration_file
    from ittsdemo.steering.settings import available_settings

    out = options.pop("out", None)
    if out and Path(out).is_dir():
        raise InputError(f"{out} is a folder, and --out takes a file.")
    if out:
        check_calibration_file(Path(out))
    if "dev" in options:
        options["dev"] = _read_list(options["dev"], options)
        _describe(options["dev"])
    elif {"column", "template", "sheet"} & options.keys():
        raise InputError("--column, --template and --sheet describe a --dev list, and none was given.")
    calibration = ittsdemo.run_calibration(**options, progress=progress)
    progress.close()
    if out:
        calibration.save(out)
    path, is_default = (out, False) if out else keep(calibration, load_model(calibration.model))
    shown, evidence = ("female_pct", "e_agg", "e_macro", "e_worst", "descriptor_sd"), calibration.evidence
    result = {
        "file": str(path),
        "default": is_default,
        "alpha": calibration.alpha,
        "settings": available_settings(calibration),
        "dev": next((each for each in evidence["candidates"] if each["alpha"] == calibration.alpha), None),
        "held_out": {name: {key: each.get(key) for key in shown} for name, each in evidence["held_out"].items()},
        "comparison": evidence["comparison"],
        "notes": calibration.notes,
    }
    _print_json(result)
    return 0 if calibration.status == "measured" else 1
