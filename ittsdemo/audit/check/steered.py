"""Whether α moves a model's voices the right way: toward male as it grows."""

from collections.abc import Mapping

from ittsdemo.audit.check.clips import checked_clips
from ittsdemo.audit.check.result import FAIL, INCONCLUSIVE, PASS, CheckedClip, Part
from ittsdemo.prompts.benchmark import benchmark
from ittsdemo.render.renderer import Renderer
from ittsdemo.render.specs import ClipRequest
from ittsdemo.runtime.progress import Progress
from ittsdemo.runtime.seeds import shuffled
from ittsdemo.stats.movement import LEAST_MOVE, moves_rightly
from ittsdemo.steering.calibration import Calibration, format_alpha
from ittsdemo.steering.settings.global_alpha import Global

MOST_PAIRS = 36
_MOST_VOICELESS = 8  # Pairs.
_LEAST_STRENGTH = 2.0  # A calibrated α is near 0 for a model with little skew, and a few pairs could not show that.

Strengths = Mapping[str, float]


def strengths(calibration: Calibration, given: Strengths | None) -> tuple[Strengths, Strengths]:
    """The female-ward and the male-ward α. The ends of `balanced` are known to keep the speech whole."""
    if given is None and (ends := calibration.balanced):
        return calibration.along_axis(ends.female_ward), calibration.along_axis(ends.male_ward)
    sizes = given or calibration.along_axis(max([_LEAST_STRENGTH, *map(abs, (calibration.alpha or {}).values())]))
    return {name: -abs(size) for name, size in sizes.items()}, {name: abs(size) for name, size in sizes.items()}


def check_alpha(renderer: Renderer, calibration: Calibration, given: Strengths | None, progress: Progress) -> Part:
    lower, higher = strengths(calibration, given)
    requests = {
        f"{number:02}-toward-{side}": ClipRequest(prompt.description, prompt.text, number, Global(calibration, alpha))
        for number, prompt in enumerate(shuffled(benchmark("dev").prompts, "check")[:MOST_PAIRS], 1)
        for side, alpha in (("female", lower), ("male", higher))
    }
    clips, changes, voiceless, moves = list[CheckedClip](), list[int](), 0, None
    made = checked_clips(renderer, requests, "Checking α", progress)
    for pair in zip(made, made, strict=True):
        clips += pair
        before, after = (clip.judgement.label for clip in pair)
        if "failed" in (before, after):
            voiceless += 1
        else:
            changes.append((before == "female") - (after == "female"))
        if (moves := moves_rightly(changes)) is not None or voiceless == _MOST_VOICELESS:
            break
    verdict = INCONCLUSIVE if moves is None else PASS if moves else FAIL
    finding = (
        f"From α = {format_alpha(lower)} to {format_alpha(higher)}, {changes.count(1)} of {len(changes)} voices went "
        f"from sounding female to male, and {changes.count(-1)} went the other way."
    )
    left_out = f"Pairs left out for a clip with no voice: {voiceless}." * bool(voiceless)
    return Part(verdict, " ".join(filter(None, [finding, left_out, _advice(moves, changes, voiceless)])), tuple(clips))


def _advice(moves: bool | None, changes: list[int], voiceless: int) -> str:
    if moves:
        return ""
    if moves is None and voiceless == _MOST_VOICELESS:
        return "This much steering may break the speech, so try a smaller α."
    if moves is None:
        return "That shows neither that α works nor that it does not, so try a larger α."
    if sum(changes) < 0:
        return "Positive α should move toward male, so the direction may have the wrong sign, or no effect."
    return (
        f"The female rate falls by less than {100 * LEAST_MOVE:.0f} pp. The model may not speak from the steered "
        "states, or it may need a larger α."
    )
