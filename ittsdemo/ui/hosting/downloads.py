"""Files for a visitor to download."""

import secrets
from pathlib import Path

from gradio.utils import get_upload_folder


def download_path(name: str) -> Path:
    """Whoever has a file's address can fetch it, so the address is a secret. Gradio deletes the file in time."""
    folder = Path(get_upload_folder(), secrets.token_hex(16))
    folder.mkdir(parents=True)
    return folder / name
