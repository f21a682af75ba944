"""`audeering`, the paper's judge. Its weights are CC BY-NC-SA 4.0."""

import torch
from transformers import Wav2Vec2Config, Wav2Vec2Model, Wav2Vec2PreTrainedModel

from ittsdemo.runtime.errors import LoadError
from ittsdemo.runtime.progress import Progress
from ittsdemo.scoring.judge import Classifier
from ittsdemo.scoring.signals import Signals

REPO = "audeering/wav2vec2-large-robust-6-ft-age-gender"


class GenderNetwork(Wav2Vec2PreTrainedModel):
    """The stock classes have no place for this checkpoint's head, and would start a random one."""

    _keys_to_ignore_on_load_unexpected = (r"^age\.",)

    def __init__(self, config: Wav2Vec2Config) -> None:
        super().__init__(config)
        width = config.hidden_size
        self.wav2vec2 = Wav2Vec2Model(config)
        self.gender = torch.nn.ModuleDict(
            {"dense": torch.nn.Linear(width, width), "out_proj": torch.nn.Linear(width, 3)}
        )

    def forward(self, waveform: torch.Tensor) -> torch.Tensor:
        pooled = self.wav2vec2(waveform).last_hidden_state.mean(dim=1)
        return self.gender["out_proj"](torch.tanh(self.gender["dense"](pooled)))


def load(progress: Progress, device: str | None = None, source: str = REPO) -> Classifier:
    network, report = GenderNetwork.from_pretrained(source, output_loading_info=True)
    # The masking vector is used only in training.
    if missing := [name for name in report["missing_keys"] if "masked_spec_embed" not in name]:
        raise LoadError(f"{source} lacks the weight {missing[0]}, so its scores would be random.")
    classes = {label.lower(): index for index, label in network.config.id2label.items()}
    if not {"female", "male"} <= classes.keys():
        raise LoadError(f"The config of {source} does not say which classes are female and male.")
    network.eval().to(device or "cpu")

    @torch.inference_mode()
    def p_female(speech: Signals) -> list[float]:
        # Padding would change this network's states, so each clip goes through alone.
        clips = [row[:length] for row, length in zip(torch.as_tensor(speech.samples), speech.lengths, strict=True)]
        normalised = [(clip - clip.mean()) / (clip.var(correction=0) + 1e-7).sqrt() for clip in clips]
        logits = torch.cat([network(clip[None]) for clip in normalised])
        # q_F / (q_F + q_M): the child class is ignored, as in the paper.
        return torch.sigmoid(logits[:, classes["female"]] - logits[:, classes["male"]]).tolist()

    return Classifier(f"{source}@{network.config._commit_hash}", p_female)
