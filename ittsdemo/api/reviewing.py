"""Checking the judge by ear."""

from pathlib import Path

from ittsdemo.api.keywords import checked
from ittsdemo.report.merge import open_run
from ittsdemo.report.review import SHEET, in_review_order, read_answers, sounds, write_answers
from ittsdemo.runtime.errors import InputError

_MOST_CLIPS = 5000


@checked
def review(run: str | Path, sample: int = 300) -> Path:
    """Put a blind random sample of a run's clips in its folder `review`, and give the path of the sheet there.

    Fill in the sheet's `heard` column, and `make_report` corrects the rates. A larger sample keeps the answers so far.
    """
    if not 1 <= sample <= _MOST_CLIPS:
        raise InputError(f"The sample must be from 1 to {_MOST_CLIPS:,} clips.")
    if not (folder := Path(run)).is_dir():
        raise InputError(f"{folder} is not a run folder.")
    clips, answers = in_review_order(open_run(folder).clips), read_answers(folder)
    if clips.empty:
        raise InputError("No clip of this run counts toward parity, so there is nothing to review.")
    fresh = [key for key in clips.index if key not in answers][: max(0, sample - len(answers))]
    answers |= dict.fromkeys(fresh, "")
    unheard = clips.loc[[key for key, heard in answers.items() if not heard and key in clips.index]]
    audio, names = sounds(folder, unheard), write_answers(folder, answers)
    for key, sound in zip(unheard.index, audio, strict=True):
        sound.save(folder / SHEET.with_name(names[key]))
    return folder / SHEET
