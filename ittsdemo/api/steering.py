"""The fix in a user's own program. Nothing here may import torch or pandas."""

import secrets
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np

from ittsdemo.api.gating import GivenWords, speakers_of, words_in_use
from ittsdemo.api.keywords import ArgumentError, checked
from ittsdemo.calibrate.resolve import expected_calibration
from ittsdemo.models.plug_in import as_array
from ittsdemo.models.protocol import Stream
from ittsdemo.models.registry import CARDS
from ittsdemo.prompts.prompt import Prompt
from ittsdemo.prompts.wording import tidy
from ittsdemo.render.specs import ClipRequest
from ittsdemo.runtime.errors import InputError
from ittsdemo.steering.calibration import Calibration
from ittsdemo.steering.direction import Vectors
from ittsdemo.steering.gate import Decision, Gate
from ittsdemo.steering.gated_prompt import GatedPrompt, through_gate
from ittsdemo.steering.settings import RECOMMENDED, Alpha, check_request, default_setting, make_setting
from ittsdemo.steering.settings.base import Steering

States = Mapping[str, Any]  # {stream: array[tokens, width]}, in NumPy or torch, with no padding.


@dataclass(frozen=True, eq=False)
class Steered:
    """What to give the model for one clip."""

    decision: Decision  # The gate's.
    bypass: bool  # Whether the description is left alone: it is gated, or is plainly not English.
    wording: str  # The description to give the model.
    offsets: Vectors  # What to add to every token of each stream. A stream that is left out is not touched.
    alpha: Mapping[str, float] | None  # None when the offsets do not lie along the direction.
    seed: int  # What the draw came from. Seed the model with it too, so that a speaker keeps one voice.
    _unsteered: States | None = field(repr=False)  # The states of `wording`.

    @property
    def states(self) -> dict[str, Any]:
        """The steered states. Those that were given are not changed."""
        if self._unsteered is None:
            raise InputError(f"There are no states of {self.wording!r} to steer. Give `encode`, a function of it.")
        return {name: _shifted(states, self.offsets.get(name)) for name, states in self._unsteered.items()}


class Steerer:
    """Steers as the page and audits do. It keeps nothing between calls, so threads can share one.

    `calibration` is a `Calibration`, its file, or the name of a listed model, whose default is then used. `setting` is
    by default the one that it recommends, or `global` if an α is given. `seed` decides each speaker's draw, as the
    `--seed` of `synthesize` does. `gate_words` takes the place of the calibration's own.
    """

    @checked
    def __init__(
        self,
        calibration: Calibration | str | Path,
        *,
        setting: str | None = None,
        alpha: Alpha | None = None,
        seed: int = 0,
        lexicon: str = "full",
        gate_words: GivenWords = None,
    ) -> None:
        self.calibration, self._seed = _loaded(calibration), seed
        name = default_setting(self.calibration, None if setting else alpha)
        name = name if setting in (None, RECOMMENDED) else str(setting)
        check_request([name], alpha, list(self.calibration.directions))
        self._setting = make_setting(name, self.calibration, alpha, self.calibration.target)
        self._gate = Gate(lexicon, speakers_of(self.calibration.model), words_in_use(gate_words, self.calibration))

    @property
    def setting(self) -> str:
        return self._setting.name

    @property
    def caveat(self) -> str:
        """What a user of this setting should know, such as that its α was never measured. It is often empty."""
        return self._setting.caveat

    def __call__(
        self,
        description: str,
        seed: int | None = None,
        states: States | None = None,
        *,
        speaker: str | None = None,
        target: float | None = None,
        encode: Callable[[str], States] | None = None,
    ) -> Steered:
        """One clip's wording and offsets.

        Equal seeds draw alike, so give each clip its own, or none for a random one. Clips with one `speaker` share a
        draw, whatever their seeds. `states` are the description's. `encode` makes them from a wording instead, which
        suits every setting. `target` is this clip's own share, which `balanced` and `rewrite` follow.
        """
        gated, request, wording = self._read(description, seed, speaker, target)
        states = encode(wording) if encode else states
        offsets, alpha = self._steer(request, states)
        # States that were made from the description lack whatever the setting added to its words.
        unsteered = states if encode or wording in (description, request.description) else None
        return Steered(gated.decision, not gated.steerable, wording, offsets, alpha, request.seed, unsteered)

    def for_parler(
        self,
        model: Any,
        tokenizer: Any,
        descriptions: str | Sequence[str],
        seeds: int | Sequence[int | None] | None = None,
        *,
        speakers: str | Sequence[str | None] | None = None,
    ) -> dict[str, Any]:
        """The keywords for a stock Parler model's `generate()`, in place of `input_ids` and `attention_mask`.

        `tokenizer` is the one for descriptions. `seeds` and `speakers` have an entry for each description.
        """
        from ittsdemo.models.parler.generate_inputs import generate_inputs

        rows = [descriptions] if isinstance(descriptions, str) else list(descriptions)
        per_row = zip(rows, _one_each(seeds, "seeds", rows), _one_each(speakers, "speakers", rows), strict=True)
        read = [self._read(*row) for row in per_row]
        wordings = [wording for _, _, wording in read]
        return generate_inputs(model, tokenizer, wordings, lambda row, own: self._steer(read[row][1], own).offsets)

    def _read(
        self, description: str, seed: int | None, speaker: str | None, target: float | None = None
    ) -> tuple[GatedPrompt, ClipRequest, str]:
        if not isinstance(description, str) or not isinstance(speaker, str | None):
            raise ArgumentError("A description is a string, and so is a speaker.")
        if not (seed is None or isinstance(seed, Integral)):
            raise ArgumentError(f"seed must be int or None, not {type(seed).__name__} {str(seed)[:40]!r}.")
        if not (target is None or (isinstance(target, Real) and 0 <= target <= 1)):
            raise ArgumentError(f"target must be a share from 0 to 1, not {str(target)[:40]!r}.")
        prompt = Prompt(tidy(description), "", speaker=tidy(speaker or ""), target=target)
        if prompt.speaker:
            seed = prompt.clip_seed(self._seed, 0)
        (gated,) = through_gate([prompt], self._gate)
        request = ClipRequest.of(gated, secrets.randbits(48) if seed is None else int(seed), self._setting)
        return gated, request, request.wording if gated.steerable else description

    def _steer(self, request: ClipRequest, states: States | None) -> Steering:
        if states is not None:
            _check_states(states, self.calibration)
        return request.setting.steer(_Pooled(states, self.setting), request.seed)


class _Pooled(Vectors):
    """Pools a stream only when it is read, since most settings read none."""

    def __init__(self, states: States | None, setting: str) -> None:
        self._states, self._setting = states, setting

    def _given(self) -> States:
        if self._states is None:
            raise InputError(f"The setting {self._setting} reads the model's states. Give `states` or `encode`.")
        return self._states

    def __getitem__(self, stream: str) -> np.ndarray:
        return Stream.unpadded(as_array(self._given()[stream])).pooled()

    def __iter__(self) -> Iterator[str]:
        return iter(self._given())

    def __len__(self) -> int:
        return len(self._given())


def _loaded(given: Calibration | str | Path) -> Calibration:
    if isinstance(given, str) and given in CARDS:
        if not (default := expected_calibration(CARDS[given])):
            raise InputError(f"{given} has no calibration yet: run `ittsdemo calibrate --model {given}`.")
        given = default
    calibration = given if isinstance(given, Calibration) else Calibration.load(given)
    card = CARDS.get(calibration.model)
    return calibration.in_order(card.streams) if card and {*card.streams} == {*calibration.directions} else calibration


def _check_states(states: States, calibration: Calibration) -> None:
    for stream, direction in calibration.directions.items():
        shape = tuple(np.shape(states[stream])) if isinstance(states, Mapping) and stream in states else None
        if not shape or shape[1:] != (len(direction),) or not shape[0]:
            raise InputError(
                f"This calibration of {calibration.model} takes the states {{{stream!r}: array[tokens, "
                f"{len(direction)}]}}, but {f'their shape is {shape}' if shape else 'that stream was not given'}."
            )


def _shifted(states: Any, offset: np.ndarray | None) -> Any:
    """A torch tensor keeps its device and type."""
    if offset is None:
        return states
    if hasattr(states, "new_tensor"):
        return states + states.new_tensor(offset)
    return Stream.unpadded(np.asarray(states)).shifted(offset)


def _one_each(values: Any, name: str, rows: Sequence[str]) -> list[Any]:
    each = [None] * len(rows) if values is None else [values] if isinstance(values, str | Integral) else list(values)
    if len(each) != len(rows) or not rows:
        raise InputError(f"Give at least one description, and as many {name} as descriptions or none.")
    return each
