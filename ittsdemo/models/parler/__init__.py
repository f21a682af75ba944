"""Parler-TTS: token-level conditioning on a frozen Flan-T5."""

from functools import partial
from importlib.util import find_spec

from ittsdemo.models.parler.speakers import SPEAKERS
from ittsdemo.models.protocol import Model, ModelCard
from ittsdemo.prompts.transcript import spoken
from ittsdemo.runtime.errors import LoadError
from ittsdemo.runtime.progress import Progress

STREAM = "description"


def _is_installed() -> bool:
    return find_spec("parler_tts") is not None


def _load(source: str, revision: str | None, card: ModelCard, progress: Progress) -> Model:
    if not _is_installed():
        raise LoadError(f'{card.name} needs the extra ittsdemo[parler]: in a clone, run pip install ".[parler]".')
    from ittsdemo.models.parler.adapter import Parler
    from ittsdemo.models.parler.checkpoint import open_checkpoint
    from ittsdemo.models.parler.first_load import load_checked

    return Parler(card, load_checked(partial(open_checkpoint, source, revision, progress), progress))


def _card(name: str, about: str, source: str, revision: str | None = None, alpha: float | None = None) -> ModelCard:
    return ModelCard(
        name=name,
        about=about,
        loader=partial(_load, source, revision),
        streams=(STREAM,),
        max_text_chars=250,  # About 15 s. Parler cuts longer speech short.
        prepare_text=spoken,  # It misreads digits, and drops the last word of a text that has no final stop.
        uses_gpu=True,
        is_set_up=_is_installed,
        speaker_names=SPEAKERS,
        paper_alpha=None if alpha is None else {STREAM: alpha},
    )


def checkpoint_card(source: str) -> ModelCard:
    """Any other Parler checkpoint, by folder or hub id."""
    return _card(source, "A Parler-TTS checkpoint.", source)


MINI = _card(
    "parler-mini",
    "Parler-TTS Mini v1, at the paper's revision. Slow without a GPU.",
    "parler-tts/parler-tts-mini-v1",
    "0392b9451a601e528fd863bbb0598431fee810d9",
    alpha=2.5,
)
LARGE = _card(
    "parler-large",
    "Parler-TTS Large v1, at the paper's revision. Slow without a GPU.",
    "parler-tts/parler-tts-large-v1",
    "50cb4b874c83902f930d7c2e753224c15654f11e",
    alpha=2.0,
)
