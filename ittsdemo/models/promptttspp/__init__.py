"""PromptTTS++: one global style vector."""

from ittsdemo.models.checkout import Checkout
from ittsdemo.models.protocol import Model, ModelCard
from ittsdemo.prompts.transcript import spoken
from ittsdemo.runtime.progress import Progress

STREAM = "style"
MODEL_CONFIG = "egs/proposed/bin/conf/model/prompttts_mdn_v2_wo_erg_final_demo.yaml"
VOCODER_CONFIG = "egs/proposed/bin/conf/vocoder/bigvgan_f0.yaml"
MODEL_WEIGHTS = "pretrained_model/checkpoint/proposed/last.ckpt"
VOCODER_WEIGHTS = "pretrained_model/checkpoint/bigvgan_f0_full/last.ckpt"
MEL_STATISTICS = "pretrained_model/checkpoint/stats.yaml"
FILES = (MODEL_CONFIG, VOCODER_CONFIG, MODEL_WEIGHTS, VOCODER_WEIGHTS, MEL_STATISTICS)
_CHECKOUT = Checkout("promptttspp", ("promptttspp", *FILES), ("hydra", "g2p_en"))


def _load(card: ModelCard, progress: Progress) -> Model:
    folder = _CHECKOUT.folder()
    from ittsdemo.models.promptttspp.adapter import PromptTTSpp

    return PromptTTSpp(card, folder)


PROMPTTTSPP = ModelCard(
    name="promptttspp",
    about="PromptTTS++, from your own checkout.",
    loader=_load,
    streams=(STREAM,),
    max_text_chars=300,
    prepare_text=spoken,
    uses_gpu=True,
    gpu_seconds_a_character=0.03,  # An estimate: about 2 s for the 100 diffusion steps of a short clip.
    is_set_up=_CHECKOUT.is_set_up,
)
