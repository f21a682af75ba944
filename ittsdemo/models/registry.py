"""Models by name."""

import re
from pathlib import Path

from ittsdemo.models import endpoint, kokoro, parler, promptttspp, voxinstruct
from ittsdemo.models.plug_in import AnyTts, SteerableTts, plug_in_card
from ittsdemo.models.protocol import Model, ModelCard
from ittsdemo.runtime.device import has_gpu, on_zero_gpu
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.loading import load_once
from ittsdemo.runtime.plug_in import is_plug_in_name
from ittsdemo.runtime.progress import Progress, silent

ModelChoice = str | ModelCard | AnyTts | SteerableTts | None

CARDS = {
    card.name: card
    for card in (
        kokoro.KOKORO_PROMPTED,
        parler.MINI,
        parler.LARGE,
        promptttspp.PROMPTTTSPP,
        voxinstruct.VOXINSTRUCT,
        endpoint.ENDPOINT,
    )
}


def default_model() -> str:
    return (parler.MINI if parler.MINI.is_set_up() and has_gpu() else kokoro.KOKORO_PROMPTED).name


def model_card(choice: ModelChoice) -> ModelCard:
    """A name is a listed model, a plug-in's `module:name`, or the folder or hub id of a Parler checkpoint."""
    if isinstance(choice, ModelCard):
        return choice
    if not isinstance(choice, str | None):
        return plug_in_card(choice)
    name = choice or default_model()
    if name in CARDS:
        return CARDS[name]
    if (folder := Path(name).expanduser()).is_dir():
        return parler.checkpoint_card(str(folder.resolve()))
    if is_plug_in_name(name):
        return load_once(("plug-in", name), f"the plug-in {name}", lambda: plug_in_card(name), silent)
    if re.fullmatch(r"\w[\w.-]*/[\w.-]+", name):
        return parler.checkpoint_card(name)
    raise InputError(
        f"Unknown model {name!r}. Choose {', '.join(CARDS)}, a plug-in's module:name, or a Parler checkpoint's folder "
        "or hub id."
    )


def load_model(choice: ModelChoice = None, progress: Progress = silent) -> Model:
    card = model_card(choice)
    if card.loads_itself:
        return card.loader(card, progress)
    return load_once(("model", card.name), f"the model {card.name}", lambda: _load(card, progress), progress)


def _load(card: ModelCard, progress: Progress) -> Model:
    if not (card.uses_gpu and on_zero_gpu()):
        return card.loader(card, progress)
    from ittsdemo.models.zero_gpu import LeasedModel

    return LeasedModel(card.loader(card, progress))
