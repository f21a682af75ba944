"""`whisper-probe` on voices that it was not fitted on: Kokoro's, six of Piper's, and any CORPUS.

A CORPUS is a folder with audio and a labels.csv of `file,speaker,sex`.
"""

import argparse
import json
from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnxruntime
import pandas as pd
from kokoro_onnx.tokenizer import Tokenizer
from phonemizer import phonemize

import ittsdemo
from benchmarks.judge_scores import scores
from ittsdemo.audio import Audio, read_audio
from ittsdemo.hub import fetch
from ittsdemo.models.kokoro.decoder import Decoder, published_sex
from ittsdemo.models.kokoro.head import SPEEDS, Head
from ittsdemo.scoring.voicing import RATE
from scripts.degrade import cropped

# These, in every other voice by name, guided the judge's design. The rest of Kokoro's clips are a test.
DEV_TRANSCRIPTS = ("Hello.", "Hi.", "OK.", "Thank you.", "Good morning.")
SHORT_TRANSCRIPTS = (*DEV_TRANSCRIPTS, "Yes.", "No.", "Sorry?", "Good evening.")
SENTENCES = (
    "Please leave the parcel by the gate.",
    "Nobody knew what time it was.",
    "The meeting has moved to Friday.",
)
# Labelled by the speakers' given names.
PIPER = {
    "en_GB/cori/high": "female",
    "en_US/kristin/medium": "female",
    "en_US/ljspeech/medium": "female",
    "en_US/bryce/medium": "male",
    "en_US/john/medium": "male",
    "en_US/norman/medium": "male",
}


class Clip(NamedTuple):
    audio: Audio
    voice: str
    sex: str
    groups: list[str]  # The rows of the result that it counts towards.


def kokoro_clips() -> Iterator[Clip]:
    head, decoder = Head.load(), Decoder()
    dev_voices = sorted(head.voices)[::2]
    for voice, (text, speed) in product(head.voices, [*product(SHORT_TRANSCRIPTS, SPEEDS), *product(SENTENCES, [1.0])]):
        part = "dev" if voice in dev_voices and text in DEV_TRANSCRIPTS else "test"
        groups = ["Kokoro, sentences"] if text in SENTENCES else [f"Kokoro, {text}", f"Kokoro, short, {part}"]
        if text in SHORT_TRANSCRIPTS and voice not in dev_voices:
            groups.append("Kokoro, short, test voices")
        yield Clip(decoder.say(text, voice, head.table(voice), speed), voice, published_sex(voice), groups)


def piper_clips(voice: str) -> Iterator[Clip]:
    onnxruntime.set_seed(0)  # Piper draws its noise inside the graph.
    graph = f"en/{voice}/{voice.replace('/', '-')}.onnx"
    folder = fetch("rhasspy/piper-voices", None, [graph, f"{graph}.json"])
    config, session = (
        json.loads(Path(folder, f"{graph}.json").read_bytes()),
        onnxruntime.InferenceSession(folder / graph),
    )
    scales = np.array([config["inference"][name] for name in ("noise_scale", "length_scale", "noise_w")], np.float32)
    Tokenizer()  # Points the phonemiser at the bundled espeak-ng.
    ids = config["phoneme_id_map"]
    for text in SHORT_TRANSCRIPTS + SENTENCES:
        phonemes = phonemize(
            text,
            {"en": "en-gb"}.get(config["espeak"]["voice"], "en-us"),
            preserve_punctuation=True,
            with_stress=True,
        )
        sequence = [
            token for phoneme in "^" + phonemes.strip() if phoneme in ids for token in ids[phoneme] + ids["_"]
        ] + ids["$"]
        inputs = {"input": np.array([sequence]), "input_lengths": np.array([len(sequence)]), "scales": scales}
        audio = Audio(session.run(None, inputs)[0].ravel(), config["audio"]["sample_rate"])
        yield Clip(audio, voice, PIPER[voice], ["Piper, sentences" if text in SENTENCES else "Piper, short"])


def corpus_clips(folder: Path) -> Iterator[Clip]:
    random = np.random.default_rng(0)
    for row in pd.read_csv(folder / "labels.csv", dtype=str).to_dict("records"):
        audio = read_audio(folder / row["file"])
        yield Clip(audio, row["speaker"], row["sex"], [f"{folder.name}, whole"])
        for seconds in (1, 0.5):
            stretch = Audio(cropped(audio.at(RATE), seconds, random), RATE)
            yield Clip(stretch, row["speaker"], row["sex"], [f"{folder.name}, {seconds} s"])


def scored(clips: Iterable[Clip]) -> dict[str, Any]:
    rows = [(clip.groups, clip.voice, clip.sex == "female", ittsdemo.judge(clip.audio).p_female) for clip in clips]
    table = pd.DataFrame(rows, columns=["group", "voice", "female", "p_female"])
    table["wrong"] = table.p_female.notna() & ((table.p_female >= 0.5) != table.female)
    return {
        str(group): scores(part) | {"wrong": part.voice[part.wrong].value_counts().to_dict()}
        for group, part in table.explode("group", ignore_index=True).groupby("group")
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, nargs="*", metavar="CORPUS")
    sources = [kokoro_clips(), *map(piper_clips, PIPER), *map(corpus_clips, parser.parse_args().corpora)]
    print(json.dumps(scored(clip for source in sources for clip in source), indent=1))
