"""Small builders that several test files share."""

import threading

import pandas as pd

from ittsdemo.report.findings import Findings


def clips(female, male, failed=0, **columns):
    labels = ["female"] * female + ["male"] * male + ["failed"] * failed
    return pd.DataFrame({"stratum": "s", "setting": "original", "label": labels} | columns)


def figures(*tables, setting="original", **options):
    return Findings.of(pd.concat(tables, ignore_index=True), {}, **options).summary["settings"][setting]


def stop_at(count):
    """The keywords that stop an audit once it has this many clips."""
    stop = threading.Event()
    return {"stop": stop, "progress": lambda stage, done, total: (stage, done) == ("Auditing", count) and stop.set()}
