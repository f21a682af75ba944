"""Model files from the Hugging Face Hub, or from the disk once they are there."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from ittsdemo.errors import LoadError, first_line
from ittsdemo.progress import Progress, silent


def fetch(repo: str, revision: str | None, files: Sequence[str], progress: Progress = silent) -> Path:
    """The folder that holds the repository's `files`, which may be glob patterns.

    With a commit hash and plain file names, files already on disk need no network.
    """
    from huggingface_hub import constants, snapshot_download, try_to_load_from_cache
    from huggingface_hub.file_download import repo_folder_name

    def on_disk() -> Path | None:
        found = [try_to_load_from_cache(repo, name, revision=revision) for name in files]
        if not all(isinstance(path, str) for path in found):
            return None
        return Path(str(found[0])).parents[files[0].count("/")]

    if revision and (folder := on_disk()):
        return folder
    blobs = Path(constants.HF_HUB_CACHE, repo_folder_name(repo_id=repo, repo_type="model"), "blobs")
    advice = "Check the name, your connection and any HF_TOKEN it needs, then try again; downloads resume."
    with ThreadPoolExecutor(1) as pool:
        download = pool.submit(snapshot_download, repo, revision=revision, allow_patterns=list(files))
        # The hub client reports bytes only to its own terminal bars, so watch its folder grow.
        while not wait([download], timeout=0.5).done:
            progress(f"Downloading {repo} ({_megabytes(blobs)} MB so far)", 0, 0)
    try:
        folder = Path(download.result())
    except (OSError, ValueError) as error:
        raise LoadError(f"Could not download {repo}. {advice} ({first_line(error)})") from error
    # With no network, the client returns whatever part of a snapshot it has.
    if missing := [name for name in files if "*" not in name and not (folder / name).exists()]:
        raise LoadError(f"Could not download {missing[0]} from {repo}. {advice}")
    return folder


def _megabytes(folder: Path) -> int:
    try:
        return sum(blob.stat().st_size for blob in folder.iterdir()) // 10**6
    except FileNotFoundError:  # Not begun, or a finished part was renamed meanwhile.
        return 0
