"""One prompt spoken with one seed, as it is and steered."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ittsdemo.render.renderer import Renderer
from ittsdemo.render.specs import ClipRequest, SteeredSpec
from ittsdemo.runtime.audio import Audio, check_audio_file
from ittsdemo.runtime.errors import InputError, UserError
from ittsdemo.scoring.judge import Judgement
from ittsdemo.steering.gated_prompt import GatedPrompt
from ittsdemo.steering.settings import ORIGINAL, Setting


class JudgedClip(NamedTuple):
    key: str  # Equal keys are the same audio.
    audio: Audio
    judgement: Judgement
    details: Mapping[str, str]
    alpha: Mapping[str, float] | None
    text: str  # As it was really spoken.
    cut_off: bool = False
    wording: str = ""  # The description as the model was given it.


class Pair(NamedTuple):
    gated: GatedPrompt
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
        if not self.gated.steerable:
            notes.append(f"{self.gated.explanation} Both sides are the same audio.")
        elif self.identical:
            notes.append(
                "Steering changes the odds, and with this seed it changed nothing: both sides are the same audio."
            )
        elif self.original.judgement.label == self.steered.judgement.label != "failed":
            notes.append("Steering changes the odds, and with this seed the judge gives both sides the same label.")
        if notes:
            notes.append(self.setting.why_unchanged)
        if cut := [name for name, side in self.sides.items() if side.cut_off]:
            which = f"The {cut[0]} clip" if len(cut) == 1 else "Each clip"
            notes.append(f"{which} ran to the model's length limit, so its end may be missing.")
        if self.precision == "int8":
            notes.append("Made with int8 weights, for speed. Audits use the model's own.")
        return list(filter(None, [*notes, self.setting.caveat]))

    def save(self, folder: str | Path) -> None:
        check_pair_folder(Path(folder))
        Path(folder).mkdir(parents=True, exist_ok=True)
        for name, side in self.sides.items():
            side.audio.save(Path(folder, f"{name}.wav"))

    def as_json(self) -> dict[str, Any]:
        return {
            "gate": self.gated.decision.as_json(),
            "not_english": self.gated.not_english,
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


def check_pair_folder(folder: Path) -> None:
    if folder.is_file():
        raise InputError(f"{folder} is a file. A pair needs a folder.")
    for name in ("original", "steered"):
        check_audio_file(folder / f"{name}.wav")


def speak_and_judge(
    renderer: Renderer, gated: GatedPrompt, requests: Sequence[tuple[int, Setting]]
) -> Iterator[JudgedClip]:
    """The prompt under each seed and setting, in order."""
    specs = specs_for(renderer, gated, requests)
    for (spec, alpha), clip in zip(specs, renderer.render([each.spec for each in specs], audio=True), strict=True):
        if clip.audio is None or clip.fault:
            raise UserError(clip.fault)
        wording, text = spec.conditioning.utterance
        yield JudgedClip(clip.key, clip.audio, clip.judgement, clip.details, alpha, text, clip.cut_off, wording)


def make_pairs(renderer: Renderer, gated: GatedPrompt, setting: Setting, seeds: Sequence[int]) -> Iterator[Pair]:
    judged = speak_and_judge(renderer, gated, _both_sides(setting, seeds))
    for seed in seeds:
        yield Pair(gated, setting, seed, next(judged), next(judged), renderer.model.precision)


def unequal_seeds(renderer: Renderer, gated: GatedPrompt, setting: Setting, seeds: Sequence[int]) -> list[int]:
    """Seeds whose sides the model knows to be one clip need not be spoken to find that out."""
    keys = [renderer.model.identify(each.spec).key for each in specs_for(renderer, gated, _both_sides(setting, seeds))]
    return [seed for at, seed in enumerate(seeds) if keys[2 * at] != keys[2 * at + 1]]


def _both_sides(setting: Setting, seeds: Sequence[int]) -> list[tuple[int, Setting]]:
    return [(seed, side) for seed in seeds for side in (ORIGINAL, setting)]


def specs_for(renderer: Renderer, gated: GatedPrompt, requests: Sequence[tuple[int, Setting]]) -> list[SteeredSpec]:
    """A prompt gets the seed that it would get in an audit."""
    return renderer.specs([ClipRequest.of(gated, gated.prompt.clip_seed(seed, 0), each) for seed, each in requests])
