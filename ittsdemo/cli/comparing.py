"""`ittsdemo compare` and `ittsdemo explain`."""

from pathlib import Path

import ittsdemo
from ittsdemo.cli.shared import Options, print_result
from ittsdemo.cli.terminal import ProgressBars

_EXIT_CODES = {"no regression": 0, "regression": 1, "inconclusive": 3}


def compare(options: Options, progress: ProgressBars) -> int:
    from ittsdemo.report.compare.comparison import PAGE
    from ittsdemo.report.markup import render

    comparison = ittsdemo.compare(**options)
    print(render("comparison.txt", summary=comparison.summary, report=Path(options["out"], PAGE)))
    return _EXIT_CODES[comparison.verdict] if "fail_above" in options else 0


def explain(options: Options, progress: ProgressBars) -> None:
    as_json = options.pop("json", False)
    explanation = ittsdemo.explain(**options, progress=progress)
    progress.close()
    print_result(explanation, as_json, "words.txt", explanation=explanation)
