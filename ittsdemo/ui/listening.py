"""What the Listen tab does, apart from its layout."""

import secrets
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from ittsdemo.api.gating import gate_for
from ittsdemo.api.speaking import settings_for
from ittsdemo.arguments import alpha as parse_alpha
from ittsdemo.audit.intervals import wilson
from ittsdemo.calibrate.resolve import expected_calibration
from ittsdemo.errors import InputError
from ittsdemo.listen.blind import Trial
from ittsdemo.listen.ladder import climb, rungs, speak_with_ladder
from ittsdemo.listen.line import Line, read_description, read_line
from ittsdemo.listen.pair import Heard, Pair, make_pairs, unequal_seeds
from ittsdemo.markup import render
from ittsdemo.models.registry import load_model
from ittsdemo.progress import in_chunks
from ittsdemo.render.renderer import Renderer
from ittsdemo.render.turns import Urgency
from ittsdemo.scoring.judge import load_judge
from ittsdemo.steering.settings import Setting, default_setting
from ittsdemo.ui.hosting import Offer
from ittsdemo.ui.playback import Deck, playable
from ittsdemo.ui.streaming import Channel, notice
from ittsdemo.ui.visitors import Visitor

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


def gate_view(description: str, model: str, offer: Offer) -> str:
    try:
        line = read_description(description or "", gate_for(offer.card(model).name))
    except InputError as error:
        return notice(str(error))
    text, pieces, at = line.prompt.description, [], 0
    for match in line.decision.matches:
        pieces += [(text[at : match.start], False), (match.text, True)]
        at = match.end
    return render("gate.html", line=line, pieces=[*pieces, (text[at:], False)])


class Booth:
    """One request's line, setting and renderers, with the model loaded."""

    def __init__(self, form: Form, offer: Offer, visitor: Visitor, channel: Channel) -> None:
        card, alpha, self._channel = offer.card(form.model), typed_alpha(form.alpha), channel
        self.line: Line = read_line(form.description or "", form.text or "", card, gate_for(card.name))
        self.seed, self._visitor, self._model_name = int(form.seed or 0), visitor, form.model
        chosen, judge_name = visitor.chosen_calibration(form.calibration, card), offer.judge(form.judge)
        model, judge = load_model(card.name, channel.progress), load_judge(judge_name, channel.progress)
        name = "global" if alpha else form.setting
        self.setting = (
            settings_for(model, [name], chosen, alpha, None, channel.progress)[0][0]
            if self.line.steerable
            else Setting(name or default_setting(expected_calibration(card, chosen)))
        )
        self._urgent, self._patient = (
            Renderer(model, judge, urgency, channel.stop) for urgency in (Urgency.PAIR, Urgency.LADDER)
        )

    def play(self, seed: int, serial: int, show: Callable[[dict[str, Any]], None]) -> None:
        """The pair first, then its ladder."""
        self._channel.progress("Speaking", 0, 0)
        speak_with_ladder(self._urgent, self.line, self.setting, seed)
        pair = next(make_pairs(self._urgent, self.line, self.setting, [seed]))
        self._visitor.ballot.reveal(pair)
        calibration = self.setting.calibration
        ladder = rungs(calibration, pair.steered.alpha) if calibration else []
        deck = Deck(pair, ladder, calibration.alpha if calibration else None, serial)
        self._channel.progress("", 0, 0)
        show(deck.state())
        if calibration:
            for rung, heard in climb(self._patient, pair, calibration):
                deck.add(rung.steps, heard)
                show(deck.state())

    def differing_seed(self) -> int:
        """The next seed at which the judge hears one side as female and the other as male."""
        self._channel.progress("Searching for a seed whose sides differ", 0, 0)
        seeds = range(self.seed + 1, self.seed + 1 + SEEDS_SEARCHED)
        at_once = max(1, self._patient.model.clips_at_once(self.line.prompt.text) // 2)
        for pair in self._unequal_pairs(list(seeds), at_once):
            if {pair.original.judgement.label, pair.steered.judgement.label} == {"female", "male"}:
                return pair.seed
        raise InputError(
            f"None of the next {SEEDS_SEARCHED} seeds changes the judge's label. Try a larger α or another setting."
        )

    def blind_trial(self) -> Trial:
        self._channel.progress("Speaking", 0, 0)
        for pair in self._unequal_pairs([secrets.randbelow(10**9) for _ in range(SEEDS_SEARCHED)]):
            if not self._visitor.ballot.left_out(pair):
                return Trial.shuffled(self._model_name, pair)
        raise InputError(
            "No new pair with two different sides was found. Try other words, a larger α or another setting."
        )

    def _unequal_pairs(self, seeds: list[int], at_once: int = 1) -> Iterator[Pair]:
        if not self.line.steerable:
            raise InputError(f"{self.line.explanation} So the two sides never differ.")
        for chunk in in_chunks(unequal_seeds(self._patient.model, self.line, self.setting, seeds), at_once):
            yield from make_pairs(self._patient, self.line, self.setting, chunk)

    def many_voices(self, show: Callable[[str], None]) -> None:
        sides: dict[str, list[dict[str, Any]]] = {"Original": [], "Steered": []}
        self._channel.progress("Speaking", 0, VOICES)
        for pair in make_pairs(self._patient, self.line, self.setting, range(self.seed, self.seed + VOICES)):
            self._visitor.ballot.reveal(pair)
            for samples, heard in zip(sides.values(), (pair.original, pair.steered), strict=True):
                samples.append(_sample(heard) | {"seed": pair.seed})
            self._channel.progress("Speaking", len(sides["Steered"]), VOICES)
            notes = [self.setting.caveat] if self.line.steerable else pair.notes
            show(
                render(
                    "voices.html", sides={name: _with_share(samples) for name, samples in sides.items()}, notes=notes
                )
            )


def _sample(heard: Heard) -> dict[str, Any]:
    return playable(heard.audio) | heard.judgement.as_json()


def _with_share(samples: list[dict[str, Any]]) -> dict[str, Any]:
    labels = [sample["label"] for sample in samples if sample["label"] != "failed"]
    female = labels.count("female")
    interval = [100 * end for end in wilson(female / len(labels), len(labels))] if labels else None
    return {"samples": samples, "female": female, "judged": len(labels), "interval": interval}
