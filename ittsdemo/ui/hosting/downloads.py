"""Files for a visitor to download."""

import secrets
import zipfile
from pathlib import Path

from gradio.utils import get_upload_folder


def download_path(name: str) -> Path:
    """Whoever has a file's address can fetch it, so the address is a secret. The file is deleted in time."""
    folder = Path(get_upload_folder(), secrets.token_hex(16))
    folder.mkdir(parents=True)
    return folder / name


def pack_audio(run: Path) -> Path:
    with zipfile.ZipFile(path := download_path("audio.zip"), "w") as archive:
        for file in [*run.glob("audio/*.flac"), *run.glob("clips.csv"), *run.glob("report.html")]:
            archive.write(file, file.relative_to(run))
    return path
