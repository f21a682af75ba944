"""How fast a model speaks on this machine, for estimates."""

from collections.abc import Mapping

from ittsdemo.models.protocol import ModelCard
from ittsdemo.runtime.cache import open_cache


def _seconds_a_character(card: ModelCard) -> float | None:
    stored = open_cache("scores").get(f"pace {card.name}")
    return float(stored) if stored else card.seconds_a_character


def note_pace(card: ModelCard, seconds_a_character: float) -> None:
    smoothed = 0.8 * (_seconds_a_character(card) or seconds_a_character) + 0.2 * seconds_a_character
    open_cache("scores").put(f"pace {card.name}", str(smoothed).encode())


def estimate_seconds(card: ModelCard, clips_by_transcript: Mapping[str, int]) -> float | None:
    """With nothing cached. None for a model that was never timed here."""
    pace = _seconds_a_character(card)
    distinct = {text: min(clips, card.clips_a_transcript or clips) for text, clips in clips_by_transcript.items()}
    return pace and pace * sum(len(text) * clips for text, clips in distinct.items())
