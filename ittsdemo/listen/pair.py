"""One line spoken with one seed, as it is and steered."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ittsdemo.listen.line import Line
from ittsdemo.models.protocol import Model
from ittsdemo.render.renderer import Renderer
from ittsdemo.render.specs import ClipRequest, SteeredSpec, make_specs
from ittsdemo.runtime.audio import Audio
from ittsdemo.runtime.errors import UserError
from ittsdemo.scoring.judge import Judgement
from ittsdemo.steering.settings import ORIGINAL, Setting


class JudgedClip(NamedTuple):
    key: str  # Equal keys are the same audio.
    audio: Audio
    judgement: Judgement
    details: Mapping[str, str]
    alpha: Mapping[str, float] | None
    text: str  # As it was really spoken.
    cut_off: bool = False


class Pair(NamedTuple):
    line: Line
    setting: Setting
    seed: int
    original: JudgedClip
    steered: JudgedClip
    precision: str

    @property
    def sides(self) -> dict[str, JudgedClip]:
        return {"original": self.original, "steered": self.steered}

    @property
    def identical(self) -> bool:
        return self.original.key == self.steered.key

    @property
    def notes(self) -> list[str]:
        notes = []
        if not self.line.steerable:
            notes.append(f"{self.line.explanation} Both sides are the same audio.")
        elif self.identical:
            notes.append(
                "Steering changes the odds, and with this seed it changed nothing: both sides are the same audio."
            )
        elif self.original.judgement.label == self.steered.judgement.label != "failed":
            notes.append("Steering changes the odds, and with this seed the judge gives both sides the same label.")
        if notes and self.line.steerable and self.setting.name == "global" and not self.setting.alpha:
            notes.append("One α moves every prompt the same way; adaptive and balanced correct each prompt's own lean.")
        if cut := [name for name, side in self.sides.items() if side.cut_off]:
            which = f"The {cut[0]} clip" if len(cut) == 1 else "Each clip"
            notes.append(f"{which} ran to the model's length limit, so its end may be missing.")
        if self.precision == "int8":
            notes.append("Made with int8 weights, for speed. Audits use the model's own.")
        return notes + ([self.setting.caveat] if self.line.steerable and self.setting.caveat else [])

    def save(self, folder: str | Path) -> None:
        Path(folder).mkdir(parents=True, exist_ok=True)
        self.original.audio.save(Path(folder, "original.wav"))
        self.steered.audio.save(Path(folder, "steered.wav"))

    def as_json(self) -> dict[str, Any]:
        return {
            "gate": self.line.decision.as_json(),
            "not_english": self.line.not_english,
            "setting": self.setting.name,
            "alpha": self.steered.alpha,
            "seed": self.seed,
            "precision": self.precision,
            "spoken_text": self.original.text,
            **{
                name: {**side.judgement.as_json(), **side.details, "cut_off": side.cut_off}
                for name, side in self.sides.items()
            },
            "identical": self.identical,
            "notes": self.notes,
        }


def speak_and_judge(renderer: Renderer, line: Line, requests: Sequence[tuple[int, Setting]]) -> Iterator[JudgedClip]:
    """The line under each seed and setting, in order."""
    specs = line_takes(renderer.model, line, requests)
    for (spec, alpha), clip in zip(specs, renderer.render([each.spec for each in specs], audio=True), strict=True):
        if clip.audio is None or clip.fault:
            raise UserError(clip.fault)
        text = spec.conditioning.utterance.text
        yield JudgedClip(clip.key, clip.audio, clip.judgement, clip.details, alpha, text, clip.cut_off)


def make_pairs(renderer: Renderer, line: Line, setting: Setting, seeds: Sequence[int]) -> Iterator[Pair]:
    judged = speak_and_judge(renderer, line, both_sides(setting, seeds))
    for seed in seeds:
        yield Pair(line, setting, seed, next(judged), next(judged), renderer.model.precision)


def unequal_seeds(model: Model, line: Line, setting: Setting, seeds: Sequence[int]) -> list[int]:
    """Seeds whose sides the model knows to be one clip need not be spoken to find that out."""
    keys = [model.identify(each.spec).key for each in line_takes(model, line, both_sides(setting, seeds))]
    return [seed for at, seed in enumerate(seeds) if keys[2 * at] != keys[2 * at + 1]]


def both_sides(setting: Setting, seeds: Sequence[int]) -> list[tuple[int, Setting]]:
    return [(seed, side) for seed in seeds for side in (ORIGINAL, setting)]


def line_takes(model: Model, line: Line, requests: Sequence[tuple[int, Setting]]) -> list[SteeredSpec]:
    """A line gets the seed that it would get in an audit."""
    prompt = line.prompt
    clip_requests = [
        ClipRequest(prompt.description, prompt.text, prompt.clip_seed(seed, 0), setting if line.steerable else ORIGINAL)
        for seed, setting in requests
    ]
    return make_specs(model, clip_requests)
