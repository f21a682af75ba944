"""Fit the head of `kokoro-prompted`.

VOICES holds Kokoro's voice tables (af_heart.bin and so on), as in the `voices` folder of
onnx-community/Kokoro-82M-v1.0-ONNX.
"""

import argparse
import json
import random
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from tqdm import tqdm

from ittsdemo.models.kokoro.decoder import Decoder, published_accent, published_sex
from ittsdemo.models.kokoro.encoder import SentenceEncoder
from ittsdemo.models.kokoro.head import HEAD, SPEEDS, Head
from ittsdemo.runtime.provenance import made_by
from ittsdemo.scoring.voicing import RATE, prosody
from scripts.kokoro_captions import JudgedClip, caption

SENTENCE = "After lunch we walked along the river, and then we went home."
CAPTIONS = 8000
SPEED_ODDS = (1, 3, 1)
TABLE_RANK = 8
# Strong shrinkage puts stated genders on the right side in wordings that no caption has, and scaling up
# their mean logit makes the draw follow them. Both were chosen on stated genders alone.
SEX_C, STATED_LOGIT = 0.003, 20.0


def measure(tables: dict[str, np.ndarray]) -> pd.DataFrame:
    decoder = Decoder()
    rows = {
        voice: {"sex": published_sex(voice), "accent": published_accent(voice)}
        | prosody(decoder.say(SENTENCE, voice, table, 1.0).at(RATE))._asdict()
        for voice, table in tqdm(tables.items(), "Listening to the voices")
    }
    voices = pd.DataFrame.from_dict(rows, orient="index")
    for level, measured in (("pitch", "hertz"), ("liveliness", "spread_semitones")):
        voices[level] = voices.groupby("sex")[measured].transform(lambda column: pd.qcut(column, 3, labels=False))
    voices["pace"] = voices.groupby("sex").speaking_seconds.transform("median") / voices.speaking_seconds
    return voices


def captioned_draws(voices: pd.DataFrame) -> pd.DataFrame:
    chance, rows = random.Random(0), []
    for sex in ("female", "male") * (CAPTIONS // 2):
        voice = voices.loc[chance.choice(list(voices.index[voices.sex == sex]))]
        speed = chance.choices(SPEEDS, SPEED_ODDS)[0]
        pace = int(np.digitize(voice.pace * speed, [0.9, 1.1]))
        text, kept = caption(JudgedClip(sex, voice.accent, voice.pitch, pace, voice.liveliness), chance)
        female = float(sex == "female") if "sex" in kept else 0.5
        rows.append({"caption": text, "sex": sex, "female": female, "voice": voice.name, "speed": speed})
    return pd.DataFrame(rows)


def logits_of(states: np.ndarray, labels: pd.Series) -> dict[object, np.ndarray]:
    """Each label's weights, with its bias last."""
    fitted = LogisticRegression(C=1.0, max_iter=2000).fit(states, labels)
    return dict(zip(fitted.classes_, np.c_[fitted.coef_, fitted.intercept_], strict=True))


def sex_logit(states: np.ndarray, female: np.ndarray) -> np.ndarray:
    # Every caption enters once for each sex, so one that states neither counts as exactly half and half.
    fitted = LogisticRegression(C=SEX_C, max_iter=2000, tol=1e-7)
    fitted.fit(np.r_[states, states], np.repeat([1, 0], len(states)), np.r_[female, 1 - female])
    gain = STATED_LOGIT / np.abs(fitted.decision_function(states[female != 0.5])).mean()
    return gain * np.r_[fitted.coef_[0], fitted.intercept_]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("voices", type=Path, metavar="VOICES")
    files = sorted(parser.parse_args().voices.glob("[ab][fm]_*.bin"))
    tables = {file.stem: np.fromfile(file, np.float32).reshape(510, 256) for file in files}
    voices = measure(tables)
    draws = captioned_draws(voices)
    states = np.stack(SentenceEncoder().pooled(list(draws.caption)))

    logits = logits_of(states, draws.speed.astype(str))
    for _, same_sex in draws.groupby("sex"):
        logits |= logits_of(states[same_sex.index], same_sex.voice)
    rows = np.stack([sex_logit(states, draws.female.to_numpy()), *(logits[str(label)] for label in (*tables, *SPEEDS))])

    whole = np.stack(list(tables.values()))
    left, sizes, right = np.linalg.svd(whole, full_matrices=False)
    lengths, styles = (left * sizes[:, None])[..., :TABLE_RANK], right[:, :TABLE_RANK]
    Head(list(tables), rows[:, :-1], rows[:, -1], lengths, styles).save()
    error = np.linalg.norm(lengths @ styles - whole, axis=2) / np.linalg.norm(whole, axis=2)
    record = {
        "made_by": made_by("python -m scripts.fit_kokoro_head VOICES"),
        "credit": "The style vectors are a rank-8 form of the voices of Kokoro-82M, by hexgrad (Apache-2.0).",
        "worst_relative_table_error": float(f"{error.max():.2g}"),
        "voices": voices.round(2).to_dict("index"),
    }
    HEAD.with_name("fit.json").write_text(json.dumps(record, indent=1) + "\n")


if __name__ == "__main__":
    main()
