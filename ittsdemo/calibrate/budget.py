"""How a calibration shares out its clips."""

from typing import NamedTuple

DEFAULT_CLIPS, FEWEST_CLIPS, MOST_CLIPS = 2000, 500, 1_000_000
_FEWEST_TRANSCRIPTS = 2


class Budget(NamedTuple):
    clips: int = DEFAULT_CLIPS

    def share(self, by_default: int, most: int = MOST_CLIPS) -> int:
        """A step that takes `by_default` clips of the default budget grows with the budget, up to `most`."""
        return min(most, by_default * self.clips // DEFAULT_CLIPS)

    @property
    def quality_clips(self) -> int:
        return self.share(60, most=150)

    @property
    def transcripts(self) -> int:
        """How many of the built-in ones a model with a fixed set of voices says in every voice."""
        return max(_FEWEST_TRANSCRIPTS, self.share(_FEWEST_TRANSCRIPTS))
