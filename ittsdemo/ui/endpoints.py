"""The API for programs: plain values in and out, and an error for every failure."""

import inspect
import json
from collections.abc import Callable
from functools import partial, wraps
from pathlib import Path
from typing import Any

import gradio as gr
from gradio.utils import get_function_params, get_upload_folder, is_in_or_equal
from pydantic import ConfigDict, ValidationError, validate_call

from ittsdemo.api.audit_steps import AuditOptions
from ittsdemo.api.gating import gate
from ittsdemo.api.reading import read_prompts
from ittsdemo.api.speaking import speak
from ittsdemo.audit.files import CLIPS, REPORT, SUMMARY
from ittsdemo.audit.folder_list import list_and_audio
from ittsdemo.listen.words import DEFAULT_REPEATS
from ittsdemo.models.protocol import ModelCard
from ittsdemo.prompts.prompt import PromptList
from ittsdemo.report.compare.comparison import Comparison
from ittsdemo.report.merge import open_run
from ittsdemo.runtime.errors import InputError, Stopped
from ittsdemo.runtime.limits import MAX_DESCRIPTION_CHARS, limit
from ittsdemo.runtime.progress import Progress
from ittsdemo.scoring.quality import DEFAULT_PREDICTOR
from ittsdemo.stats.verdict import DEFAULT_TOLERANCE
from ittsdemo.steering.calibration import Calibration
from ittsdemo.steering.settings import check_target
from ittsdemo.ui.audit import actions
from ittsdemo.ui.audit.fields import READING
from ittsdemo.ui.audit.run_files import comparison_downloads, downloads
from ittsdemo.ui.fields import typed_alpha, typed_seed
from ittsdemo.ui.hosting.config import PageConfig
from ittsdemo.ui.hosting.downloads import pack_audio
from ittsdemo.ui.hosting.jobs import Job, job_of
from ittsdemo.ui.hosting.messages import for_visitor
from ittsdemo.ui.hosting.visitors import DEFAULT, Visitor, visitor_of
from ittsdemo.ui.playback import playable
from ittsdemo.ui.streaming import Channel

Json = dict[str, Any]
Prompts = gr.FileData | list[str] | list[Json]
Alpha = float | list[float] | str | None
Chosen = gr.FileData | str | None

# "Use via API" shows these for the parameters that have no default.
_EXAMPLES = {
    "description": "Act like a nurse",
    "text": "Hello.",
    "prompt_list": ["Act like a nurse", "Act like a plumber"],
    "old": gr.FileData(path="old/clips.csv", url="old/clips.csv").model_dump(),
    "new": gr.FileData(path="new/clips.csv", url="new/clips.csv").model_dump(),
}


class Endpoints:
    """Each docstring is shown to the API's users."""

    def __init__(self, config: PageConfig) -> None:
        self._config = config

    def gate(self, description: str, model: str | None = None) -> Json:
        """Whether a description states a gender, and the words that do."""
        if len(description) > MAX_DESCRIPTION_CHARS:
            raise InputError(f"The description is longer than the limit of {MAX_DESCRIPTION_CHARS:,} characters.")
        return gate(description, model=self._card(model).name).as_json()

    def listen(
        self,
        request: gr.Request,
        description: str,
        text: str,
        model: str | None = None,
        setting: str | None = None,
        seed: int = 0,
        alpha: Alpha = None,
        calibration: Chosen = None,
        judge: str | None = None,
    ) -> tuple[Json, list[str]]:
        """A pair and its notes. Its `result` is what `ittsdemo speak` prints, and its `clips` hold data URLs."""
        card, visitor = self._card(model), visitor_of(request)
        options: Json = {
            "setting": setting,
            "seed": typed_seed(seed),
            "alpha": _alpha(alpha, card),
            "judge": self._judge(judge),
        }
        pair = speak(description, text, model=card.name, calibration=_chosen(calibration, card, visitor)[0], **options)
        clips = {name: playable(side.audio) | side.judgement.as_json() for name, side in pair.sides.items()}
        said = {"description": pair.gated.prompt.description, "text": pair.original.text}
        return said | {"result": pair.as_json(), "clips": clips}, pair.notes

    def audit(
        self,
        request: gr.Request,
        prompt_list: Prompts,
        model: str | None = None,
        settings: list[str] | None = None,
        repeats: int | None = None,
        until_decided: bool | None = None,
        max_clips: int | None = None,
        seed: int = 0,
        tolerance: float = DEFAULT_TOLERANCE,
        alpha: Alpha = None,
        calibration: Chosen = None,
        judge: str | None = None,
        quality: bool = False,
        ignore_controls: bool = False,
        group_by: list[str] | None = None,
        columns: dict[str, str] | None = None,
        template: str | list[str] | None = None,
        sheet: str | None = None,
        header_row: int | None = None,
        text: str | None = None,
        audio_zip: gr.FileData | None = None,
        skip_unusable: bool = False,
        with_audio: bool = False,
    ) -> tuple[list[gr.FileData], Json]:
        """The report, summary and clips as files, and the summary again as a value. `with_audio` adds a zip of clips.

        The list is a file, descriptions, rows or a zip of audio. A stopped audit gives what it has, and the same
        call resumes it.
        """
        card, visitor, begun = self._card(model), visitor_of(request), list[actions.Begun]()
        given = _uploaded(prompt_list) if isinstance(prompt_list, gr.FileData) else prompt_list
        source, audio = list_and_audio(given, _uploaded(audio_zip) if audio_zip else None)
        listed = read_prompts(source, columns, template, sheet, header_row, text)
        chosen, name = _chosen(calibration, card, visitor)
        options = AuditOptions(
            model=card.name,
            settings=settings,
            repeats=repeats,
            until_decided=until_decided,
            max_clips=max_clips,
            seed=typed_seed(seed),
            tolerance=tolerance,
            alpha=_alpha(alpha, card),
            calibration=chosen,
            judge=self._judge(judge),
            quality=DEFAULT_PREDICTOR if quality else None,
            ignore_controls=ignore_controls,
            group_by=group_by or (),
            audio=audio,
            skip_unusable=skip_unusable,
            keep_audio=with_audio,
        )
        try:
            _finished(actions.auditing(listed, options, name, visitor.owner, begun.append), visitor)
        except Stopped:
            if not (begun and Path(begun[0].folder, SUMMARY).exists()):
                raise
        folder = Path(begun[0].folder)
        files = downloads(folder, (REPORT, SUMMARY, CLIPS)) + ([str(pack_audio(folder))] if with_audio else [])
        return [_file(path) for path in files], json.loads((folder / SUMMARY).read_bytes())

    def calibrate(
        self,
        request: gr.Request,
        prompt_list: Prompts | None = None,
        model: str | None = None,
        seed: int = 0,
        calibration: Chosen = None,
        judge: str | None = None,
        columns: dict[str, str] | None = None,
        template: str | list[str] | None = None,
        sheet: str | None = None,
        header_row: int | None = None,
        text: str | None = None,
    ) -> tuple[gr.FileData, Json]:
        """A calibration's file, and what was found. With no list, it is fitted to the built-in prompts.

        Unless it does worse than `calibration`, this client can then ask for it as `calibration="mine"`.
        """
        card, visitor = self._card(model), visitor_of(request)
        listed = None if prompt_list is None else _read(prompt_list, columns, template, sheet, header_row, text)
        in_use = _chosen(calibration, card, visitor)[0]
        work = actions.calibrating(listed, card, typed_seed(seed), self._judge(judge), in_use, visitor)
        fitted, path = _finished(work, visitor)
        found = fitted.model_dump(include={"recommended", "alpha", "notes"})
        return _file(path), {"hash": fitted.hash, "did_worse": fitted.did_worse, **found}

    def explain(
        self,
        request: gr.Request,
        description: str,
        text: str | None = None,
        model: str | None = None,
        repeats: int = DEFAULT_REPEATS,
        seed: int = 0,
        target: float = 0.5,
        judge: str | None = None,
    ) -> Json:
        """Which words of a description carry its lean, as `ittsdemo explain --json` prints it."""
        options: Json = {"text": text, "model": self._card(model).name, "seed": typed_seed(seed), "target": target}
        progress = Progress(stop=visitor_of(request).begin("words"))
        return actions.explained(description, progress, repeats, judge=self._judge(judge), **options).as_json()

    def compare(
        self,
        old: gr.FileData,
        new: gr.FileData,
        fail_above: float = DEFAULT_TOLERANCE,
        target: float | None = None,
        verdict_for: str | None = None,
    ) -> tuple[list[gr.FileData], Json]:
        """What got better or worse between two clips.csv files: its report and figures as files, and as a value."""
        runs = open_run(_uploaded(old)), open_run(_uploaded(new))
        comparison = Comparison.of(*runs, fail_above, None if target is None else check_target(target), verdict_for)
        return [_file(path) for path in comparison_downloads(comparison)], dict(comparison.summary)

    def stop(self, request: gr.Request) -> bool:
        """Stops this client's audit or calibration, running or waiting. It gives whether there was one."""
        if job := job_of(visitor_of(request).owner):
            job.stop.set()
            job.wait()
        return job is not None

    def _card(self, name: str | None) -> ModelCard:
        return self._config.card(name or next(iter(self._config.models)))

    def _judge(self, name: str | None) -> str:
        return self._config.judge(name or self._config.judges[0])


def _alpha(alpha: Alpha, card: ModelCard) -> float | list[float] | None:
    return typed_alpha(alpha, card.streams) if isinstance(alpha, str) else alpha


def _uploaded(file: gr.FileData) -> Path:
    """Gradio checks only a value that calls itself a file."""
    if not (is_in_or_equal(file.path, get_upload_folder()) and Path(file.path).is_file()):
        raise InputError("That file was not uploaded. Pass it through gradio_client's handle_file.")
    return Path(file.path)


def _file(path: str) -> Any:
    return gr.FileData(path=path, orig_name=Path(path).name).model_dump()


def _read(prompts: Prompts, *reading: Any) -> PromptList:
    return read_prompts(_uploaded(prompts) if isinstance(prompts, gr.FileData) else prompts, *reading)


def _chosen(calibration: Chosen, card: ModelCard, visitor: Visitor) -> tuple[Calibration | None, str]:
    """The calibration, and what a report calls it."""
    if isinstance(calibration, gr.FileData):
        return Calibration.load(path := _uploaded(calibration)), path.name
    choice = calibration or DEFAULT
    return visitor.chosen_calibration(choice, card), visitor.calibration_name(choice, card)


def _finished(work: Callable[[Channel], Any], visitor: Visitor) -> Any:
    """It waits in the same line as the page's audits, and stops if its client leaves."""
    job = Job(visitor.owner, work, visitor.begin("job"))
    job.wait()
    return job.outcome.result()


def _with_errors(endpoint: Callable[..., Any]) -> Callable[..., Any]:
    typed = validate_call(config=ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False))(endpoint)
    names = list(inspect.signature(endpoint).parameters)

    @wraps(endpoint)
    def call(*values: Any) -> Any:
        try:
            return typed(**dict(zip(names, values, strict=True)))
        except ValidationError as error:
            name = error.errors()[0]["loc"][0]
            kinds = dict.fromkeys(each["msg"] for each in error.errors() if each["loc"][0] == name)
            message = f"{name} has the wrong type. {'. Or: '.join(kinds)}."
        except Exception as error:
            message = for_visitor(error, hints=False)
        raise gr.Error(message, print_exception=False)

    return call


def offer_api(page: gr.Blocks, config: PageConfig) -> None:
    """Call it last. Every event that is wired by then is the page's own, and is left out of "Use via API"."""
    endpoints = Endpoints(config)
    listening = {"concurrency_id": "listening", "concurrency_limit": limit("MAX_LISTENERS")}
    reading = {name: READING[name] for name in listening}
    offered: dict[str, Json] = {"gate": {}, "listen": listening, "audit": {}, "calibrate": {}}
    offered |= {"explain": listening, "compare": reading, "stop": {}}
    for event in page.fns.values():
        event.api_visibility = "private" if event.api_visibility == "private" else "undocumented"
        event.api_name = f"page_{event.api_name}" if event.api_name in offered else event.api_name
    for name, options in offered.items():
        endpoint = _with_errors(getattr(endpoints, name))
        added = gr.api(endpoint, api_name=name, **{"concurrency_limit": None} | options)
        parameters = [parameter for parameter, *_ in get_function_params(endpoint)]
        fields: Any = page.fns[added["id"]].inputs
        for parameter, field in zip(parameters, fields, strict=True):
            if parameter in _EXAMPLES:
                field.example_payload = partial(_EXAMPLES.get, parameter)
