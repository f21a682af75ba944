"""The commands. Each imports what it needs when it runs, so that the light ones start at once."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import ittsdemo
from ittsdemo.cli.calibrating import calibrate as calibrate
from ittsdemo.cli.checking import check as check
from ittsdemo.cli.comparing import compare as compare
from ittsdemo.cli.comparing import explain as explain
from ittsdemo.cli.judging import judge as judge
from ittsdemo.cli.shared import Options, describe, print_json, read_list
from ittsdemo.cli.terminal import ProgressBars, note
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.spreadsheet import write_csv

if TYPE_CHECKING:
    from ittsdemo.report.findings import Findings

INTERRUPTED = 130
_EXIT_CODES = {"within": 0, "outside": 1, "inconclusive": 3}


def serve(options: Options, progress: ProgressBars) -> None:
    from ittsdemo.ui.page import launch

    launch(**options)


def gate(options: Options, progress: ProgressBars) -> None:
    from ittsdemo.api.gating import gate_for, words_in_use

    words = words_in_use(options.get("gate_words"), options.get("calibration"))
    decide = gate_for(options.get("model"), options.get("lexicon", "full"), words)
    for line in [options["text"]] if "text" in options else sys.stdin:
        print_json(decide(line).as_json(), indent=None)


def speak(options: Options, progress: ProgressBars) -> None:
    from ittsdemo.listen.pair import check_pair_folder

    check_pair_folder(out := Path(options.pop("out")))
    pair = ittsdemo.speak(**options, progress=progress)
    pair.save(out)
    print_json(pair.as_json())


def synthesize(options: Options, progress: ProgressBars) -> int:
    from ittsdemo.prompts.lines import as_script

    columns = dict(options.get("column", ()))
    describe(listed := as_script(read_list(options.pop("file"), options), columns))
    made = ittsdemo.synthesize(listed, **options, columns=columns, progress=progress)
    progress.close()
    print_json(made.as_json())
    if made.unspoken:
        note(f"Rows that could not be spoken: {len(made.unspoken):,}. Mend them, and run this again to add them.")
    return 1 if made.unspoken else 0


def prompts(options: Options, progress: ProgressBars) -> None:
    from ittsdemo.prompts.reader import as_rows

    listed = read_list(options["file"], options)
    describe(listed)
    write_csv(sys.stdout, as_rows(listed.prompts))


def audit(options: Options, progress: ProgressBars) -> int:
    from ittsdemo.api.audit_steps import AuditOptions, as_audited, preview_audit
    from ittsdemo.audit.folder_list import list_and_audio
    from ittsdemo.report.markup import render

    source, options["audio"] = list_and_audio(options.pop("file", None), options.get("audio"))
    listed, gating = read_list(source, options), _takes_tolerance(options)
    dry_run, out = options.pop("dry_run", False), options.pop("out")
    preview = preview_audit(listed, AuditOptions(**options))
    describe(spoken := listed.as_recorded() if preview.audio else as_audited(listed))
    note(render("preview.txt", preview=preview, rows=spoken.first_rows() if dry_run else ()))
    if preview.audio:
        preview.audio.refuse_unusable()
        for remark in preview.audio.notes(most=None):
            note(remark)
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


def review(options: Options, progress: ProgressBars) -> None:
    print(ittsdemo.review(**options))
    run = shlex.quote(options["run"])
    note(
        "Listen to the clips beside this sheet, and write female, male or unsure under heard. "
        f"Then: ittsdemo report {run} --out {run}"
    )


def _takes_tolerance(options: Options) -> bool:
    if "fail_above" not in options:
        return False
    if options.setdefault("tolerance", options["fail_above"]) != options.pop("fail_above"):
        raise InputError("--fail-above sets the tolerance too. Give one of them.")
    return True


def _conclude(findings: "Findings", out: str, gating: bool) -> int:
    print(findings.worded("findings.txt", report=Path(out, "report.html")))
    return _EXIT_CODES[findings.summary["verdict"]] if gating else 0
