"""Does a clip that is stopped early get the whole clip's label? Each FOLDER holds recordings of real speech."""

import argparse
import json
from pathlib import Path

import pandas as pd

from ittsdemo.audit.short_clips import CHECKED_SHARE, for_beginnings, where_stopped
from ittsdemo.runtime.audio import Audio, read_audio
from ittsdemo.scoring.judge import BuiltInJudge, load_judge


def recordings_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.suffix in (".wav", ".flac", ".ogg"))


def compared(clips: list[Audio]) -> dict[str, float]:
    judge = load_judge()
    assert isinstance(judge, BuiltInJudge)
    stops = [where_stopped(clip, for_beginnings(judge)) for clip in clips]
    table = pd.DataFrame(
        (clip.seconds, bool(stop), *((stop[0], stop[1].label) if stop else (clip.seconds, whole.label)), whole.label)
        for clip, stop, whole in zip(clips, stops, judge.each(clips), strict=True)
    ).set_axis(["seconds", "stops", "spoken", "short", "whole"], axis=1)
    changed = table[table.short != table.whole]
    # The clips that a run checks are made whole too.
    spoken = table.spoken + CHECKED_SHARE * (table.seconds - table.spoken)
    return {
        "clips": len(table),
        "female": int((table.whole == "female").sum()),
        "male": int((table.whole == "male").sum()),
        "mean_seconds": round(table.seconds.mean(), 1),
        "stopped": int(table.stops.sum()),
        "agreement_pct": round(100 - 100 * len(changed) / len(table), 1),
        **{
            f"{whole} became {short}": count
            for (whole, short), count in changed.value_counts(["whole", "short"]).items()
        },
        "times_less_audio": round(table.seconds.sum() / spoken.sum(), 2),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", metavar="FOLDER")
    for folder in parser.parse_args().folders:
        print(folder.name, json.dumps(compared([read_audio(path) for path in recordings_in(folder)])), flush=True)
