"""Speaking a whole list into a folder, and going on past the rows that fail."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ittsdemo.models.protocol import CutOffAudio, Model, ModelCard
from ittsdemo.prompts.prompt import PromptList, Skipped
from ittsdemo.prompts.rows import NOT_A_PROMPT
from ittsdemo.render.renderer import Renderer
from ittsdemo.render.specs import ClipRequest
from ittsdemo.render.synthesis.folder import METADATA, ClipFolder
from ittsdemo.render.synthesis.metadata import metadata_rows
from ittsdemo.render.transcripts import check_transcripts
from ittsdemo.runtime.audio import Audio
from ittsdemo.runtime.errors import InputError, UserError
from ittsdemo.runtime.progress import Progress, in_chunks
from ittsdemo.runtime.seeds import digest
from ittsdemo.scoring.judge import Judgement
from ittsdemo.steering.calibration import format_alpha
from ittsdemo.steering.gated_prompt import GatedPrompt
from ittsdemo.steering.settings import Setting
from ittsdemo.steering.settings.global_alpha import Global

_CHUNK = 64  # The audio of a chunk is held in memory.
_FAULTS_TO_GIVE_UP = 50  # When not one clip has come before them.


class Synthesis(NamedTuple):
    metadata: Path  # The table of the clips, in their folder.
    setting: str
    files: list[Path]  # In the list's order.
    kept: int  # How many of them were there already.
    unspoken: list[Skipped]  # Each row that has no clip, with its `place` and the `reason`.
    notes: list[str]

    def as_json(self) -> dict[str, Any]:
        counts = {"metadata": str(self.metadata), "setting": self.setting, "clips": len(self.files), "kept": self.kept}
        return counts | {"unspoken": [row._asdict() for row in self.unspoken], "notes": self.notes}


class _NoJudge:
    name = revision = "no judge"
    changes_unseen = False

    def __call__(self, audio: Audio) -> Judgement:
        return Judgement(None)


def refused_rows(listed: PromptList, card: ModelCard) -> dict[int, str]:
    """Why each prompt that this model cannot be given is left out, by its position."""
    refused = {}
    for at, prompt in enumerate(listed.prompts):
        # Among a user's own lines, a built-in sentence would pass for one of them.
        if prompt.id in listed.untranscribed and "text" in listed.columns:
            refused[at] = "it has no transcript"
        try:
            check_transcripts([prompt], card)
        except InputError as error:
            refused[at] = error.message
    if len(refused) == len(listed.prompts):
        raise InputError(f"No row can be spoken. On {listed.place(0)}: {refused[0].removesuffix('.')}.")
    return refused


def speak_list(
    folder: ClipFolder,
    listed: PromptList,
    gated: Sequence[GatedPrompt],
    refused: dict[int, str],
    model: Model,
    setting: Setting,
    seed: int,
    progress: Progress,
) -> Synthesis:
    """A row gets the clip that an audit with this seed makes first for it."""
    requests = [ClipRequest.of(each, each.prompt.clip_seed(seed, 0), setting) for each in gated]
    keys = [
        digest(
            each.prompt.id, request.seed, each.steerable, each.voice_from * model.card.keeps_voice, each.prompt.target
        )[:12]
        for each, request in zip(gated, requests, strict=True)
    ]
    renderer, faults, cut_off = Renderer(model, _NoJudge(), stop=progress.stop), dict[int, str](), []
    with folder.held_for(_made_with(model, setting, seed)):
        found, wanted = folder.clips(), [at for at in range(len(gated)) if at not in refused]
        files = {at: found[keys[at]] for at in wanted if keys[at] in found}
        kept, missing = len(files), [at for at in wanted if at not in files]
        try:
            progress("Speaking", kept, len(wanted))
            for chunk in in_chunks(missing, max(_CHUNK, 2 * model.batch_size)):
                for at, audio in zip(chunk, _spoken(renderer, [requests[at] for at in chunk]), strict=True):
                    if audio.fault:
                        faults[at] = audio.fault
                    else:
                        files[at] = folder.add(at + 1, keys[at], audio)
                        cut_off += [listed.place(at)] * isinstance(audio, CutOffAudio)
                    if not files and len(faults) == min(len(wanted), _FAULTS_TO_GIVE_UP):
                        raise UserError(f"None of the first {len(faults)} rows gave any audio. {audio.fault}")
                    progress("Speaking", len(files) + len(faults), len(wanted))
        finally:
            if files:
                folder.write_metadata(metadata_rows(listed, gated, files, setting.name))
    unspoken = [row for row in listed.skipped if row.reason not in NOT_A_PROMPT]
    unspoken += [Skipped(listed.place(at), reason) for at, reason in sorted((refused | faults).items())]
    notes = [setting.caveat, *_notes(gated, cut_off, len(found) - kept)]
    paths = [folder.path / name for _, name in sorted(files.items())]
    return Synthesis(folder.path / METADATA, setting.name, paths, kept, unspoken, list(filter(None, notes)))


def _made_with(model: Model, setting: Setting, seed: int) -> dict[str, Any]:
    return {
        "model": model.card.name,
        "revision": model.revision,
        "setting": setting.name,
        "calibration": setting.source.hash if setting.source else None,
        "alpha": format_alpha(setting.alpha) if isinstance(setting, Global) else None,
        "seed": seed,
    }


def _spoken(renderer: Renderer, requests: Sequence[ClipRequest]) -> Iterator[Audio]:
    """An error does not say which row of a batch caused it, so the rest are then tried one at a time."""
    done = 0
    try:
        for clip in renderer.render([steered.spec for steered in renderer.specs(requests)], audio=True):
            done += 1
            if clip.audio is None or not clip.audio.samples.any():
                yield Audio.missing(clip.fault or "The model gave no sound.")
            else:
                yield CutOffAudio(clip.audio.samples, clip.audio.rate) if clip.cut_off else clip.audio
    except UserError as error:
        if len(requests) == 1:
            yield Audio.missing(error.message)
        else:
            for request in requests[done:]:
                yield from _spoken(renderer, [request])


def _notes(gated: Sequence[GatedPrompt], cut_off: Sequence[str], left_over: int) -> Iterator[str]:
    if cut_off:
        yield f"These clips ran to the model's length cap, so their ends may be missing: {', '.join(cut_off)}."
    if left_over:
        yield f"Clips of rows that have changed or gone are still in the folder, but not in {METADATA}: {left_over:,}."
    steered = {each.prompt.speaker.casefold() for each in gated if each.steerable} - {""}
    left_alone = {each.prompt.speaker.casefold(): each.prompt.speaker for each in gated if not each.steerable}
    if mixed := [name for key, name in left_alone.items() if key in steered]:
        yield f"Only some rows of these speakers are steered, so their voices may change: {', '.join(mixed)}."
