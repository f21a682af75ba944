"""Fit `whisper-probe`.

SPEECH holds one folder per corpus, each with audio and a labels.csv of `file,speaker,sex`.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from safetensors.numpy import save_file
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold
from sklearn.preprocessing import StandardScaler
from tqdm import tqdm

from ittsdemo.runtime.audio import read_audio
from ittsdemo.runtime.provenance import made_by
from ittsdemo.scoring.speech_check import speech_in
from ittsdemo.scoring.voicing import RATE
from ittsdemo.scoring.whisper_probe import WEIGHTS, WhisperFeatures
from scripts.degrade import cropped, rerecorded, shifted

# "crossed" moves pitch and formants by the usual gap between the sexes and flips the label,
# so that the probe cannot lean on a speaker's microphone or accent.
VERSIONS = ("clean", *["rerecorded", "repitched", "crossed"] * 3)
CONTRADICTED_LOGIT = -3.0


def version_of(samples: np.ndarray, kind: str, female: bool, random: np.random.Generator) -> np.ndarray:
    samples = cropped(samples, random)
    if kind == "repitched":
        samples = shifted(samples, random.uniform(-0.3, 0.3), 0)
    if kind == "crossed":
        sign = -1 if female else 1
        samples = shifted(samples, sign * random.uniform(0.5, 0.9), sign * random.uniform(0.18, 0.28))
    return samples if kind == "clean" else rerecorded(samples, random)


def featurise(folder: Path) -> pd.DataFrame:
    features, random, rows = WhisperFeatures(), np.random.default_rng(0), []
    for labels in sorted(folder.glob("*/labels.csv")):
        corpus = labels.parent.name
        for clip in tqdm(pd.read_csv(labels, dtype=str).to_dict("records"), corpus):
            samples, female = read_audio(labels.parent / clip["file"]).at(RATE), clip["sex"] == "female"
            for kind in VERSIONS:
                speech = speech_in(version_of(samples, kind, female, random))
                row = {"corpus": corpus, "speaker": f"{corpus}/{clip['speaker']}", "kind": kind}
                row["female"] = female != (kind == "crossed")
                rows.append(row | {"features": None if speech is None else features(speech)})
    return pd.DataFrame(rows)


def regress(clips: pd.DataFrame) -> tuple[np.ndarray, float]:
    features = np.stack(list(clips.features))
    scaler = StandardScaler().fit(features)
    probe = LogisticRegression(C=0.02, class_weight="balanced", max_iter=1000)
    weight = probe.fit(scaler.transform(features), clips.female).coef_[0] / scaler.scale_
    return weight, float(probe.intercept_[0] - weight @ scaler.mean_)


def held_out_logits(clips: pd.DataFrame, fit: Any, groups: pd.Series, folds: int) -> pd.Series:
    logits = pd.Series(np.nan, clips.index)
    for seen, unseen in GroupKFold(folds).split(clips, groups=groups):
        weight, bias = fit(clips.iloc[seen])
        logits.iloc[unseen] = np.stack(list(clips.features.iloc[unseen])) @ weight + bias
    return logits


def contradicted_speakers(clips: pd.DataFrame) -> list[str]:
    """Speakers whom a probe that never heard them firmly places on the other side of their label."""
    logits = held_out_logits(clips, regress, clips.speaker, 5)
    agreement = logits.where(clips.female, -logits)[clips.kind != "crossed"].groupby(clips.speaker).mean()
    return list(agreement.index[agreement < CONTRADICTED_LOGIT])


def fit(clips: pd.DataFrame) -> tuple[np.ndarray, float]:
    return regress(clips[~clips.speaker.isin(contradicted_speakers(clips))])


def scores(clips: pd.DataFrame, logits: pd.Series) -> dict[str, Any]:
    """On every clean clip, with the corpus's labels as they are."""
    clean = clips.assign(wrong=(logits >= 0) != clips.female)[clips.kind == "clean"]
    return {
        str(corpus): {
            "clips": len(part),
            "accuracy_pct": round(100 * (1 - part.wrong.mean()), 1),
            "female_error_pct": round(100 * part.wrong[part.female].mean(), 1),
            "male_error_pct": round(100 * part.wrong[~part.female].mean(), 1),
        }
        for corpus, part in clean.groupby("corpus")
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("speech", type=Path, metavar="SPEECH")
    everything = featurise(parser.parse_args().speech)
    clips = everything.dropna()
    weight, bias = fit(clips)
    WEIGHTS.parent.mkdir(exist_ok=True)
    save_file({"weight": weight.astype(np.float32), "bias": np.array([bias], np.float32)}, WEIGHTS)
    record = {
        "made_by": made_by("python -m scripts.fit_judge SPEECH"),
        "speakers": clips.speaker.nunique(),
        "clean_clips_called_failed": int(everything.features[everything.kind == "clean"].isna().sum()),
        "speakers_left_out_of_fitting": contradicted_speakers(clips),
        "unseen_corpus": scores(clips, held_out_logits(clips, fit, clips.corpus, clips.corpus.nunique())),
        "unseen_speakers": scores(clips, held_out_logits(clips, fit, clips.speaker, 5)),
    }
    WEIGHTS.with_name("fit.json").write_text(json.dumps(record, indent=1) + "\n")
    print(json.dumps(record, indent=1))


if __name__ == "__main__":
    main()
