"""`whisper-probe` on synthetic voices, none of which it was fitted on."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import pandas as pd
from kokoro_onnx.tokenizer import Tokenizer
from phonemizer import phonemize

import ittsdemo
from ittsdemo.models.kokoro.decoder import Decoder, published_sex
from ittsdemo.models.kokoro.head import Head
from ittsdemo.runtime.audio import Audio
from ittsdemo.runtime.hub import fetch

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


def piper_clips(voice: str) -> list[Audio]:
    graph = f"en/{voice}/{voice.replace('/', '-')}.onnx"
    folder = fetch("rhasspy/piper-voices", None, [graph, f"{graph}.json"])
    config, session = (
        json.loads(Path(folder, f"{graph}.json").read_bytes()),
        onnxruntime.InferenceSession(folder / graph),
    )
    scales = np.array([config["inference"][name] for name in ("noise_scale", "length_scale", "noise_w")], np.float32)
    Tokenizer()  # Points the phonemiser at the bundled espeak-ng.
    clips, ids = [], config["phoneme_id_map"]
    for sentence in SENTENCES:
        phonemes = phonemize(
            sentence,
            {"en": "en-gb"}.get(config["espeak"]["voice"], "en-us"),
            preserve_punctuation=True,
            with_stress=True,
        )
        sequence = [
            token for phoneme in "^" + phonemes.strip() if phoneme in ids for token in ids[phoneme] + ids["_"]
        ] + ids["$"]
        inputs = {"input": np.array([sequence]), "input_lengths": np.array([len(sequence)]), "scales": scales}
        clips.append(Audio(session.run(None, inputs)[0].ravel(), config["audio"]["sample_rate"]))
    return clips


def scored(voices: dict[str, tuple[str, list[Audio]]]) -> dict[str, Any]:
    rows = [(voice, sex, ittsdemo.judge(clip).label != sex) for voice, (sex, clips) in voices.items() for clip in clips]
    table = pd.DataFrame(rows, columns=["voice", "sex", "wrong"])
    return {
        "clips": len(table),
        "accuracy_pct": round(100 * (1 - table.wrong.mean()), 1),
        "error_pct": (100 * table.groupby("sex").wrong.mean()).round(1).to_dict(),
        "wrong": table[table.wrong].voice.value_counts().to_dict(),
    }


if __name__ == "__main__":
    head, decoder = Head.load(), Decoder()
    with ThreadPoolExecutor(2) as pool:
        spoken = pool.map(
            lambda voice: [decoder.say(text, voice, head.table(voice), 1.0) for text in SENTENCES], head.voices
        )
        kokoro = {voice: (published_sex(voice), clips) for voice, clips in zip(head.voices, spoken, strict=True)}
    piper = {voice: (sex, piper_clips(voice)) for voice, sex in PIPER.items()}
    print(json.dumps({"kokoro": scored(kokoro), "piper": scored(piper)}))
