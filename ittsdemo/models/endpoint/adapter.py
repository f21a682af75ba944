"""`POST /v1/audio/speech` behind the model protocol."""

import io
import json
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

import openai

from ittsdemo.audio import Audio, read_audio
from ittsdemo.errors import InputError, LoadError, first_line
from ittsdemo.models.endpoint import option
from ittsdemo.models.protocol import Conditioning, ModelCard, SeededModel, Take, Utterance
from ittsdemo.seeds import digest


class Endpoint(SeededModel):
    precision = "unknown"

    def __init__(self, card: ModelCard) -> None:
        self.card = card
        address, self._model, self._key = urlsplit(option("URL")), option("MODEL"), option("KEY")
        if address.scheme not in ("http", "https") or not self._model:
            raise LoadError("Set ITTSDEMO_ENDPOINT_URL (such as http://localhost:8000/v1) and ITTSDEMO_ENDPOINT_MODEL.")
        try:
            self.concurrency = max(1, int(option("CONCURRENCY", "4")))
            self._body: dict[str, Any] = {"voice": option("VOICE", "alloy"), **json.loads(option("EXTRA", "{}"))}
        except (ValueError, TypeError) as error:
            raise LoadError(
                "ITTSDEMO_ENDPOINT_CONCURRENCY must be a whole number, and _EXTRA a JSON object."
            ) from error
        self._description_field, self._seed_field = option("DESCRIPTION_FIELD", "instructions"), option("SEED_FIELD")
        # Left to itself, the client sends the user's OpenAI key, organisation and project to whatever server this is.
        self._client = openai.OpenAI(base_url=address.geturl(), api_key=self._key or "none", timeout=120)
        self._client.organization = self._client.project = None
        # Reports carry this, so it has no password, path or body field: any of them may be a secret.
        request = digest(address.path, self._body, self._description_field, self._seed_field)[:8]
        self.revision = f"{self._model} at {address.netloc.rpartition('@')[2]}, request {request}"

    def encode(self, utterances: Sequence[Utterance]) -> list[Conditioning]:
        return [Conditioning(utterance) for utterance in utterances]

    def speak(self, takes: Sequence[Take]) -> list[Audio]:
        return [self._request(take) for take in takes]

    def _request(self, take: Take) -> Audio:
        description, text = take.conditioning.utterance
        body = self._body | {self._description_field: description}
        if self._seed_field:
            body[self._seed_field] = take.seed % 2**31
        try:
            reply = self._client.audio.speech.create(
                model=self._model, input=text, voice=body["voice"], response_format="wav", extra_body=body
            )
            return read_audio(io.BytesIO(reply.content))
        except InputError:
            return Audio.missing("The endpoint's reply was not audio.")
        except openai.APIError as error:
            cause = str(error).replace(self._key, "[key]") if self._key else str(error)
            message = f"The endpoint failed: {first_line(Exception(cause))}"
            if isinstance(error, openai.BadRequestError | openai.UnprocessableEntityError):
                # It turned down this one prompt. The audit counts that and goes on.
                return Audio.missing(message)
            raise LoadError(f"{message} Check the server and ITTSDEMO_ENDPOINT_*; finished clips are kept.") from None
