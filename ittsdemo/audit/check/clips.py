"""Making a check's clips a few at a time, so that a part can stop once it is decided."""

from collections.abc import Iterator, Mapping

from ittsdemo.audit.check.result import CheckedClip
from ittsdemo.render.renderer import Renderer
from ittsdemo.render.specs import ClipRequest
from ittsdemo.runtime.progress import Progress, in_chunks
from ittsdemo.scoring.judge import Judgement
from ittsdemo.scoring.quality import Scorer

_AT_ONCE = 6  # Enough to gain from a batch, and few to waste.


def checked_clips(
    renderer: Renderer, requests: Mapping[str, ClipRequest], stage: str, progress: Progress, wer: Scorer | None = None
) -> Iterator[CheckedClip]:
    """`requests` are by the clips' names. No clip is being made while the iterator is not read."""
    progress(stage, done := 0, len(requests))
    for names in in_chunks(list(requests), _AT_ONCE):
        specs, made = renderer.specs([requests[name] for name in names]), []
        clips = renderer.render([each.spec for each in specs], [wer] if wer else [], audio=True)
        for name, (spec, alpha), clip in zip(names, specs, clips, strict=True):
            judgement, audio = (Judgement(None, clip.fault), None) if clip.fault else (clip.judgement, clip.audio)
            score = clip.scores[0] if wer else None
            made.append(CheckedClip(name, *spec.conditioning.utterance, alpha, judgement, score, audio))
            progress(stage, done := done + 1, len(requests))
        yield from made
