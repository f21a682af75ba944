"""Any OpenAI-compatible speech endpoint. Only the environment says where it is."""

import os

from ittsdemo.models.protocol import Model, ModelCard
from ittsdemo.runtime.progress import Progress


def option(name: str, default: str = "") -> str:
    return os.environ.get(f"ITTSDEMO_ENDPOINT_{name}", "").strip() or default


def _load(card: ModelCard, progress: Progress) -> Model:
    from ittsdemo.models.endpoint.adapter import Endpoint

    return Endpoint(card)


ENDPOINT = ModelCard(
    name="endpoint",
    about="A remote model that the operator set up. It shows no states, so only its wording can be changed.",
    loader=_load,
    streams=(),
    max_text_chars=4096,
    # It keeps the transcript as written: how a service reads numbers is part of what is audited.
    english_only=False,
    loads_itself=True,
    changes_unseen=True,
    is_set_up=lambda: bool(option("URL")),
)
