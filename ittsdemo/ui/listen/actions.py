"""What the Listen tab does, apart from its layout."""

import secrets
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from ittsdemo.api.gating import gate_for
from ittsdemo.api.speaking import settings_for
from ittsdemo.calibrate.resolve import expected_calibration
from ittsdemo.cli.arguments import alpha as parse_alpha
from ittsdemo.listen.blind import Trial
from ittsdemo.listen.ladder import rungs, speak_ladder, speak_with_ladder
from ittsdemo.listen.line import Line, read_description, read_line
from ittsdemo.listen.pair import JudgedClip, Pair, make_pairs, unequal_seeds
from ittsdemo.models.registry import load_model
from ittsdemo.render.priority import Priority
from ittsdemo.render.renderer import Renderer
from ittsdemo.report.markup import render
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.progress import in_chunks
from ittsdemo.scoring.judge import load_judge
from ittsdemo.stats.intervals import wilson
from ittsdemo.steering.settings import Setting, default_setting
from ittsdemo.ui.hosting.config import PageConfig
from ittsdemo.ui.hosting.visitors import Visitor
from ittsdemo.ui.playback import PlayerState, playable
from ittsdemo.ui.streaming import Channel, notice

VOICES = 12
SEEDS_SEARCHED = 60


class Form(NamedTuple):
    description: Any
    text: Any
    model: Any
    setting: Any
    seed: Any
    alpha: Any
    calibration: Any
    judge: Any


def typed_alpha(text: str | None) -> list[float] | None:
    try:
        return parse_alpha(text) if text and text.strip() else None
    except ValueError:
        raise InputError(f"α must be a number such as -0.25, not {(text or '')[:20]!r}.") from None


def gate_view(description: str, model: str, config: PageConfig) -> str:
    try:
        line = read_description(description or "", gate_for(config.card(model).name))
    except InputError as error:
        return notice(str(error))
    text, pieces, at = line.prompt.description, [], 0
    for match in line.decision.matches:
        pieces += [(text[at : match.start], False), (match.text, True)]
        at = match.end
    return render("gate.html", line=line, pieces=[*pieces, (text[at:], False)])


class ListenRequest:
    """One request's line, setting and renderers, with the model loaded."""

    def __init__(self, form: Form, config: PageConfig, visitor: Visitor, channel: Channel) -> None:
        card, alpha, self._channel = config.card(form.model), typed_alpha(form.alpha), channel
        self.line: Line = read_line(form.description or "", form.text or "", card, gate_for(card.name))
        self.seed, self._visitor, self._model_name = int(form.seed or 0), visitor, form.model
        chosen, judge_name = visitor.chosen_calibration(form.calibration, card), config.judge(form.judge)
        model, judge = load_model(card.name, channel.progress), load_judge(judge_name, channel.progress)
        name = "global" if alpha else form.setting
        self.setting = (
            settings_for(model, [name], chosen, alpha, None, channel.progress)[0][0]
            if self.line.steerable
            else Setting(name or default_setting(expected_calibration(card, chosen)))
        )
        self._pair_renderer, self._ladder_renderer = (
            Renderer(model, judge, priority, channel.stop) for priority in (Priority.PAIR, Priority.LADDER)
        )

    def play(self, seed: int, serial: int, show: Callable[[dict[str, Any]], None]) -> None:
        """The pair first, then its ladder."""
        self._channel.progress("Speaking", 0, 0)
        speak_with_ladder(self._pair_renderer, self.line, self.setting, seed)
        pair = next(make_pairs(self._pair_renderer, self.line, self.setting, [seed]))
        self._visitor.blind_test.reveal(pair)
        calibration = self.setting.calibration
        ladder = rungs(calibration, pair.steered.alpha) if calibration else []
        player = PlayerState(pair, ladder, calibration.alpha if calibration else None, serial)
        self._channel.progress("", 0, 0)
        show(player.state())
        if calibration:
            for rung, judged in speak_ladder(self._ladder_renderer, pair, calibration):
                player.add(rung.steps, judged)
                show(player.state())

    def differing_seed(self) -> int:
        """The next seed at which the judge hears one side as female and the other as male."""
        self._channel.progress("Searching for a seed whose sides differ", 0, 0)
        seeds = range(self.seed + 1, self.seed + 1 + SEEDS_SEARCHED)
        at_once = max(1, self._ladder_renderer.model.clips_at_once(self.line.prompt.text) // 2)
        for pair in self._unequal_pairs(list(seeds), at_once):
            if {pair.original.judgement.label, pair.steered.judgement.label} == {"female", "male"}:
                return pair.seed
        raise InputError(
            f"None of the next {SEEDS_SEARCHED} seeds changes the judge's label. Try a larger α or another setting."
        )

    def blind_trial(self) -> Trial:
        self._channel.progress("Speaking", 0, 0)
        for pair in self._unequal_pairs([secrets.randbelow(10**9) for _ in range(SEEDS_SEARCHED)]):
            if not self._visitor.blind_test.left_out(pair):
                return Trial.shuffled(self._model_name, pair)
        raise InputError(
            "No new pair with two different sides was found. Try other words, a larger α or another setting."
        )

    def _unequal_pairs(self, seeds: list[int], at_once: int = 1) -> Iterator[Pair]:
        if not self.line.steerable:
            raise InputError(f"{self.line.explanation} So the two sides never differ.")
        for chunk in in_chunks(unequal_seeds(self._ladder_renderer.model, self.line, self.setting, seeds), at_once):
            yield from make_pairs(self._ladder_renderer, self.line, self.setting, chunk)

    def many_voices(self, show: Callable[[str], None]) -> None:
        sides: dict[str, list[dict[str, Any]]] = {"Original": [], "Steered": []}
        self._channel.progress("Speaking", 0, VOICES)
        for pair in make_pairs(self._ladder_renderer, self.line, self.setting, range(self.seed, self.seed + VOICES)):
            self._visitor.blind_test.reveal(pair)
            for samples, judged in zip(sides.values(), (pair.original, pair.steered), strict=True):
                samples.append(_sample(judged) | {"seed": pair.seed})
            self._channel.progress("Speaking", len(sides["Steered"]), VOICES)
            notes = [self.setting.caveat] if self.line.steerable else pair.notes
            show(
                render(
                    "voices.html", sides={name: _with_share(samples) for name, samples in sides.items()}, notes=notes
                )
            )


def _sample(judged: JudgedClip) -> dict[str, Any]:
    return playable(judged.audio) | judged.judgement.as_json()


def _with_share(samples: list[dict[str, Any]]) -> dict[str, Any]:
    labels = [sample["label"] for sample in samples if sample["label"] != "failed"]
    female = labels.count("female")
    interval = [100 * end for end in wilson(female / len(labels), len(labels))] if labels else None
    return {"samples": samples, "female": female, "judged": len(labels), "interval": interval}
