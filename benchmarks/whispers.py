"""`whisper-probe` on simulated whispers, made from one clip of each speaker of a CORPUS.

A CORPUS is a folder with audio and a labels.csv of `file,speaker,sex`.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import linalg, signal

from benchmarks.judge_scores import scores
from ittsdemo.runtime.audio import Audio, read_audio
from ittsdemo.runtime.progress import silent
from ittsdemo.scoring import whisper_probe
from ittsdemo.scoring.judge import load_judge
from ittsdemo.scoring.signals import Signals
from ittsdemo.scoring.voicing import RATE

_FRAME, _ORDER, _SECONDS = 480, 18, 4


def whispered(samples: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Noise through each frame's linear-prediction filter. Unlike a real whisper, it keeps the formants in place."""
    window, result = signal.windows.hann(_FRAME, sym=False), np.zeros(len(samples))
    emphasised = signal.lfilter([1, -0.95], 1, samples)
    for start in range(0, len(samples) - _FRAME, _FRAME // 2):
        frame = emphasised[start : start + _FRAME] * window
        lags = np.correlate(frame, frame, "full")[_FRAME - 1 : _FRAME + _ORDER]
        lags[0] += 1e-9
        # A whisper's formants are broader than a voice's.
        poles = linalg.solve_toeplitz(lags[:-1], lags[1:]) * 0.98 ** np.arange(1, _ORDER + 1)
        noise = signal.lfilter([1], [1, *-poles], random.normal(size=_FRAME))
        result[start : start + _FRAME] += window * noise * frame.std() / noise.std()
    return (0.5 * result / np.abs(result).max()).astype(np.float32)


def measured(folder: Path) -> dict[str, object]:
    """`forced` is what the probe would say if the check for a voice let every whisper through."""
    judge, probe, random = load_judge(), whisper_probe.load(silent), np.random.default_rng(0)
    listed = pd.read_csv(folder / "labels.csv", dtype=str).drop_duplicates("speaker")
    whispers = (whispered(read_audio(folder / file, _SECONDS).at(RATE), random) for file in listed.file)
    both = [(judge(Audio(whisper, RATE)).p_female, *probe.p_female(Signals.of([whisper]))) for whisper in whispers]
    table = pd.DataFrame(both, columns=["judged", "forced"], dtype=float)
    table["female"] = (listed.sex == "female").to_numpy()
    return {
        "failed": int(table.judged.isna().sum()),
        "forced": scores(table.assign(p_female=table.forced)),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, nargs="+", metavar="CORPUS")
    print(json.dumps({folder.name: measured(folder) for folder in parser.parse_args().corpora}, indent=1))
