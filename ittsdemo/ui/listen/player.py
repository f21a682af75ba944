"""What the player in the browser is told."""

from typing import Any

from ittsdemo.listen.pair import JudgedClip, Pair
from ittsdemo.listen.row import AFTER, BEFORE, VOICES, Cell, Row
from ittsdemo.scoring.judge import UNCERTAIN
from ittsdemo.stats.intervals import wilson
from ittsdemo.steering.calibration import format_alpha
from ittsdemo.ui.listen.form import Form
from ittsdemo.ui.playback import playable


class PlayerState:
    """The player's state for one request: a row, as far as it has come."""

    def __init__(self, row: Row, form: Form) -> None:
        self._row, self._form = row, form
        self._keys: list[list[str | None]] = [[None] * VOICES for _ in row.lines]
        self._sides: dict[Cell, JudgedClip] = {}  # Only those before and after, since audio is bulky.
        self.clips: dict[str, dict[str, Any]] = {}

    def add(self, cell: Cell, judged: JudgedClip) -> None:
        self._keys[cell.line][cell.voice] = judged.key
        if cell.line <= AFTER:
            self._sides[cell] = judged
        if judged.key not in self.clips:
            # A row can have over 150 clips, so only the pair is sent whole.
            sound = playable(judged.audio, small=cell.line > AFTER or cell.voice > 0)
            unsure = UNCERTAIN[0] < (judged.judgement.p_female or 0) < UNCERTAIN[1]
            self.clips[judged.key] = sound | judged.judgement.as_json() | {"unsure": unsure}

    def pair(self, voice: int = 0) -> Pair | None:
        row, (before, after) = self._row, (self._sides.get(Cell(line, voice)) for line in (BEFORE, AFTER))
        return before and after and Pair(row.gated, row.setting, row.seeds[voice], before, after, row.precision)

    def state(self, filling: bool) -> dict[str, Any]:
        """`filling` says that more clips are on their way."""
        row, pair = self._row, self.pair()
        assert pair
        prompt, calibration = row.gated.prompt, row.setting.source
        return {
            "form": self._form._asdict(),
            "description": prompt.description,
            "text": pair.original.text,
            "respelled": pair.original.text.rstrip(".") != prompt.text.rstrip("."),
            "steerable": row.gated.steerable,
            "target": calibration.target if calibration else 0.5,
            "result": pair.as_json(),
            "filling": filling,
            "rungs": [
                {"place": steps, "alpha": format_alpha(alpha), "line": line, "chosen": alpha in row.chosen}
                for (steps, alpha), line in zip(row.rungs, row.line_of_rung, strict=True)
            ],
            "voices": list(map(self._voice, range(VOICES))),
            "lines": list(map(self._line, self._keys)),
            "clips": dict(self.clips),
        }

    def _voice(self, voice: int) -> dict[str, Any]:
        """What the setting did with this seed."""
        after, pair = self._sides.get(Cell(AFTER, voice)), self.pair(voice)
        return {
            "seed": self._row.seeds[voice],
            "alpha": format_alpha(after.alpha or {}) if after else "",
            "wording": after.wording if after and after.wording != self._row.gated.prompt.description else "",
            "notes": pair.notes if pair else [],
        }

    def _line(self, keys: list[str | None]) -> dict[str, Any]:
        labels = [self.clips[key]["label"] for key in keys if key]
        female, judged = labels.count("female"), len(labels) - labels.count("failed")
        interval = [round(100 * end) for end in wilson(female / judged, judged)] if judged else None
        return {"keys": list(keys), "whole": all(keys), "female": female, "judged": judged, "interval": interval}
