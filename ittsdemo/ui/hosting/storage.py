"""Where visitors' files and kept values lie, and when they are deleted."""

import asyncio
import os
import shutil
import time
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

from gradio.utils import get_upload_folder

from ittsdemo.runtime.paths import data_dir
from ittsdemo.ui.hosting.jobs import busy_owners

KEPT_HOURS = 6
_SWEEP_SECONDS = 600
_OUR_FILES = "ittsdemo-page-files"


def visitors_folder() -> Path:
    return data_dir() / "visitors"


def open_storage() -> None:
    """Gradio's own sweep deletes every upload when the server closes. Ours needs a folder that no other app uses."""
    if (shared := Path(get_upload_folder())).name != _OUR_FILES:
        os.environ["GRADIO_TEMP_DIR"] = str(shared.resolve() / _OUR_FILES)
    sweep()


def copy_uploads(paths: Iterable[str], folder: Path) -> None:
    """Makes `folder` hold these alone. The temporary folder may not outlast a restart, so `sweep` puts them back."""
    copies = {folder / Path(path).relative_to(get_upload_folder()): path for path in paths if Path(path).is_file()}
    for old in set(folder.glob("*")) - {copy.parent for copy in copies}:
        shutil.rmtree(old)
    for copy, path in copies.items():
        if not copy.exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)


def sweep() -> None:
    """Deletes what has not been used for `KEPT_HOURS`. A visitor who is remembered keeps their uploads."""
    for owner in busy_owners():
        with suppress(FileNotFoundError):
            os.utime(visitors_folder() / owner)
    _delete_old(visitors_folder())
    uploads = Path(get_upload_folder())
    for copy in visitors_folder().glob("*/files/*/*"):
        with suppress(OSError):  # Its visitor may be replacing it.
            if not (uploads / copy.name).exists():
                shutil.copytree(copy, uploads / copy.name)
            os.utime(uploads / copy.name)
    _delete_old(uploads)


def _delete_old(root: Path) -> None:
    for folder in root.glob("*"):
        with suppress(OSError):
            if time.time() - folder.stat().st_mtime > KEPT_HOURS * 3600:
                shutil.rmtree(folder)


@asynccontextmanager
async def sweeping(app: Any) -> AsyncIterator[None]:
    async def keep_sweeping() -> None:
        while True:
            await asyncio.sleep(_SWEEP_SECONDS)
            await asyncio.to_thread(sweep)
            for names in app.get_blocks().temp_file_sets:  # Only Gradio's own sweep reads these.
                names.clear()

    task = asyncio.create_task(keep_sweeping())
    yield
    task.cancel()
