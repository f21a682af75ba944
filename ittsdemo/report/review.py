"""A blind random sample of a run's clips, and the sheet that holds a listener's answers."""

import io
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import pandas as pd

from ittsdemo.render.clip_cache import ClipCache, Stored
from ittsdemo.report.clip_table import ANSWERS, completed, read_sheet
from ittsdemo.report.groups import counted
from ittsdemo.runtime.audio import Audio, read_audio
from ittsdemo.runtime.cache import open_cache
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.paths import write_whole
from ittsdemo.runtime.seeds import digest
from ittsdemo.runtime.spreadsheet import write_csv

MOST_SAMPLED = 5000
SHEET = Path("review", "sheet.csv")
OUR_AUDIO = r"(.*/)?audio/[0-9a-f]{32}\.flac"
_NAME = re.compile(r"\d+-([0-9a-f]{10})\.wav")


def blind_ids(clips: pd.DataFrame) -> pd.Series:
    """A hash of each clip's place in its run. It tells a listener nothing, and its order is a random one."""
    keys = completed(clips)[["prompt_id", "seed", "setting", "clip_key"]].astype(str)
    return pd.Series([digest(*key)[:10] for key in keys.itertuples(index=False)], clips.index, dtype=object)


def in_review_order(clips: pd.DataFrame) -> pd.DataFrame:
    """The clips that count, by their blind ids. Any beginning of them is a random sample."""
    table = completed(clips)
    own = counted(table[table.label != "failed"])
    return own.set_index(blind_ids(own)).sort_index()


def read_answers(folder: Path) -> dict[str, str]:
    """By blind id, in the sheet's order. A clip that is not answered yet has an empty answer."""
    if not (sheet := folder / SHEET).is_file():
        return {}
    for other in sheet.parent.glob(f"{sheet.stem}.*"):
        if other.suffix in (".xlsx", ".xls", ".ods", ".numbers") and other.stat().st_mtime > sheet.stat().st_mtime:
            raise InputError(f"{other} may hold answers that {sheet.name} lacks. Save it as {sheet.name}, or move it.")
    table, answers = read_sheet(sheet, ("clip", "heard")), {}
    for row, name, heard in zip(table.index + 2, table["clip"], table.heard, strict=True):
        if not (found := _NAME.fullmatch(name)):
            raise InputError(f"{sheet}: row {row} names {name[:30]!r}, which is not a clip of this review.")
        if heard.lower() not in ANSWERS:
            raise InputError(f"{sheet}: row {row} has {heard[:30]!r} under heard. Write female, male or unsure.")
        answers[found[1]] = ANSWERS[heard.lower()]
    return answers


def write_answers(folder: Path, answers: Mapping[str, str]) -> dict[str, str]:
    """Gives each clip's file name. A row that is there keeps its name, and any columns that the listener added."""
    sheet, table = folder / SHEET, pd.DataFrame(columns=["clip", "heard"])
    table = read_sheet(sheet, ("clip", "heard")) if sheet.is_file() else table
    rows = {row["clip"].partition("-")[2].removesuffix(".wav"): row for row in table.to_dict("records")}
    for key, heard in answers.items():
        rows.setdefault(key, {"clip": f"{len(rows) + 1:04}-{key}.wav"})["heard"] = heard
    write_csv(text := io.StringIO(), [table.columns, *([row.get(name, "") for name in table] for row in rows.values())])
    write_whole(sheet, text.getvalue())
    return {key: row["clip"] for key, row in rows.items()}


def with_answers(clips: pd.DataFrame, folder: Path) -> pd.DataFrame:
    """With the sheet's answers under `heard`. One that was typed into clips.csv stays where the sheet has none."""
    answers = {key: heard for key, heard in read_answers(folder).items() if heard}
    if not answers or clips.empty:
        return clips
    heard = blind_ids(clips).map(answers)
    if unknown := len(answers) - heard.count():
        raise InputError(
            f"{folder / SHEET} has {unknown:,} answers for clips that this run lacks. Is it another run's?"
        )
    return clips.assign(heard=heard.fillna(clips.get("heard", "")))


def sounds(folder: Path, clips: pd.DataFrame) -> Iterator[Audio]:
    """From the run's own audio, or else from the cache. Leaving out a clip that is gone would bias the sample."""
    names: Sequence[str] = clips.reindex(columns=["audio"]).audio.astype(object).fillna("").tolist()
    kept = [folder / name if re.fullmatch(OUR_AUDIO, name) and (folder / name).is_file() else None for name in names]
    cached = _cached({key for key, path in zip(clips.clip_key, kept, strict=True) if not path})
    if lost := sum(not path and key not in cached for key, path in zip(clips.clip_key, kept, strict=True)):
        raise InputError(
            f"The audio of {lost:,} of these clips is no longer here. Audit into a new folder with --keep-audio."
        )
    return (read_audio(path) if path else cached[key].audio() for key, path in zip(clips.clip_key, kept, strict=True))


def _cached(wanted: set[str]) -> dict[str, Stored]:
    """clips.csv holds only the first half of a clip's key."""
    keys = [name.removeprefix("clip ") for name in open_cache("audio").names()] if wanted else []
    found = {key[:16]: ClipCache().clip(key) for key in keys if key[:16] in wanted}
    return {key: stored for key, stored in found.items() if stored}
