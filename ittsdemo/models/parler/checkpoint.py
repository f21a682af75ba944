"""Finding and opening a Parler checkpoint with `parler-tts`."""

import json
import logging
import warnings
from pathlib import Path
from typing import Any, NamedTuple

from transformers import AutoTokenizer
from transformers.modeling_utils import no_init_weights

from ittsdemo.models.parler.weights import fill_weights
from ittsdemo.models.upstream import content_hash
from ittsdemo.runtime.errors import LoadError
from ittsdemo.runtime.hub import fetch, files_in
from ittsdemo.runtime.progress import Progress

TEMPERATURE = 0.8  # The paper samples at this temperature.


class Checkpoint(NamedTuple):
    network: Any
    description_tokenizer: Any
    transcript_tokenizer: Any
    revision: str


def open_checkpoint(source: str, revision: str | None, progress: Progress) -> Checkpoint:
    local = Path(source).is_dir()
    # The config comes first, so that the wrong kind of model is turned down before its weights are fetched.
    config = (Path(source) if local else fetch(source, revision, ["config.json"], progress)) / "config.json"
    if not config.is_file() or json.loads(config.read_bytes()).get("model_type") != "parler_tts":
        raise LoadError(f"{source} is not a Parler-TTS checkpoint: it has no config.json of model_type parler_tts.")
    folder = config.parent
    if not local:
        fetch(source, folder.name, files_in(source, folder.name, (".json", ".model", ".safetensors")), progress)
    # The package logs three whole configs as warnings on every load.
    logging.getLogger("parler_tts").setLevel(logging.ERROR)
    # The package warns about the old parts of torch that it uses.
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        from parler_tts import ParlerTTSForConditionalGeneration

        # It would spend half of the load on drawing weights, all of which `fill_weights` replaces.
        with no_init_weights():
            network = ParlerTTSForConditionalGeneration.from_pretrained(folder)
    if missing := fill_weights(network, folder):
        raise LoadError(f"{source} lacks the weight {missing[0]}, so its speech would be noise.")
    network.generation_config.temperature = TEMPERATURE
    transcripts = AutoTokenizer.from_pretrained(folder)
    # From v1.1 on, transcripts have a vocabulary of their own and descriptions keep the encoder's.
    encoder = network.config.text_encoder
    shared = network.config.vocab_size == encoder.vocab_size
    descriptions = AutoTokenizer.from_pretrained(folder if shared else encoder._name_or_path)
    return Checkpoint(network.eval(), descriptions, transcripts, _content_hash(folder) if local else folder.name)


def _content_hash(folder: Path) -> str:
    endings = (".safetensors", ".bin", "config.json", "tokenizer.json")
    return content_hash(path for path in sorted(folder.iterdir()) if path.name.endswith(endings))
