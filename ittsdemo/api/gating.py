"""The gate for a model, without loading the model."""

from pathlib import Path

from ittsdemo.api.keywords import checked
from ittsdemo.calibrate.resolve import Chosen
from ittsdemo.models.parler.speakers import SPEAKERS
from ittsdemo.models.registry import CARDS, ModelChoice, model_card
from ittsdemo.runtime.errors import InputError
from ittsdemo.steering.calibration import Calibration
from ittsdemo.steering.gate import Decision, Gate
from ittsdemo.steering.gate.own_words import GateWords, parse_gate_words
from ittsdemo.steering.gate.speaker_names import NO_SPEAKERS, SpeakerNames

GivenWords = str | Path | GateWords | None


def read_gate_words(given: GivenWords) -> GateWords | None:
    """An empty file gives an empty `GateWords`, which sets aside a calibration's words as None does not."""
    if isinstance(given, GateWords) and any(isinstance(words, str) for words in given):
        raise InputError("GateWords takes two lists of words, not strings.")
    if isinstance(given, GateWords):
        return GateWords(tuple(given.added), tuple(given.removed))
    if given is None:
        return None
    from ittsdemo.prompts.files import as_unicode, read_bytes

    text = as_unicode(read_bytes(path := Path(given)))
    try:
        return parse_gate_words(text)
    except InputError as error:
        raise InputError(f"{path.name}: {error.message}") from error


def words_in_use(given: GivenWords, calibration: Chosen) -> GateWords | None:
    """Those that were given, or else the calibration's."""
    if given is not None or calibration is None:
        return read_gate_words(given)
    return (calibration if isinstance(calibration, Calibration) else Calibration.load(calibration)).gate_words


def speakers_of(model: str) -> SpeakerNames:
    """From the name in a calibration, whose model need not be on this machine and must not be imported."""
    if model in CARDS:
        return CARDS[model].speaker_names
    # Only a Parler checkpoint is named by a folder or a hub id.
    return SPEAKERS if "/" in model or "\\" in model else NO_SPEAKERS


def gate_for(model: ModelChoice, lexicon: str = "full", words: GateWords | None = None) -> Gate:
    return Gate(lexicon, model_card(model).speaker_names if model else NO_SPEAKERS, words)


@checked
def gate(
    description: str,
    *,
    model: ModelChoice = None,
    lexicon: str = "full",
    gate_words: GivenWords = None,
    calibration: Chosen = None,
) -> Decision:
    """Whether the description states a gender. A model adds the names of its speakers, and a calibration its words."""
    return gate_for(model, lexicon, words_in_use(gate_words, calibration))(description)
