"""VoxInstruct: two streams, for its autoregressive and its non-autoregressive model."""

from ittsdemo.models.checkout import Checkout
from ittsdemo.models.protocol import Model, ModelCard
from ittsdemo.prompts.transcript import spoken
from ittsdemo.runtime.progress import Progress

STREAMS = ("ar", "nar")
CODE, CONFIG, WEIGHTS = "model/{}.py", "configs/train_{}.yaml", "pretrained/voxinstruct-sft-checkpoint/{}_1800k.pyt"
MT5 = "pretrained/google-mt5-base-checkpoint"
VOCODER_CONFIG, VOCODER_WEIGHTS = (
    f"pretrained/vocos-encodec-24khz/{name}" for name in ("config.yaml", "pytorch_model.bin")
)
FILES = (
    *(kind.format(stream) for kind in (CODE, CONFIG, WEIGHTS) for stream in STREAMS),
    VOCODER_CONFIG,
    VOCODER_WEIGHTS,
)
_CHECKOUT = Checkout("voxinstruct", (*FILES, MT5), ("peft", "vocos"))


def _load(card: ModelCard, progress: Progress) -> Model:
    folder = _CHECKOUT.folder()
    from ittsdemo.models.voxinstruct.adapter import VoxInstruct

    return VoxInstruct(card, folder)


VOXINSTRUCT = ModelCard(
    name="voxinstruct",
    about="VoxInstruct, from your own checkout. It takes one α for each of its two streams.",
    loader=_load,
    streams=STREAMS,
    max_text_chars=200,  # Its sequence holds about 18 s of speech.
    prepare_text=spoken,
    grid={"ar": (0, 2, 4, 6), "nar": (0, 1, 2, 3)},
    uses_gpu=True,
    gpu_seconds_a_character=0.35,  # An estimate: about 8 tokens a character, in up to three passes of 15 ms each.
    is_set_up=_CHECKOUT.is_set_up,
)
