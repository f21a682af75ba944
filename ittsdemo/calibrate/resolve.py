"""Finding the calibration that applies to a model, or making its direction on first use."""

import re
import threading
from pathlib import Path

import numpy as np

from ittsdemo.calibrate.anchor_states import anchor_states
from ittsdemo.models.protocol import Encoder, Model, ModelCard
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.paths import PRECOMPUTED, data_dir
from ittsdemo.runtime.progress import Progress, silent
from ittsdemo.runtime.provenance import made_by
from ittsdemo.runtime.seeds import digest
from ittsdemo.steering.calibration import Calibration, as_lists
from ittsdemo.steering.direction import Vectors, fit_direction

SHIPPED = PRECOMPUTED / "calibrations"
_PROBE_PAIRS = 8
# This is a relative error. Rounding an encoder to bfloat16 gives about a tenth of it.
_PROBE_TOLERANCE = 0.05
_fitting = threading.Lock()

Chosen = Calibration | str | Path | None


def file_stem(model: str) -> str:
    if re.fullmatch(r"[\w-]+", model):
        return model
    return f"{re.sub(r'[^A-Za-z0-9_-]+', '-', Path(model).name)}-{digest(model)[:8]}"


def users_folder() -> Path:
    return data_dir() / "calibrations"


def stored_calibrations(card: ModelCard) -> list[Path]:
    """This model's saved calibrations other than its default, for a picker."""
    return sorted(users_folder().glob(f"{file_stem(card.name)}.*.json"))


def direction_only(encoder: Encoder, command: str, anchors: tuple[Vectors, Vectors]) -> Calibration:
    card = encoder.card
    return Calibration(
        model=card.name,
        revision=encoder.revision,
        status="provisional" if card.paper_alpha else "uncalibrated",
        alpha=dict(card.paper_alpha) if card.paper_alpha else None,
        directions=as_lists(fit_direction(*anchors)),
        probe=as_lists(fit_direction(*anchor_states(encoder, _PROBE_PAIRS))),
        made_by=made_by(command),
    )


def mismatch(calibration: Calibration, model: Model) -> str:
    """Why this calibration is not this model's, or nothing when it is."""
    if calibration.revision != model.revision:
        if calibration.model != model.card.name:
            return f"it is for {calibration.model}"
        if calibration.status == "measured" or not calibration.probe:
            return "it was made on other weights"
    probe = fit_direction(*anchor_states(model, _PROBE_PAIRS))
    if {name: len(vector) for name, vector in probe.items()} != {
        name: len(d) for name, d in calibration.directions.items()
    }:
        return "its streams are not this model's"
    for stream, expected in calibration.probe.items():
        if np.linalg.norm(probe[stream] - expected) > _PROBE_TOLERANCE * np.linalg.norm(expected):
            return "its direction came from another encoder"
    return ""


def _candidates(card: ModelCard) -> list[Calibration]:
    """A measured one before any other, and a shipped one before the user's."""
    paths = [folder / f"{file_stem(card.name)}.json" for folder in (SHIPPED, users_folder())]
    found = [Calibration.load(path) for path in paths if path.is_file()]
    return sorted(found, key=lambda calibration: calibration.status != "measured")


def default_calibration(model: Model) -> Calibration | None:
    fitting = (calibration for calibration in _candidates(model.card) if not mismatch(calibration, model))
    return next((calibration.in_order(model.card.streams) for calibration in fitting), None)


def expected_calibration(card: ModelCard, chosen: Chosen = None) -> Calibration | None:
    """The one that will apply if it suits the weights, for choices that are made before a model is loaded."""
    if chosen is None:
        return next(iter(_candidates(card)), None)
    return chosen if isinstance(chosen, Calibration) else Calibration.load(chosen)


def calibration_for(model: Model, chosen: Chosen = None, progress: Progress = silent) -> Calibration | None:
    """None for a model that shows no states and has not been calibrated."""
    if chosen is not None and (calibration := expected_calibration(model.card, chosen)):
        if reason := mismatch(calibration, model):
            raise InputError(f"That calibration cannot be used with {model.card.name}: {reason}.")
        return calibration.in_order(model.card.streams)
    if (found := default_calibration(model)) or not model.card.streams:
        return found
    with _fitting:
        if found := default_calibration(model):
            return found
        fitted = direction_only(model, "fitted on first use", anchor_states(model, progress=progress))
        keep(fitted, model)
        return fitted


def keep(calibration: Calibration, model: Model) -> tuple[Path, bool]:
    """Save in the user's folder. Gives the file, and whether it is now the model's default."""
    current, stem = default_calibration(model), file_stem(model.card.name)
    is_default = current is None or (current.status != "measured" and calibration.status == "measured")
    is_default = is_default and not calibration.did_worse
    path = users_folder() / (f"{stem}.json" if is_default else f"{stem}.{calibration.hash[:8]}.json")
    if is_default and path.is_file() and (earlier := Calibration.load(path)).status == "measured":
        # It was measured on weights that have since changed, and may be wanted again with them.
        path.replace(path.with_name(f"{stem}.{earlier.hash[:8]}.json"))
    calibration.save(path)
    return path, is_default
