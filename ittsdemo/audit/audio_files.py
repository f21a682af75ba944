"""The files in a folder or zip, and which of them a list means by a name."""

import lzma
import os
import unicodedata
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from ittsdemo.audit.store import FILE
from ittsdemo.runtime.audio import Unreadable, file_bytes
from ittsdemo.runtime.errors import InputError
from ittsdemo.runtime.limits import check_archive

_AUDIO_SUFFIXES = (
    *(".wav", ".wave", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff", ".aifc", ".au", ".caf"),
    *(".m4a", ".m4b", ".mp4", ".mov", ".3gp", ".amr", ".aac", ".webm", ".weba", ".mka", ".mkv", ".wma"),
)
_UTF_8_NAME = 0x800  # The flag of a zip's member.


class AudioFiles:
    """Files are known by their paths inside `place`. Only those are read, so no name in a list can reach beyond it."""

    def __init__(self, place: Path) -> None:
        self.place, self.name = place, place.resolve().name
        self.own_folder = self.name if place.is_dir() else place.stem
        self._members = None if place.is_dir() else _members(place)
        self.paths = sorted(_walked(place) if self._members is None else self._members)
        self._exact = set(self.paths)
        self._ending_in, self._being = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
        for path in self.paths:
            # A file at the top is in the place's own folder, so a list may name that folder too.
            whole = _folded(path if "/" in path else f"{self.own_folder}/{path}")
            for spelling in (whole, os.path.splitext(whole)[0]) if is_audio(path) else (whole,):
                self._being[spelling].append(path)
                for ending in _endings(spelling):
                    self._ending_in[ending].append(path)

    def read(self, path: str) -> bytes:
        if self._members is None:
            return file_bytes(self.place / path)
        try:
            return self._members[path].read_bytes()
        except RuntimeError as error:
            raise Unreadable("is encrypted, or packed in a way that cannot be read") from error
        except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError) as error:
            raise Unreadable("is damaged in the zip") from error

    def stamp(self, path: str) -> tuple[int, ...]:
        """It changes when the file does."""
        with suppress(OSError):
            status = (self.place / path if self._members is None else self.place).stat()
            return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        return ()

    def find(self, written: str) -> str:
        """Lists name a file by a bare name, or by a path from another machine, as often as exactly.

        So one path need only end with the other. If the list names a folder, the file must lie in one of that name.
        """
        if (wanted := str(PurePosixPath(written.replace("\\", "/")))) in self._exact:
            return wanted
        endings = _endings(_folded(wanted))
        # The longest ending that is a whole path says the most about where the file is.
        found = self._ending_in.get(endings[0]) or next(filter(None, map(self._being.get, endings)), [])
        if len(found) > 1:
            raise Unreadable(f"could be any of several files, such as {found[0]} and {found[1]}")
        if not found:
            namesakes = self._ending_in.get(endings[-1])
            raise Unreadable(f"is missing ({namesakes[0]} is in another folder)" if namesakes else "is missing")
        return found[0]


def is_audio(path: str) -> bool:
    return path.lower().endswith(_AUDIO_SUFFIXES) and not is_hidden(path)


def is_hidden(path: str) -> bool:
    """macOS puts a hidden namesake beside each file that it zips or copies to another disk."""
    return any(part.startswith(".") or part == "__MACOSX" for part in path.split("/"))


def _folded(path: str) -> str:
    """macOS stores an accent apart from its letter."""
    return unicodedata.normalize("NFC", path).casefold()


def _endings(path: str) -> list[str]:
    """The whole path first, and the bare name last."""
    parts = path.split("/")
    return ["/".join(parts[at:]) for at in range(len(parts))]


def _walked(place: Path) -> Iterator[str]:
    def refuse(error: OSError) -> None:
        raise InputError(f"The folder {error.filename} cannot be opened ({error.strerror}).")

    seen: set[Path] = set()
    for folder, subfolders, names in os.walk(place, onerror=refuse, followlinks=True):
        seen.add(Path(folder).resolve())
        # A link can lead in a circle, and a run's own folder may hold copies of the clips.
        paths = {name: Path(folder, name) for name in sorted(subfolders)}
        subfolders[:] = [
            name for name, path in paths.items() if path.resolve() not in seen and not os.path.exists(path / FILE)
        ]
        yield from (Path(folder, name).relative_to(place).as_posix() for name in names)


def _members(place: Path) -> dict[str, zipfile.Path]:
    if not place.exists():
        raise InputError(f"{place}: no such folder or zip file.")
    try:
        archive = zipfile.ZipFile(place)
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise InputError(f"{place.name} is neither a folder nor a whole zip file.") from error
    check_archive(place.name, archive)
    top = zipfile.Path(archive)
    paths = {_name_of(member): zipfile.Path(top.root, member.filename) for member in archive.infolist()}
    return {name: path for name, path in paths.items() if not name.endswith("/")}


def _name_of(member: zipfile.ZipInfo) -> str:
    """macOS writes names in UTF-8 without saying so, and Python then takes them for code page 437."""
    name = member.filename.replace("\\", "/")
    with suppress(UnicodeError):
        name = name if member.flag_bits & _UTF_8_NAME else name.encode("cp437").decode()
    return name.removeprefix("./")
