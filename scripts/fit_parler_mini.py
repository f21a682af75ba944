"""Fit Parler Mini's direction from google/flan-t5-large, which is its frozen encoder."""

from transformers import AutoTokenizer, T5EncoderModel

from ittsdemo.calibrate.anchor_states import anchor_states
from ittsdemo.calibrate.resolve import SHIPPED, direction_only
from ittsdemo.cli.terminal import ProgressBars
from ittsdemo.models.parler import MINI
from ittsdemo.models.parler.encoder import DescriptionEncoder
from ittsdemo.runtime.hub import fetch
from ittsdemo.runtime.progress import Progress

REPO, REVISION = "google/flan-t5-large", "0613663d0d48ea86ba8cb3d7a44f0f65dc596a2a"
FILES = ("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json")


def flan_t5_large() -> DescriptionEncoder:
    folder = fetch(REPO, REVISION, FILES)
    t5 = T5EncoderModel.from_pretrained(folder).eval()
    return DescriptionEncoder(MINI, AutoTokenizer.from_pretrained(folder), t5, None, f"{REPO}@{REVISION}")


if __name__ == "__main__":
    anchors = anchor_states(encoder := flan_t5_large(), progress=Progress(ProgressBars()))
    calibration = direction_only(encoder, "python -m scripts.fit_parler_mini", anchors)
    calibration.replace(notes=[calibration.caveat]).save(SHIPPED / f"{MINI.name}.json")
