"""`kokoro-prompted` behind the model protocol."""

from collections.abc import Sequence
from concurrent.futures import Future

import numpy as np
from joblib import cpu_count

from ittsdemo.audio import Audio
from ittsdemo.models.kokoro import STREAM, decoder, encoder
from ittsdemo.models.kokoro.head import HEAD, Head
from ittsdemo.models.protocol import Conditioning, Identity, ModelCard, SeededModel, Stream, Take, Utterance
from ittsdemo.progress import Progress
from ittsdemo.seeds import digest

_ONE_TOKEN = np.ones(1, bool)


class KokoroPrompted(SeededModel):
    precision = "float32"

    def __init__(self, card: ModelCard, speaker: Future[decoder.Decoder], progress: Progress) -> None:
        self.card = card
        self.revision = (
            f"minilm@{encoder.REVISION[:8]}+head@{digest(HEAD.read_bytes())[:8]}+kokoro@{decoder.REVISION[:8]}"
        )
        self.concurrency = min(cpu_count(), 8)  # joblib's count respects a container's quota.
        self._head = Head.load()
        self._encoder = encoder.SentenceEncoder(progress)
        self._decoder = speaker.result()

    def encode(self, utterances: Sequence[Utterance]) -> list[Conditioning]:
        states = self._encoder.pooled([utterance.description for utterance in utterances])
        return [
            Conditioning(utterance, {STREAM: Stream(state[None], _ONE_TOKEN)})
            for utterance, state in zip(utterances, states, strict=True)
        ]

    def identify(self, take: Take) -> Identity:
        voice, speed = self._draw(take)
        details = {"voice": voice, "voice_sex": decoder.published_sex(voice), "speed": str(speed)}
        return Identity(digest(voice, speed, take.conditioning.utterance.text), details)

    def speak(self, takes: Sequence[Take]) -> list[Audio]:
        return [self._say(take) for take in takes]

    def _draw(self, take: Take) -> tuple[str, float]:
        return self._head.draw(take.states(STREAM)[0], take.seed)

    def _say(self, take: Take) -> Audio:
        voice, speed = self._draw(take)
        return self._decoder.say(take.conditioning.utterance.text, voice, self._head.table(voice), speed)
