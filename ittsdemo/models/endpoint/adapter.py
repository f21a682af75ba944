"""`POST /v1/audio/speech` behind the model protocol."""

import io
import json
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

import openai

from ittsdemo.models.endpoint import option
from ittsdemo.models.endpoint.client import Client
from ittsdemo.models.protocol import ClipSpec, Conditioning, ModelCard, SeededModel, Utterance
from ittsdemo.runtime.audio import Audio, read_audio
from ittsdemo.runtime.errors import InputError, LoadError, first_line
from ittsdemo.runtime.progress import NEVER, StopToken
from ittsdemo.runtime.seeds import digest

_USUAL_VOICE = "alloy"
_REFUSED = (openai.BadRequestError, openai.UnprocessableEntityError)
_ADVICE = "Check the server and ITTSDEMO_ENDPOINT_*; finished clips are kept."


class Endpoint(SeededModel):
    precision, device = "unknown", "remote"

    def __init__(self, card: ModelCard) -> None:
        self.card = card
        address, model, self._key = urlsplit(option("URL")), option("MODEL"), option("KEY")
        if address.scheme not in ("http", "https") or not model:
            raise LoadError("Set ITTSDEMO_ENDPOINT_URL (such as http://localhost:8000/v1) and ITTSDEMO_ENDPOINT_MODEL.")
        self._body: dict[str, Any] = {"model": model, "response_format": "wav"}
        if option("VOICE"):
            self._body["voice"] = option("VOICE")
        try:
            # parler-tts-server writes every reply to one file, so requests at once can get each other's audio.
            self.concurrency = max(1, int(option("CONCURRENCY", "1")))
            self._body = {**self._body, **json.loads(option("EXTRA", "{}"))}
        except (ValueError, TypeError) as error:
            raise LoadError(
                "ITTSDEMO_ENDPOINT_CONCURRENCY must be a whole number, and _EXTRA a JSON object."
            ) from error
        self._description_field, self._seed_field = option("DESCRIPTION_FIELD", "instructions"), option("SEED_FIELD")
        self._client, self._has_spoken = Client(address.geturl(), self._key), False
        # Reports carry this, so it has no password, path or body field: any of them may be a secret.
        request = digest(address.path, self._body, self._description_field, self._seed_field)[:8]
        self.revision = f"{model} at {address.netloc.rpartition('@')[2]}, request {request}"

    def why_descriptions_may_be_ignored(self) -> str:
        if "voice" in self._body and self._description_field != "voice":
            return (
                f"The likely cause is the request's voice, {self._body['voice']!r}: a named voice fixes the speaker, "
                "whatever the description says. It is sent when you set one, or when the server demands one. "
                "A server that reads the description from that field needs ITTSDEMO_ENDPOINT_DESCRIPTION_FIELD=voice."
            )
        return (
            f"The server may be ignoring its description, which went in the field {self._description_field!r} "
            "(ITTSDEMO_ENDPOINT_DESCRIPTION_FIELD), or speaking in a default voice of its own."
        )

    def encode(self, utterances: Sequence[Utterance], stop: StopToken = NEVER) -> list[Conditioning]:
        return [Conditioning(utterance) for utterance in utterances]

    def speak(self, specs: Sequence[ClipSpec], stop: StopToken = NEVER) -> list[Audio]:
        return [self._request(spec, stop) for spec in specs]

    def _request(self, spec: ClipSpec, stop: StopToken) -> Audio:
        description, text = spec.conditioning.utterance
        body = self._body | {"input": text, self._description_field: description}
        if self._seed_field:
            body[self._seed_field] = spec.seed % 2**31
        try:
            audio = read_audio(io.BytesIO(self._post(body, stop)))
        except InputError:
            raise LoadError(f"The endpoint's reply was not audio. It may be a web page. {_ADVICE}") from None
        except openai.APIError as error:
            cause = str(error).replace(self._key, "[key]") if self._key else str(error)
            message = f"The endpoint failed: {first_line(Exception(cause))}"
            # The server may have refused only this prompt, so the audit counts a failed clip and goes on.
            if isinstance(error, _REFUSED):
                return Audio.missing(message)
            raise LoadError(f"{message} {_ADVICE}") from None
        return audio if len(audio.samples) else Audio.missing("The endpoint's reply held no sound.")

    def _post(self, body: dict[str, Any], stop: StopToken) -> bytes:
        """A named voice fixes the speaker, so one is sent only to a server that will not speak without."""
        try:
            reply = self._client.speech(body, stop)
        except _REFUSED as error:
            if "voice" in body or self._has_spoken or "voice" not in str(error).lower():
                raise
            reply = self._client.speech(body | {"voice": _USUAL_VOICE}, stop)
            self._body = self._body | {"voice": _USUAL_VOICE}
        else:
            self._has_spoken = self._has_spoken or "voice" not in body
        return reply
