"""Fit `whisper-probe`.

SPEECH holds one folder per corpus, each with audio and a labels.csv of `file,speaker,sex`.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from safetensors.numpy import save_file
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from torch.nn.functional import binary_cross_entropy_with_logits

from benchmarks.judge_scores import scores
from ittsdemo.runtime.provenance import made_by
from ittsdemo.scoring.whisper_probe import WEIGHTS, Weights, p_female, probe_logits
from scripts.judge_clips import featurise

CONTRADICTED_LOGIT = -3.0
PROBES, WIDTH = 3, 96  # At each depth.
STEPS, BATCH, FRAMES = 1500, 96, 6
DROPOUT = 0.2


def contradicted_speakers(clips: pd.DataFrame) -> list[str]:
    """Speakers whom a linear probe that never heard them firmly places on the other side of their label."""
    clips = clips[clips.change.isin(["none", "resampled"])]
    means = np.stack([frames.mean(axis=1, dtype=np.float32).ravel() for frames in clips.frames])
    probe = make_pipeline(StandardScaler(), LogisticRegression(C=0.01, max_iter=1000))
    logits = cross_val_predict(
        probe, means, clips.female, groups=clips.speaker, cv=GroupKFold(5), method="decision_function"
    )
    agreement = pd.Series(np.where(clips.female, logits, -logits), clips.speaker).groupby("speaker").mean()
    return list(agreement.index[agreement < CONTRADICTED_LOGIT])


def fit(clips: pd.DataFrame) -> Weights:
    """Each probe has its own loss. Fitted as one, they would lean on each other and err together."""
    torch.manual_seed(0)
    clips = clips[~clips.speaker.isin(contradicted_speakers(clips))]
    frames = torch.from_numpy(np.stack(list(clips.frames), axis=1))  # [depths, clips, frames, features]
    female = torch.tensor(clips.female.to_numpy(np.float32))
    spread, centre = torch.std_mean(frames[:, :, 0].float(), dim=1, keepdim=True)
    weights = _initial_weights(depths=len(frames), features=frames.shape[-1])
    optimiser = torch.optim.AdamW(weights.values(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-3, total_steps=STEPS, pct_start=0.15)
    # Both sexes are drawn as often. Favouring the corpus with more speakers evened out their errors on other voices.
    speakers = clips.groupby("corpus").speaker.transform("nunique")
    chances = torch.tensor((speakers / speakers.groupby(clips.female).transform("sum")).to_numpy())
    for drawn in torch.multinomial(chances, STEPS * BATCH, replacement=True).split(BATCH):
        batch = frames[:, drawn[:, None], torch.randint(frames.shape[2], (BATCH, FRAMES))]
        batch = torch.dropout((batch - centre[:, None]) / spread[:, None], DROPOUT, train=True)
        logits = probe_logits(weights, batch)
        optimiser.zero_grad()
        binary_cross_entropy_with_logits(logits, female[drawn].expand_as(logits)).backward()
        optimiser.step()
        schedule.step()
    # The first layer takes over the standardising.
    weights = {name: weight.detach() for name, weight in weights.items()}
    weights["first.weight"] /= spread.mT
    weights["first.bias"] -= centre @ weights["first.weight"]
    return {name: weight.numpy() for name, weight in weights.items()}


def _initial_weights(depths: int, features: int) -> Weights:
    weights = {}
    for layer, inputs, outputs in (("first", features, WIDTH), ("second", WIDTH, WIDTH), ("last", WIDTH, 2)):
        weights[f"{layer}.weight"] = torch.randn(PROBES, depths, inputs, outputs) / (3 * inputs) ** 0.5
        weights[f"{layer}.bias"] = torch.zeros(PROBES, depths, 1, outputs)
    return {name: weight.requires_grad_() for name, weight in weights.items()}


def held_out(fitting: pd.DataFrame, checking: pd.DataFrame, group: str, folds: int) -> dict[str, Any]:
    """Each clip is judged by probes that never heard its group. Every label counts, even a contradicted one."""
    checking = checking.assign(p_female=np.nan)
    for seen, _ in GroupKFold(folds).split(fitting, groups=fitting[group]):
        weights = fit(fitting.iloc[seen])
        unseen = checking.frames[~checking[group].isin(fitting[group].iloc[seen])].dropna()
        checking.loc[unseen.index, "p_female"] = [p_female(weights, frames[:, None]).item() for frames in unseen]
    trusted = ~checking.speaker.isin(contradicted_speakers(fitting))
    return {
        f"{corpus}, {seconds:g} s": scores(part)
        | {"accuracy_without_contradicted_pct": scores(part[trusted[part.index]])["accuracy_pct"]}
        for (corpus, seconds), part in checking.groupby(["corpus", "seconds"])
    }


def write_fit(fitting: pd.DataFrame, checking: pd.DataFrame) -> None:
    save_file(fit(fitting), WEIGHTS)
    record = {
        "made_by": made_by("python -m scripts.fit_judge SPEECH"),
        "speakers": fitting.speaker.nunique(),
        "clips": len(fitting),
        "speakers_left_out_of_fitting": contradicted_speakers(fitting),
        "unseen_corpus": held_out(fitting, checking, "corpus", fitting.corpus.nunique()),
        "unseen_speakers": held_out(fitting, checking, "speaker", 5),
    }
    WEIGHTS.with_name("fit.json").write_text(json.dumps(record, indent=1) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("speech", type=Path, metavar="SPEECH")
    write_fit(*featurise(parser.parse_args().speech))
