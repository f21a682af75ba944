"""Speaking a description with each of its words left out in turn, on the same seeds."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ittsdemo.prompts.leaving_out import distinct_words, without
from ittsdemo.render.renderer import Renderer
from ittsdemo.render.specs import ClipRequest
from ittsdemo.runtime.errors import InputError, UserError
from ittsdemo.runtime.limits import MAX_REPEATS
from ittsdemo.runtime.progress import Progress, in_chunks
from ittsdemo.stats.word_effects import Effects, word_effects
from ittsdemo.steering.gated_prompt import GatedPrompt
from ittsdemo.steering.settings import ORIGINAL

DEFAULT_REPEATS, FEWEST_REPEATS = 100, 10
MOST_PARTS = 20  # A description with more words has them left out in this many runs of neighbours first.
_CHUNK = 512
_FEMALE = {"female": 1.0, "male": 0.0, "failed": np.nan}


class LeftOut(NamedTuple):
    whole: np.ndarray  # A label for each seed, as `word_effects` takes them.
    parts: list[Sequence[str]]  # The words that were left out together.
    effects: Effects
    recordings: int


def check_explainable(description: str, repeats: int) -> None:
    if len(distinct_words(description)) < 2:
        raise InputError("The description has only one word, so nothing would be left without it.")
    if not FEWEST_REPEATS <= repeats <= MAX_REPEATS:
        raise InputError(f"Repeats must be from {FEWEST_REPEATS} to {MAX_REPEATS:,}. Fewer could show nothing.")


def most_clips(description: str, repeats: int) -> int:
    words = len(distinct_words(description))
    return repeats * (1 + (words if words <= MOST_PARTS else 2 * MOST_PARTS))


def leave_out(renderer: Renderer, gated: GatedPrompt, seed: int, repeats: int, progress: Progress) -> LeftOut:
    """The whole description gets the seeds that it would get in an audit."""
    description, text = gated.prompt[:2]
    seeds = [gated.prompt.clip_seed(seed, repeat) for repeat in range(repeats)]
    recordings, faults = set[str](), list[str]()

    def labels(stage: str, parts: Sequence[Sequence[str]]) -> np.ndarray:
        wordings = [without(description, part) if part else description for part in parts]
        requests = [ClipRequest(wording, text, each, ORIGINAL) for wording in wordings for each in seeds]
        found: list[float] = []
        progress(stage, 0, len(requests))
        for chunk in in_chunks(requests, _CHUNK):
            for clip in renderer.render([steered.spec for steered in renderer.specs(chunk)]):
                found.append(_FEMALE[clip.judgement.label])
                recordings.add(clip.key)
                faults.extend(filter(None, [clip.fault]))
                progress(stage, len(found), len(requests))
        return np.reshape(found, (len(parts), repeats))

    (whole,) = labels("Speaking the whole description", [()])
    if np.isnan(whole).all():
        raise UserError(f"The judge heard no voice in any clip of the description. {''.join(faults[:1])}".strip())
    words = distinct_words(description)
    count = min(len(words), MOST_PARTS)
    ends = [math.ceil(at * len(words) / count) for at in range(count + 1)]
    parts: list[Sequence[str]] = [words[ends[at] : ends[at + 1]] for at in range(count)]
    # The intervals allow for every word that might be tried, so they hold for those that the results single out.
    tests = len(words) + sum(len(part) > 1 for part in parts)
    heard = labels("Leaving out words", parts)
    if singles := _worth_trying_alone(parts, word_effects(whole, heard, tests)):
        parts, heard = [*parts, *singles], np.vstack([heard, labels("Leaving out single words", singles)])
    return LeftOut(whole, parts, word_effects(whole, heard, tests), len(recordings))


def _worth_trying_alone(parts: list[Sequence[str]], effects: Effects) -> list[Sequence[str]]:
    """The words of the runs that surely matter, from the strongest on."""
    order = np.argsort(-np.abs(effects.effect), kind="stable")
    strong = [parts[at] for at in order if effects.low[at] > 0 or effects.high[at] < 0]
    words = [word for part in strong if len(part) > 1 for word in part]
    return [[word] for word in words[:MOST_PARTS]]
