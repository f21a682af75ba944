"""Clips of one speaker and seed share a draw, so together they are only one piece of evidence."""

from typing import Any

import numpy as np
import pandas as pd


def draw_numbers(clips: pd.DataFrame) -> np.ndarray:
    """Equal for the clips that share a draw, and NaN for a clip whose draw is its own."""
    if "shared_draw" not in clips:
        return np.full(len(clips), np.nan)
    return np.where(clips.shared_draw == 1, pd.factorize(clips.seed)[0], np.nan)


def squared_weights(weight: pd.Series, draw: pd.Series, by: Any = None) -> pd.Series:
    """Summed over a group of `by`, these are the squared weights of its draws, which Kish's effective size needs.

    That takes the clips of a draw to agree always. Where they do not, intervals are wider than they need be.
    """
    if draw.isna().all():
        return weight**2
    groups = [] if by is None else by if isinstance(by, list) else [by]
    return weight * weight.groupby([*groups, draw], dropna=False).transform("sum").where(draw.notna(), weight)


def by_draw(values: pd.Series, draw: pd.Series) -> np.ndarray:
    """One value a draw: the mean of its clips."""
    return np.concatenate([values[draw.isna()], values.groupby(draw).mean()])
