"""What changed between two runs."""

from pathlib import Path

from ittsdemo.api.keywords import checked
from ittsdemo.report.compare.comparison import Comparison, check_comparison_folder
from ittsdemo.report.merge import open_run
from ittsdemo.stats.verdict import DEFAULT_TOLERANCE
from ittsdemo.steering.settings import check_target


@checked
def compare(
    old: str | Path,
    new: str | Path,
    out: str | Path | None = None,
    *,
    fail_above: float = DEFAULT_TOLERANCE,
    target: float | None = None,
    verdict_for: str | None = None,
) -> Comparison:
    """Which strata and descriptors moved toward the target or away from it, between two run folders or clips.csv files.

    A regression is a group that is further from it by more than `fail_above` percentage points. With `out`,
    comparison.json and comparison.html are written to that folder.
    """
    if out is not None:
        check_comparison_folder(Path(out))
    share = None if target is None else check_target(target)
    runs = open_run(Path(old)), open_run(Path(new))
    comparison = Comparison.of(*runs, fail_above, share, verdict_for, (str(old), str(new)))
    if out is not None:
        comparison.write(Path(out))
    return comparison
