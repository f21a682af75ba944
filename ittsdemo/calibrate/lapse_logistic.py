"""Logistic regression on labels that are sometimes wrong however sure the model is.

A judge mislabels a few voices at any α. A plain fit would flatten its slope to explain them.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

_LARGEST_LAPSE = 0.2


class Labels(NamedTuple):
    row: np.ndarray  # Which row of features each label has.
    steps: np.ndarray
    female: np.ndarray

    def where(self, chosen: np.ndarray) -> "Labels":
        return Labels(*(column[chosen] for column in self))


class Curve(NamedTuple):
    """P(female) = floor + (ceiling − floor) · σ(features · weights + bias + slope · steps)"""

    weights: np.ndarray
    bias: float
    slope: float
    floor: float
    ceiling: float

    def rate(self, features: np.ndarray, labels: Labels) -> np.ndarray:
        logits = (features @ self.weights)[labels.row] + self.bias + self.slope * labels.steps
        return self.floor + (self.ceiling - self.floor) * expit(logits)

    def loss(self, features: np.ndarray, labels: Labels) -> float:
        rate = self.rate(features, labels)
        return -float(np.log(np.where(labels.female, rate, 1 - rate)).sum())

    def logit_at(self, rate: float) -> float:
        return float(logit(np.clip((rate - self.floor) / (self.ceiling - self.floor), 0.01, 0.99)))


def fit_curve(features: np.ndarray, labels: Labels, penalty: float = 1.0) -> Curve:
    """Ridge-penalised in the weights alone."""
    scale = max(float(labels.steps.std()), 1e-6)

    def curve(parameters: np.ndarray) -> Curve:
        bias, slope, below, above = parameters[-4:]
        return Curve(parameters[:-4], bias, slope / scale, _lapse(below), 1 - _lapse(above))

    def loss_and_gradient(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        fit = curve(parameters)
        rate, span = fit.rate(features, labels), fit.ceiling - fit.floor
        by_rate, inner = (rate - labels.female) / (rate * (1 - rate)), (rate - fit.floor) / span
        by_logit = by_rate * span * inner * (1 - inner)
        by_weights = np.bincount(labels.row, by_logit, len(features)) @ features + penalty * fit.weights
        by_lapses = (
            np.array([by_rate @ (1 - inner), -by_rate @ inner])
            * _LARGEST_LAPSE
            * expit(parameters[-2:])
            * expit(-parameters[-2:])
        )
        value = fit.loss(features, labels) + penalty * fit.weights @ fit.weights / 2
        return value, np.r_[by_weights, by_logit.sum(), by_logit @ labels.steps / scale, by_lapses]

    start = np.r_[np.zeros(features.shape[1]), 0, -1, -2, -2]
    return curve(minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options={"maxiter": 500}).x)


def _lapse(parameter: float) -> float:
    return 1e-6 + _LARGEST_LAPSE * float(expit(parameter))
