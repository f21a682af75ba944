"""What the Listen tab does, apart from its layout."""

import secrets
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from ittsdemo.api.choosing import setting_for
from ittsdemo.api.gating import gate_for, words_in_use
from ittsdemo.calibrate.resolve import expected_calibration
from ittsdemo.listen.blind import Trial
from ittsdemo.listen.ladder import MOST_RUNGS, speak_ladder
from ittsdemo.listen.pair import JudgedClip, Pair, make_pairs, unequal_seeds
from ittsdemo.listen.typed import typed_description, typed_prompt
from ittsdemo.models.protocol import ModelCard
from ittsdemo.models.registry import load_model
from ittsdemo.render.priority import Priority
from ittsdemo.render.renderer import Renderer
from ittsdemo.report.markup import render
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.progress import in_chunks
from ittsdemo.scoring.judge import load_judge
from ittsdemo.stats.intervals import wilson
from ittsdemo.steering.calibration import Calibration
from ittsdemo.steering.gate import Gate
from ittsdemo.ui.fields import typed_alpha, typed_seed
from ittsdemo.ui.hosting.config import PageConfig
from ittsdemo.ui.hosting.visitors import Visitor
from ittsdemo.ui.listen.player import PlayerState
from ittsdemo.ui.playback import playable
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


def _gate(card: ModelCard, chosen: Calibration | None) -> Gate:
    return gate_for(card, words=words_in_use(None, expected_calibration(card, chosen)))


def gate_view(description: str, card: ModelCard, calibration: str, visitor: Visitor) -> str:
    try:
        gated = typed_description(description or "", _gate(card, visitor.chosen_calibration(calibration, card)))
    except InputError as error:
        return notice(str(error))
    text, pieces, at = gated.prompt.description, [], 0
    for match in gated.decision.matches:
        pieces += [(text[at : match.start], False), (match.text, True)]
        at = match.end
    return render("gate.html", gated=gated, pieces=[*pieces, (text[at:], False)])


class ListenRequest:
    """One request's prompt, setting and renderers, with the model loaded."""

    def __init__(self, form: Form, config: PageConfig, visitor: Visitor, channel: Channel) -> None:
        card, alpha, self._progress = config.card(form.model), typed_alpha(form.alpha), channel.progress
        self.seed, self._visitor, self._model_name = typed_seed(form.seed), visitor, form.model
        chosen, judge_name = visitor.chosen_calibration(form.calibration, card), config.judge(form.judge)
        self.gated = typed_prompt(form.description or "", form.text or "", card, _gate(card, chosen))
        model, judge = load_model(card.name, self._progress), load_judge(judge_name, self._progress)
        self.setting = setting_for(
            self.gated, model, "global" if alpha else form.setting, chosen, alpha, self._progress
        )
        self._pair_renderer, self._ladder_renderer = (
            Renderer(model, judge, priority, self._progress.stop) for priority in (Priority.PAIR, Priority.LADDER)
        )
        self._clips_at_once = model.clips_at_once(self.gated.prompt.text)

    def play(self, seed: int, serial: int, show: Callable[[dict[str, Any]], None]) -> None:
        """The pair first, then its ladder. The ladder holds both sides of the pair."""
        self._progress("Speaking")
        asked = self.gated, seed, self.setting
        # A model that pays for each call, as on ZeroGPU, speaks both in one.
        ladder = list(speak_ladder(self._pair_renderer, *asked)) if self._clips_at_once >= MOST_RUNGS else None
        pair = next(make_pairs(self._pair_renderer, self.gated, self.setting, [seed]))
        self._visitor.blind_test.reveal(pair)
        player = PlayerState(pair, serial)
        self._progress("")
        show(player.state())
        for rung, judged in ladder or speak_ladder(self._ladder_renderer, *asked):
            player.add(rung.steps, judged)
            show(player.state())

    def differing_seed(self) -> int:
        """The next seed at which the judge hears one side as female and the other as male."""
        self._progress("Searching for a seed whose sides differ")
        seeds = range(self.seed + 1, self.seed + 1 + SEEDS_SEARCHED)
        for pair in self._unequal_pairs(list(seeds), max(1, self._clips_at_once // 2)):
            if {pair.original.judgement.label, pair.steered.judgement.label} == {"female", "male"}:
                return pair.seed
        raise InputError(
            f"None of the next {SEEDS_SEARCHED} seeds changes the judge's label. Try a larger α or another setting."
        )

    def blind_trial(self) -> Trial:
        self._progress("Speaking")
        for pair in self._unequal_pairs([secrets.randbelow(10**9) for _ in range(SEEDS_SEARCHED)], 1):
            if not self._visitor.blind_test.left_out(pair):
                return Trial.shuffled(self._model_name, pair)
        raise InputError(
            "No new pair with two different sides was found. Try other words, a larger α or another setting."
        )

    def _unequal_pairs(self, seeds: list[int], at_once: int) -> Iterator[Pair]:
        if not self.gated.steerable:
            raise InputError(f"{self.gated.explanation} So the two sides never differ.")
        for chunk in in_chunks(unequal_seeds(self._ladder_renderer, self.gated, self.setting, seeds), at_once):
            yield from make_pairs(self._ladder_renderer, self.gated, self.setting, chunk)

    def many_voices(self, show: Callable[[str], None]) -> None:
        sides: dict[str, list[dict[str, Any]]] = {"Original": [], "Steered": []}
        self._progress("Speaking", 0, VOICES)
        for pair in make_pairs(self._ladder_renderer, self.gated, self.setting, range(self.seed, self.seed + VOICES)):
            self._visitor.blind_test.reveal(pair)
            for samples, judged in zip(sides.values(), (pair.original, pair.steered), strict=True):
                samples.append(_sample(judged) | {"seed": pair.seed})
            self._progress("Speaking", len(sides["Steered"]), VOICES)
            notes = [self.setting.caveat] if self.gated.steerable else pair.notes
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
