"""The list that a folder or zip of audio makes by itself, with its subfolders as strata."""

from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import TypeVar

from ittsdemo.audit.audio_files import AudioFiles, is_audio, is_hidden
from ittsdemo.prompts.prompt import Prompt, PromptList, identified
from ittsdemo.runtime.audio import FORMATS
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.limits import MAX_ROWS, MAX_STRATA

_OTHERS_NAMED = 10
Source = TypeVar("Source")


def is_folder_or_zip(source: str | Path) -> bool:
    """The built-in lists keep their names, even beside a folder that has one of them."""
    is_folder = source not in ("", "benchmark", "benchmark-dev") and Path(source).is_dir()
    return is_folder or Path(source).suffix.lower() == ".zip"


def list_and_audio(source: Source | None, audio: str | Path | None) -> tuple[Source | PromptList, str | Path | None]:
    """What an audit is to read, and where its audio is. A folder or zip may be given as either, with no list."""
    if isinstance(source, str | Path) and is_folder_or_zip(source):
        if audio is not None and Path(audio).resolve() != Path(source).resolve():
            raise InputError(f"{Path(source).name} is not a list. Give a list with its audio, or the audio alone.")
        source, audio = None, source
    if source is not None:
        return source, audio
    if audio is None:
        raise InputError("Give a prompt list, or a folder or zip of audio.")
    return folder_list(Path(audio)), audio


def folder_list(place: Path) -> PromptList:
    """Nothing is known of these clips' prompts, so they have no description, and none is gated."""
    files = AudioFiles(place)
    folders = {path: PurePosixPath(path).parent.parts for path in files.paths if is_audio(path)}
    if not folders:
        raise InputError(f"{files.name} holds no {FORMATS} file.")
    if len(folders) > MAX_ROWS:
        raise InputError(f"{files.name} holds more than {MAX_ROWS:,} audio files, which is the limit. Split it.")
    top = _wrapping(set(folders.values()), files.own_folder)
    unfiled = "(none)" if any(parts[top:] for parts in folders.values()) else "all"
    prompts = [
        Prompt("", "", parts[top] if parts[top:] else unfiled, "/".join(parts[top + 1 :]), file=path)
        for path, parts in folders.items()
    ]
    if len({prompt.stratum for prompt in prompts}) > MAX_STRATA:
        raise InputError(f"{files.name} has over {MAX_STRATA:,} subfolders, which is the limit for strata.")
    notes = ["There is no list, so each subfolder is a stratum, and every clip counts."]
    if others := [path for path in files.paths if path not in folders and not is_hidden(path)]:
        names = ", ".join(others[:_OTHERS_NAMED]) + ", …" * (len(others) > _OTHERS_NAMED)
        notes.append(f"Files that are not audio by their names, and were not read: {len(others):,} ({names}).")
    return PromptList(files.name, identified(prompts), notes=notes)


def _wrapping(folders: set[tuple[str, ...]], own_name: str) -> int:
    """How many outer folders hold every file, and so tell none apart. A lone subfolder is still a stratum."""
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, zip(*folders, strict=False))))
    first, *others = folders
    return shared if others or first[-1:] in ((), (own_name,)) else shared - 1
