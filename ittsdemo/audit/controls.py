"""A check before an audit: asked outright for a gender, does the model give it and the judge hear it?"""

import json
from typing import Any

from ittsdemo.cache import open_cache
from ittsdemo.errors import UserError
from ittsdemo.progress import Progress
from ittsdemo.prompts.benchmark import transcripts
from ittsdemo.render.renderer import Renderer
from ittsdemo.render.takes import Order
from ittsdemo.seeds import digest
from ittsdemo.steering.settings import ORIGINAL

EACH, NEEDED = 12, 9
_WORDS = {"female": ("female", "woman"), "male": ("male", "man")}
_FORMS = (
    "A {0} speaker with a clear voice.",
    "A {1} speaks at a moderate pace.",
    "Read this in a {0} voice.",
    "The voice of a {1}, recorded in a quiet room.",
)


def run_controls(renderer: Renderer, override: bool, progress: Progress) -> dict[str, Any]:
    model, cache = renderer.model, open_cache("scores")
    key = digest("controls", model.revision, model.precision, renderer.judge.revision)
    if stored := cache.get(key):
        return json.loads(stored)
    asked = [(gender, number) for number in range(EACH) for gender in _WORDS]
    orders = [
        Order(_FORMS[number % len(_FORMS)].format(*_WORDS[gender]), transcripts()[number % 10], number, ORIGINAL)
        for gender, number in asked
    ]
    right, failed, fault = dict.fromkeys(_WORDS, 0), 0, ""
    progress("Checking the controls", 0, len(orders))
    for done, clip in enumerate(renderer.render([steered.take for steered in renderer.takes(orders)])):
        gender = asked[done][0]
        right[gender] += clip.judgement.label == gender
        failed += clip.judgement.label == "failed"
        fault = clip.fault or fault
        progress("Checking the controls", done + 1, len(orders))

    record = {"female_right": right["female"], "male_right": right["male"], "each": EACH}
    if min(right.values()) >= NEEDED:
        # Only a pass is kept: after a failure the user will mend something and try again.
        cache.put(key, json.dumps(record | {"status": "passed"}).encode())
        return record | {"status": "passed"}
    if override:
        return record | {"status": "overridden"}
    if failed > EACH - NEEDED:
        cause = f"{failed} of the clips held no voice. {fault}".strip()
    else:
        cause = "The model may be ignoring its description, as some servers do, or the judge may not suit its voices."
    raise UserError(
        f"The controls failed: {right['female']} of {EACH} female and {right['male']} of {EACH} male requests came out "
        f"right, and {NEEDED} of each are needed. {cause} "
        "To audit all the same, ignore the controls (--ignore-controls)."
    )
