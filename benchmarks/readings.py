"""How often numbers and symbols are put into the right words: by this project, by espeak-ng, or by any NORMALISER.

A NORMALISER is a function of a text, named as `module:name`.
"""

import argparse
import csv
import json
import pkgutil
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from ittsdemo.prompts.transcript import spoken

DATA = Path(__file__).parent / "data"


def cases(name: str) -> list[dict[str, str]]:
    with (DATA / name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def is_right(said: str, reading: str) -> bool:
    """Case, punctuation and the word "and" are ignored. A digit or symbol that is left over is an error."""
    words = re.sub(r"[-.,;:!?'’]", " ", said.lower()).split()
    return bool(re.fullmatch(reading, " ".join(word for word in words if word != "and")))


def scored(normalise: Callable[[str], str], name: str) -> dict[str, object]:
    said = [(case, normalise(case["text"])) for case in cases(name)]
    right = Counter(case["kind"] for case, words in said if is_right(words, case["reading"]))
    wrong = {case["text"]: words for case, words in said if not is_right(words, case["reading"])}
    return {"right": right.total(), "of": len(said), "by_kind": right, "wrong": wrong}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("normaliser", nargs="?", type=pkgutil.resolve_name, default=spoken, metavar="NORMALISER")
    chosen = parser.parse_args().normaliser
    results = {name: scored(chosen, name) for name in ("readings-dev.csv", "readings.csv", "readings-held-out.csv")}
    print(json.dumps(results, indent=1, ensure_ascii=False))
