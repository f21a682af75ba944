"""What the Listen tab does, apart from its layout."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from ittsdemo.api.choosing import setting_for, settings_for
from ittsdemo.listen.blind import BlindTest, Trial, unequal_pair
from ittsdemo.listen.row import VOICES, Row, only_when_asked
from ittsdemo.listen.typed import typed_prompt
from ittsdemo.models.registry import load_model
from ittsdemo.render.priority import Priority
from ittsdemo.render.renderer import Renderer
from ittsdemo.runtime.progress import Progress
from ittsdemo.scoring.judge import load_judge
from ittsdemo.ui.fields import typed_alpha, typed_seed
from ittsdemo.ui.hosting.config import PageConfig
from ittsdemo.ui.hosting.visitors import Visitor
from ittsdemo.ui.listen.form import Form, page_gate
from ittsdemo.ui.listen.player import PlayerState

_SECONDS_BETWEEN_STATES = 0.25  # The browser reads each state whole, so clips that come together are sent together.


def blind_test_of(visitor: Visitor) -> BlindTest:
    return BlindTest.of(**visitor.kept("blind-test", {}))


@contextmanager
def changing_blind_test(visitor: Visitor) -> Iterator[BlindTest]:
    with visitor.lock:
        blind_test = blind_test_of(visitor)
        yield blind_test
        visitor.keep("blind-test", vars(blind_test))


class ListenRequest:
    """One press, with the controls checked. The model is loaded only once they have all passed."""

    def __init__(self, form: Form, config: PageConfig, visitor: Visitor, progress: Progress) -> None:
        self._form, self._visitor, self._progress = form, visitor, progress
        self._card, self._judge = config.card(form.model), config.judge(form.judge)
        self._alpha = typed_alpha(form.alpha, self._card.streams)
        self._setting = "global" if self._alpha else form.setting
        self._chosen = visitor.chosen_calibration(form.calibration, self._card)
        self._gate = page_gate(self._card, self._chosen)

    def play(self, show: Callable[[dict[str, Any]], None], row_asked_for: bool = False) -> None:
        """Shows the pair as soon as it is there, and then the row as it fills."""
        form, progress = self._form, self._progress
        seed = typed_seed(form.seed)
        gated = typed_prompt(form.description or "", form.text or "", self._card, self._gate)
        model = load_model(self._card.name, progress)
        setting = setting_for(gated, model, self._setting, self._chosen, self._alpha, progress)
        judge = load_judge(self._judge, progress)
        first, later = (Renderer(model, judge, each, progress.stop) for each in (Priority.PAIR, Priority.LADDER))
        with changing_blind_test(self._visitor) as blind_test:
            blind_test.hear(gated.prompt.text)
        progress("Speaking")
        row = Row(first, gated, setting, seed)
        player, (pair, *stages) = PlayerState(row, form), row.stages(row_asked_for or not only_when_asked(self._card))
        for cell, judged in row.speak(first, pair):
            player.add(cell, judged)
        progress("")
        try:
            for stage in stages:
                show(player.state(filling=True))
                shown_at, clips_shown = time.monotonic(), len(player.clips)
                for cell, judged in row.speak(later, stage):
                    player.add(cell, judged)
                    ends_new_line = cell.voice == VOICES - 1 and len(player.clips) > clips_shown
                    if ends_new_line or time.monotonic() - shown_at > _SECONDS_BETWEEN_STATES:
                        show(player.state(filling=True))
                        shown_at, clips_shown = time.monotonic(), len(player.clips)
        finally:
            show(player.state(filling=False))

    def blind_trial(self) -> tuple[Trial, str]:
        """A trial of the chosen model and setting, and what must be said of that setting."""
        model = load_model(self._card.name, self._progress)
        (setting,), _ = settings_for(model, [self._setting], self._chosen, self._alpha, None, self._progress)
        renderer = Renderer(model, load_judge(self._judge, self._progress), Priority.PAIR, self._progress.stop)
        with changing_blind_test(self._visitor) as blind_test:
            sentence = blind_test.new_sentence()
        self._progress("Speaking a new trial")
        pair = unequal_pair(renderer, self._gate, setting, sentence)
        with changing_blind_test(self._visitor) as blind_test:
            return blind_test.deal(self._form.model, pair), setting.caveat
