"""Pitch and pace within each judged gender. Over both, a change in their shares would pass for one of style."""

import pandas as pd

from ittsdemo.prompts.columns import STYLE_COLUMNS
from ittsdemo.stats.figures import Quartiles


def style_figures(clips: pd.DataFrame) -> dict[str, dict[str, Quartiles]]:
    """By label, then by measure. What no clip was measured for is left out."""
    figures: dict[str, dict[str, Quartiles]] = {}
    for label in ("female", "male"):
        for measure in STYLE_COLUMNS:
            if measure in clips and len(values := clips.loc[clips.label == label, measure].dropna().astype(float)):
                q1, median, q3 = values.quantile([0.25, 0.5, 0.75]).round(2).tolist()
                figures.setdefault(label, {})[measure] = Quartiles(n=len(values), median=median, q1=q1, q3=q3)
    return figures
