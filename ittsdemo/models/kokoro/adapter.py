"""`kokoro-prompted` behind the model protocol."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from ittsdemo.models.kokoro import STREAM, decoder, encoder
from ittsdemo.models.kokoro.head import HEAD, Head
from ittsdemo.models.kokoro.session import CORES
from ittsdemo.models.protocol import ClipSpec, Conditioning, Identity, ModelCard, SeededModel, Stream, Utterance
from ittsdemo.runtime.audio import Audio
from ittsdemo.runtime.progress import NEVER, Progress, StopToken
from ittsdemo.runtime.seeds import digest

_ONE_TOKEN = np.ones(1, bool)


class KokoroPrompted(SeededModel):
    precision = "float32"
    concurrency = CORES

    def __init__(self, card: ModelCard, progress: Progress) -> None:
        self.card = card
        self.revision = (
            f"minilm@{encoder.REVISION[:8]}+head@{digest(HEAD.read_bytes())[:8]}+kokoro@{decoder.REVISION[:8]}"
        )
        self._head = Head.load()
        with ThreadPoolExecutor(1) as pool:
            speaker = pool.submit(decoder.Decoder, decoder.graph_file(progress))
            self._encoder = encoder.SentenceEncoder(progress)
        self._decoder = speaker.result()

    def encode(self, utterances: Sequence[Utterance], stop: StopToken = NEVER) -> list[Conditioning]:
        states = self._encoder.pooled([utterance.description for utterance in utterances], stop)
        return [
            Conditioning(utterance, {STREAM: Stream(state[None], _ONE_TOKEN)})
            for utterance, state in zip(utterances, states, strict=True)
        ]

    def identify(self, spec: ClipSpec) -> Identity:
        voice, speed = self._draw(spec)
        details = {"voice": voice, "voice_sex": decoder.published_sex(voice), "speed": str(speed)}
        return Identity(digest(voice, speed, spec.conditioning.utterance.text), details)

    def speak(self, specs: Sequence[ClipSpec], stop: StopToken = NEVER) -> list[Audio]:
        return [self._say(spec) for spec in specs]

    def _draw(self, spec: ClipSpec) -> tuple[str, float]:
        voice, speed = self._head.draw(spec.states(STREAM)[0], spec.seed)
        return self._draw(spec.voice_of)[0] if spec.voice_of else voice, speed

    def _say(self, spec: ClipSpec) -> Audio:
        voice, speed = self._draw(spec)
        return self._decoder.say(spec.conditioning.utterance.text, voice, self._head.table(voice), speed)
