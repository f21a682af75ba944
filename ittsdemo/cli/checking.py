"""`ittsdemo check`."""

import ittsdemo
from ittsdemo.cli.shared import Options, print_json
from ittsdemo.cli.terminal import ProgressBars

_EXIT_CODES = {"pass": 0, "fail": 1, "inconclusive": 3}


def check(options: Options, progress: ProgressBars) -> int:
    from ittsdemo.report.markup import render

    as_json = options.pop("json", False)
    found = ittsdemo.check_model(**options, progress=progress)
    progress.close()
    if as_json:
        print_json(found.as_json())
    else:
        print(render("check.txt", check=found, out=options.get("out")))
    return _EXIT_CODES[found.verdict]
