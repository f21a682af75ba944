"""A row of voices for one prompt, one for each seed: as they are, under a setting, and at each α of a ladder."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ittsdemo.listen.ladder import rungs, steps_of
from ittsdemo.listen.pair import JudgedClip, speak_and_judge, specs_for
from ittsdemo.models.protocol import ModelCard
from ittsdemo.render.renderer import Renderer
from ittsdemo.runtime.device import on_zero_gpu
from ittsdemo.steering.gated_prompt import GatedPrompt
from ittsdemo.steering.settings import ORIGINAL
from ittsdemo.steering.settings.base import Setting, calibration_of
from ittsdemo.steering.settings.global_alpha import Global

VOICES = 12
BEFORE, AFTER = 0, 1  # The lines of the untouched model and of the setting.


class Cell(NamedTuple):
    line: int
    voice: int


def only_when_asked(card: ModelCard) -> bool:
    """Whether clips may cost quota or money, so that a row is not made unasked."""
    return card.changes_unseen or (card.uses_gpu and on_zero_gpu())


class Row:
    """Which clips a row has, and in what order they are wanted. Its first voice is the pair."""

    def __init__(self, renderer: Renderer, gated: GatedPrompt, setting: Setting, seed: int) -> None:
        self.gated, self.setting, self.seeds = gated, setting, range(seed, seed + VOICES)
        self.precision, self._at_once = renderer.model.precision, renderer.model.clips_at_once(gated.prompt.text)
        self.lines, self.rungs, self.line_of_rung = [ORIGINAL, setting], [], []
        self.chosen = []  # The α that the setting uses. One that draws has several.
        if calibration := calibration_of(setting):
            sides = specs_for(renderer, gated, [(seed, side) for _, side in setting.sides()])
            self.chosen = [side.alpha for side in sides if side.alpha]
            # A finer ladder costs little where a transcript has only so many clips.
            self.rungs = rungs(calibration, self.chosen, 50 if renderer.model.card.clips_a_transcript else 5)
            for rung in self.rungs:
                if self.chosen == [rung.alpha]:
                    self.line_of_rung.append(AFTER)
                elif not rung.steps:
                    self.line_of_rung.append(BEFORE)
                else:
                    self.line_of_rung.append(len(self.lines))
                    self.lines.append(Global(calibration, rung.alpha))

    def stages(self, whole: bool) -> list[list[Cell]]:
        """The pair, the row before and after, and then the other α. Unless `whole`, there is only the first voice."""
        start = steps_of(self.chosen[0]) if len(self.chosen) == 1 else 0
        # A drag starts at the setting's α, so the rungs nearest to it come first.
        by_distance = sorted(zip(self.rungs, self.line_of_rung, strict=True), key=lambda at: abs(at[0].steps - start))
        others, voices = [line for _, line in by_distance if line > AFTER], range(1, VOICES if whole else 1)
        stages = [
            [Cell(BEFORE, 0), Cell(AFTER, 0)],
            [Cell(line, voice) for line in (AFTER, BEFORE) for voice in voices],
            [Cell(line, voice) for line in others for voice in (0, *voices)],
        ]
        # A model that pays for each call, as on ZeroGPU, is asked for as much as one call can hold.
        calls = stages[:1]
        for stage in filter(None, stages[1:]):
            if len(calls[-1]) + len(stage) <= self._at_once:
                calls[-1] += stage
            else:
                calls.append(stage)
        return calls

    def speak(self, renderer: Renderer, cells: Sequence[Cell]) -> Iterator[tuple[Cell, JudgedClip]]:
        requests = [(self.seeds[voice], self.lines[line]) for line, voice in cells]
        return zip(cells, speak_and_judge(renderer, self.gated, requests), strict=True)
