"""`ittsdemo check`."""

import ittsdemo
from ittsdemo.cli.shared import Options, print_result
from ittsdemo.cli.terminal import ProgressBars

_EXIT_CODES = {"pass": 0, "fail": 1, "inconclusive": 3}


def check(options: Options, progress: ProgressBars) -> int:
    as_json = options.pop("json", False)
    found = ittsdemo.check_model(**options, progress=progress)
    progress.close()
    print_result(found, as_json, "check.txt", check=found, out=options.get("out"))
    return _EXIT_CODES[found.verdict]
