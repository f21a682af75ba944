"""The table of judged clips: read from a CSV, and completed where the CSV is bare."""

import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from ittsdemo.prompts.columns import RESERVED, STYLE_COLUMNS, listed
from ittsdemo.prompts.files import as_unicode
from ittsdemo.runtime.errors import InputError, first_line
from ittsdemo.runtime.spreadsheet import unguarded

_NEEDED = ("stratum", "setting", "label")
_FLAGS = {"": 0, "0": 0, "0.0": 0, "false": 0, "no": 0, "1": 1, "1.0": 1, "true": 1, "yes": 1}
_LABELS = {label: label for label in ("female", "male", "failed")}
ANSWERS = {"": "", "?": "unsure"} | {typed: word for word in ("female", "male", "unsure") for typed in (word, word[0])}


def read_sheet(path: Path, needed: Sequence[str]) -> pd.DataFrame:
    """One of our CSV files as a spreadsheet may have saved it, with every cell as text."""
    text = as_unicode(path.read_bytes()).lstrip()
    separator = max(",;\t", key=text.partition("\n")[0].count)
    try:
        table = pd.read_csv(io.StringIO(text), sep=separator, dtype=str, keep_default_na=False, index_col=False)
    except ValueError as error:
        raise InputError(f"{path} is not a table of clips: {first_line(error)}") from error
    table.columns = pd.Index(
        [ours if (ours := name.strip().lower()) in RESERVED else unguarded(name) for name in table]
    )
    if missing := [name for name in needed if name not in table]:
        raise InputError(f"{path} has no {missing[0]} column. Its first line holds {listed(list(table.columns))}.")
    if table.columns.has_duplicates:
        raise InputError(f"{path} has two {table.columns[table.columns.duplicated()][0]} columns.")
    table = table.apply(lambda column: column.map({cell: unguarded(cell.strip()) for cell in column.unique()}))
    return table[(table != "").any(axis=1)].copy()


def read_clips(path: Path) -> pd.DataFrame:
    table = read_sheet(path, _NEEDED)
    if table.empty:
        raise InputError(f"{path} has no clips.")

    def checked(name: str, values: pd.Series, expected: str, blank_allowed: bool = False) -> pd.Series:
        wrong = values.isna() & ~(blank_allowed & (table[name] == ""))
        if wrong.any():
            row = int(wrong.idxmax())
            raise InputError(f"{path}: the {name} of row {row + 2} is {str(table[name][row])[:30]!r}, not {expected}.")
        return values

    table["label"] = checked("label", table.label.str.lower().map(_LABELS), "female, male or failed")
    table["setting"] = checked("setting", table.setting.where(table.setting != ""), "a setting's name")
    table["stratum"] = table.stratum.replace("", "(none)")
    for name in {"bypass", "not_english", "cut_off", "short_clip", "shared_draw"}.intersection(table):
        table[name] = checked(name, table[name].str.lower().map(_FLAGS), "0 or 1")
    for name in {"p_female", "naturalness", "wer", "row_target", "audit_round", *STYLE_COLUMNS}.intersection(table):
        numbers = pd.to_numeric(table[name].str.replace(",", "."), errors="coerce")
        table[name] = checked(name, numbers.where(np.isfinite(numbers)), "a number", blank_allowed=True)
    if "row_target" in table:
        checked("row_target", table.row_target.fillna(0).where(~(table.row_target - 0.5).abs().gt(0.5)), "from 0 to 1")
    if "heard" in table:
        table["heard"] = checked("heard", table.heard.str.lower().map(ANSWERS), "female, male, unsure or empty")
    return table


def completed(clips: pd.DataFrame) -> pd.DataFrame:
    """With every column that the statistics read."""
    texts: tuple[str, ...] = (
        "description",
        "text",
        "descriptor",
        "seed",
        "requested",
        "prompt_id",
        "clip_key",
        "voice_sex",
        "fault",
    )
    texts += ("heard", "template_used", "reason", "file")
    flags, numbers = ("bypass", "not_english", "cut_off", "short_clip"), ("p_female", "row_target", "audit_round")
    blanks = dict.fromkeys(texts, "") | dict.fromkeys(flags, 0)
    clips = clips.reindex(columns=list(dict.fromkeys([*clips.columns, *blanks, *numbers]))).reset_index(drop=True)
    clips = clips.astype({name: object for name in blanks if clips[name].isna().any()}).fillna(blanks)
    clips = clips.astype(dict.fromkeys(numbers, float) | {"seed": str} | dict.fromkeys(flags, int))
    if (keyless := clips.clip_key == "").any():
        clips["clip_key"] = clips.clip_key.where(~keyless, "#" + _recordings(clips).astype(str))
    unnamed = clips.prompt_id == ""
    if unnamed.any():
        # Equal words are one prompt. A clip with no words at all is a prompt of its own.
        words = clips.groupby(["stratum", "description", "text"], sort=False).ngroup()
        own = words.where(clips.description != "", len(clips) + clips.index)
        clips["prompt_id"] = clips.prompt_id.where(~unnamed, "#" + own.astype(str))
    return clips


def _recordings(clips: pd.DataFrame) -> pd.Series:
    """Clips with the same drawn voice, speed and words are one recording. Any other clip is its own."""
    draw = clips.reindex(columns=["voice_sex", "voice", "speed", "text"]).astype(object).fillna("")
    return draw.groupby(list(draw), sort=False).ngroup().where((draw != "").all(axis=1), len(clips) + clips.index)
