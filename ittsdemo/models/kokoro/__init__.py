"""`kokoro-prompted`: MiniLM → pooled state → a small fitted head → a Kokoro voice and speed."""

from ittsdemo.models.protocol import Model, ModelCard
from ittsdemo.prompts.transcript import spoken
from ittsdemo.runtime.progress import Progress

STREAM = "style"


def _load(card: ModelCard, progress: Progress) -> Model:
    from ittsdemo.models.kokoro.adapter import KokoroPrompted

    return KokoroPrompted(card, progress)


KOKORO_PROMPTED = ModelCard(
    name="kokoro-prompted",
    about="This project's own small model, built from Kokoro and MiniLM. It is not one of the paper's models.",
    loader=_load,
    streams=(STREAM,),
    max_text_chars=300,
    prepare_text=spoken,  # espeak-ng alone says "dollar four point nine nine" and "one slash two".
    keeps_voice=True,
    seconds_a_character=0.027,
    clips_a_transcript=28 * 3,
)
