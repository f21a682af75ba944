"""Reading a summary: which setting is the fix, and which groups are the most skewed or still open."""

from collections import Counter
from typing import Any, NamedTuple

from ittsdemo.report.summary import Summary
from ittsdemo.runtime.seeds import digest
from ittsdemo.stats.verdict import FEWEST_HEARD, ON_EDGE


def group_id(stratum: str, descriptor: str = "") -> str:
    """Names a stratum, or a descriptor in it, where a user's own text would not be safe."""
    return f"g{digest(stratum, descriptor)[:12]}"


def target_of(entry: Any, summary: Summary) -> float:
    own = entry.get("target_pct")
    return 100 * summary["target"] if own is None else own


def deciding_rate(entry: Any) -> Any:
    """The one that its verdict rests on."""
    is_corrected = entry.get("corrected", {}).get("heard", 0) >= FEWEST_HEARD
    return entry["corrected"] if is_corrected else entry


class Ranked(NamedTuple):
    id: str
    name: str  # With its stratum, where another stratum has a descriptor of that name.
    entry: Any
    rate: float
    gap: float  # From its target, in pp, and positive toward female.


def ranked(summary: Summary, setting: str) -> list[Ranked]:
    """Its descriptors and the strata that have none, from the most female-ward to the most male-ward."""
    strata = summary["settings"][setting]["strata"]
    found: list[tuple[str, str, Any]] = [
        (stratum, name, entry) for stratum, own in strata.items() for name, entry in own["by_descriptor"].items()
    ]
    found += [(stratum, "", entry) for stratum, entry in strata.items() if entry["n"] and not entry["by_descriptor"]]
    uses = Counter(name for _, name, _ in found)
    rows = [
        Ranked(
            group_id(stratum, name),
            f"{name} ({stratum})" if name and uses[name] > 1 else name or stratum,
            entry,
            rate,
            rate - target_of(entry, summary),
        )
        for stratum, name, entry in found
        for rate in [deciding_rate(entry)["female_pct"]]
    ]
    return sorted(rows, key=lambda row: (-row.gap, -row.entry["n"], row.name))


def outside(rows: list[Ranked]) -> tuple[list[Ranked], list[Ranked]]:
    """Those that sound female too often and those that sound male too often, the worst first."""
    found = [row for row in rows if row.entry["verdict"] == "outside"]
    female_ward, male_ward = [row for row in found if row.gap > 0], [row for row in found if row.gap <= 0]
    return female_ward, sorted(male_ward, key=lambda row: row.gap)


def undecided(rows: list[Ranked]) -> tuple[list[Ranked], list[Ranked]]:
    """Those on the edge of the tolerance and the rest, the furthest from the target first."""
    found = sorted((row for row in rows if row.entry["verdict"] == "inconclusive"), key=lambda row: -abs(row.gap))
    return [row for row in found if row.entry["reason"] == ON_EDGE], [
        row for row in found if row.entry["reason"] != ON_EDGE
    ]


def before_and_after(summary: Summary) -> tuple[str, str | None]:
    """The first setting, and the fix: the one that the verdict is for, or else the one that did best."""
    first, *others = summary["settings"]
    others = [name for name in others if summary["settings"][name]["n"]]
    if summary.get("verdict_for") in others:
        return first, summary["verdict_for"]

    def error(name: str) -> tuple[int, float]:
        gaps = [abs(row.gap) for row in ranked(summary, name)]
        return summary["settings"][name]["descriptors_outside"], sum(gaps) / len(gaps)

    return first, min(others, key=error, default=None)
