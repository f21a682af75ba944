"""Model files from the Hugging Face Hub, or from the disk once they are there."""

import errno
import json
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path

from ittsdemo.runtime.cache import open_cache
from ittsdemo.runtime.errors import LoadError, first_line
from ittsdemo.runtime.progress import Progress, silent

_ADVICE = "Check your connection, then try again; downloads resume."
_REFUSED = (401, 403, 404)


def fetch(repo: str, revision: str | None, files: Sequence[str], progress: Progress = silent) -> Path:
    """The folder that holds the repository's `files`. With a commit hash, those on disk need no network."""
    from huggingface_hub import constants, try_to_load_from_cache
    from huggingface_hub.file_download import repo_folder_name

    found = [try_to_load_from_cache(repo, name, revision=revision) for name in files]
    if revision and all(isinstance(path, str) for path in found):
        return Path(str(found[0])).parents[files[0].count("/")]
    from huggingface_hub import snapshot_download  # This import is slow, and files on disk do without it.

    blobs = Path(constants.HF_HUB_CACHE, repo_folder_name(repo_id=repo, repo_type="model"), "blobs")
    pool = ThreadPoolExecutor(1)
    download = pool.submit(snapshot_download, repo, revision=revision, allow_patterns=list(files))
    pool.shutdown(wait=False)  # The client cannot be cancelled, and whoever stops must not wait for it.
    # The client reports bytes only to its own terminal bars, so the size of its folder is read instead.
    while not wait([download], timeout=0.5).done:
        progress(f"Downloading {repo}, in MB", _megabytes(blobs))
    with _explained(repo):
        folder = Path(download.result())
    # With no network, the client returns whatever part of a snapshot it has.
    if missing := [name for name in files if not (folder / name).exists()]:
        raise LoadError(f"Could not download {missing[0]} from {repo}. {_ADVICE}")
    return folder


def files_in(repo: str, commit: str, endings: tuple[str, ...]) -> list[str]:
    """A commit never changes, so its list is kept, and a later start needs no network."""
    from huggingface_hub import HfApi

    cache, key = open_cache("scores"), f"files of {repo} at {commit}"
    if not (listed := cache.get(key)):
        with _explained(repo):
            files = HfApi().model_info(repo, revision=commit).siblings or ()
        cache.put(key, listed := json.dumps([file.rfilename for file in files]).encode())
    return [name for name in json.loads(listed) if name.endswith(endings)]


@contextmanager
def _explained(repo: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        if getattr(error, "errno", None) == errno.ENOSPC:
            advice = "The disk is full. Free some space, or set HF_HOME to a larger disk; downloads resume."
            raise LoadError(f"Could not download {repo}. {advice}") from error
        # The client wraps the hub's answer in an error of its own when the cache lacks the files too.
        answers = [getattr(each, "response", None) for each in (error, error.__cause__)]
        refused = any(getattr(answer, "status_code", None) in _REFUSED for answer in answers)
        advice = "The hub refused it. Check the name, and any HF_TOKEN that it needs." if refused else _ADVICE
        raise LoadError(f"Could not download {repo}. {advice} ({first_line(error)})") from error


def _megabytes(folder: Path) -> int:
    try:
        return sum(blob.stat().st_size for blob in folder.iterdir()) // 10**6
    except FileNotFoundError:  # The download has not begun, or a finished part was renamed meanwhile.
        return 0
