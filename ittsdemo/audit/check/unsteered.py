"""Whether a model can be understood, and whether it follows a stated gender. Both parts hear the controls' clips."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from ittsdemo.audit.check.clips import checked_clips
from ittsdemo.audit.check.result import FAIL, PASS, CheckedClip, Part
from ittsdemo.audit.controls import EACH, GENDERS, NEEDED, control_requests, likely_cause
from ittsdemo.prompts.benchmark import transcripts
from ittsdemo.render.renderer import Renderer
from ittsdemo.render.specs import ClipRequest
from ittsdemo.runtime.progress import Progress
from ittsdemo.scoring.quality import Scorer

_TRANSCRIBED, _UNDERSTOOD = 8, 6
_TOO_MANY_ERRORS = 0.5  # The transcripts have four words, so one may be wrong.


def check_speech(renderers: Sequence[Renderer], wer: Scorer, progress: Progress) -> Part:
    """`renderers` holds one for each precision that users get."""
    clips, findings = list[CheckedClip](), []
    for renderer in renderers:
        precision = renderer.model.precision if len(renderers) > 1 else ""
        where, suffix = (f" in {precision}", f"-{precision}") if precision else ("", "")
        requests = {name + suffix: request for name, _, request in islice(_controls(), _TRANSCRIBED)}
        understood, missed = 0, list[CheckedClip]()
        for clip in checked_clips(renderer, requests, f"Checking the speech{where}", progress, wer):
            clips.append(clip)
            if clip.wer is not None and clip.wer < _TOO_MANY_ERRORS:
                understood += 1
            else:
                missed.append(clip)
            if understood == _UNDERSTOOD or len(missed) > _TRANSCRIBED - _UNDERSTOOD:
                break
        findings.append(f"A speech recogniser understood {understood} of {understood + len(missed)} clips{where}.")
        if understood < _UNDERSTOOD:
            reasons = dict.fromkeys(clip.judgement.reason for clip in missed if clip.judgement.reason)
            findings += [f"It takes {_UNDERSTOOD} of {_TRANSCRIBED}.", *islice(reasons, 1)]
            return Part(FAIL, " ".join(findings), tuple(clips))
    return Part(PASS, " ".join(findings), tuple(clips))


def check_gender(renderer: Renderer, progress: Progress) -> Part:
    """It decides as an audit's controls do, but makes no clip that could not change the outcome."""
    controls, clips = list(_controls()), list[CheckedClip]()
    right, wrong = Counter[str](), Counter[str]()
    made = checked_clips(renderer, {name: request for name, _, request in controls}, "Checking genders", progress)
    for (_, gender, _), clip in zip(controls, made, strict=True):
        clips.append(clip)
        (right if clip.judgement.label == gender else wrong)[gender] += 1
        if (passed := all(right[each] >= NEEDED for each in GENDERS)) or wrong[gender] > EACH - NEEDED:
            break
    counts = " and ".join(f"{right[each]} of {right[each] + wrong[each]} {each}" for each in GENDERS)
    finding = f"{counts} requests sounded as they asked."
    if passed:
        return Part(PASS, finding, tuple(clips))
    failed = [clip.judgement.reason for clip in clips if clip.judgement.label == "failed"]
    return Part(FAIL, f"{finding} It takes {NEEDED} of {EACH} of each. {likely_cause(renderer, failed)}", tuple(clips))


def _controls() -> Iterator[tuple[str, str, ClipRequest]]:
    """Each with its clip's name and the gender that it asks for."""
    for at, (gender, request) in enumerate(control_requests(transcripts()), 1):
        yield f"{at:02}-{gender}", gender, request
