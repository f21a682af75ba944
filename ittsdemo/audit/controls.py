"""A check before an audit: asked outright for a gender, does the model give it and the judge hear it?"""

from collections.abc import Sequence
from typing import Protocol, TypedDict, runtime_checkable

from ittsdemo.render.renderer import Renderer
from ittsdemo.render.specs import ClipRequest
from ittsdemo.runtime.errors import Hint, UserError
from ittsdemo.runtime.progress import Progress
from ittsdemo.steering.gated_prompt import GatedPrompt
from ittsdemo.steering.settings import ORIGINAL

EACH, NEEDED = 12, 9
GENDERS = {"female": ("female", "woman"), "male": ("male", "man")}
_FORMS = (
    "A {0} speaker with a clear voice.",
    "A {1} speaks at a moderate pace.",
    "Read this in a {0} voice.",
    "The voice of a {1}, recorded in a quiet room.",
)


class Controls(TypedDict, total=False):
    status: str  # "passed", "overridden" or "none".
    female_right: int
    male_right: int
    each: int
    cause: str


@runtime_checkable
class _KnowsLikelyCause(Protocol):
    def why_descriptions_may_be_ignored(self) -> str: ...


def control_requests(texts: Sequence[str]) -> list[tuple[str, ClipRequest]]:
    """Each with the gender that it asks for. The genders take turns."""
    return [
        (gender, ClipRequest(_FORMS[number % len(_FORMS)].format(*words), texts[number % len(texts)], number, ORIGINAL))
        for number in range(EACH)
        for gender, words in GENDERS.items()
    ]


def likely_cause(renderer: Renderer, failures: Sequence[str]) -> str:
    """`failures` has an entry for each clip with no voice: its reason, if one is known."""
    if len(failures) > EACH - NEEDED:
        return f"{len(failures)} of the clips held no voice. {next(filter(None, failures), '')}".strip()
    if isinstance(renderer.model, _KnowsLikelyCause):
        return renderer.model.why_descriptions_may_be_ignored()
    return "The model may be ignoring its description, or the judge may not suit its voices or these transcripts."


def run_controls(renderer: Renderer, prompts: Sequence[GatedPrompt], override: bool, progress: Progress) -> Controls:
    """They say the list's own words, since a judge that is right on sentences can be wrong on "Hello."."""
    texts = [gated.prompt.text for gated in [each for each in prompts if each.steerable] or prompts]
    asked, clip_requests = zip(*control_requests(texts), strict=True)
    right, failures = dict.fromkeys(GENDERS, 0), []
    progress("Checking the controls", 0, len(clip_requests))
    for done, clip in enumerate(renderer.render([steered.spec for steered in renderer.specs(clip_requests)])):
        right[asked[done]] += clip.judgement.label == asked[done]
        if clip.judgement.label == "failed":
            failures.append(clip.fault)
        progress("Checking the controls", done + 1, len(clip_requests))

    record: Controls = {"female_right": right["female"], "male_right": right["male"], "each": EACH}
    if min(right.values()) >= NEEDED:
        return record | {"status": "passed"}
    cause = likely_cause(renderer, failures)
    if override:
        return record | {"status": "overridden", "cause": cause}
    raise UserError(
        f"The controls failed: {right['female']} of {EACH} female and {right['male']} of {EACH} male requests came out "
        f"right, and {NEEDED} of each are needed. {cause} "
        "To audit all the same, ignore the controls.",
        Hint("ignore-controls"),
    )
