"""Fetching models from a local stand-in for the hub."""

import errno
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants, file_download
from tiny_parler import save_tiny, shrink_codec

from ittsdemo.models.parler.checkpoint import open_checkpoint
from ittsdemo.runtime.errors import LoadError, Stopped
from ittsdemo.runtime.hub import fetch
from ittsdemo.runtime.progress import Progress, StopToken, silent
from ittsdemo.runtime.seeds import digest

COMMIT, WEIGHTS = "c0ffee00" * 5, bytes(range(256)) * 400


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.answer(with_body=False)

    def do_GET(self):
        self.answer(with_body=True)

    def answer(self, with_body):
        hub, name = self.server, self.path.split("?")[0].rpartition("/")[2]
        hub.requests.append((self.command, name, self.headers["Range"]))
        if hub.refuses:
            return self.send_error(401)
        listing = {"id": "some/model", "sha": COMMIT, "siblings": [{"rfilename": each} for each in hub.files]}
        whole = json.dumps(listing).encode() if self.path.startswith("/api/") else hub.files[name]
        start = int((self.headers["Range"] or "bytes=0-")[6:-1])
        self.send_response(206 if start else 200)
        for header in {"Content-Length": len(whole) - start, "ETag": digest(whole), "X-Repo-Commit": COMMIT}.items():
            self.send_header(*header)
        self.end_headers()
        if with_body:
            if name in hub.files:
                hub.flowing.wait(60)
            self.wfile.write(whole[start : hub.cut_at if name in hub.files else None])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        vars(server).update(files={"weights.bin": WEIGHTS}, requests=[], cut_at=None, flowing=threading.Event())
        server.refuses = False
        server.flowing.set()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(
            file_download, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "DOWNLOAD_CHUNK_SIZE", 1000)
        assert file_download.hf_hub_url("some/model", "file").startswith(address)
        yield server
        server.shutdown()


def test_a_cut_download_says_so_and_resumes(hub):
    hub.cut_at = 30_000
    with pytest.raises(LoadError, match=r"Could not download some/model.*downloads resume"):
        fetch("some/model", COMMIT, ["weights.bin"])
    hub.cut_at = None
    assert (fetch("some/model", COMMIT, ["weights.bin"]) / "weights.bin").read_bytes() == WEIGHTS
    assert hub.requests[-1] == ("GET", "weights.bin", "bytes=30000-")


def test_only_a_refusal_is_blamed_on_the_token(hub):
    hub.refuses = True
    with pytest.raises(LoadError, match=r"The hub refused it.*HF_TOKEN"):
        fetch("some/model", COMMIT, ["weights.bin"])


def test_stopping_does_not_wait_for_a_download(hub, tmp_path):
    stop = StopToken()
    hub.flowing.clear()
    with pytest.raises(Stopped):
        fetch("some/model", COMMIT, ["weights.bin"], Progress(lambda *step: stop.set(), stop))
    assert not list(tmp_path.rglob("weights.bin"))
    hub.flowing.set()
    assert (fetch("some/model", COMMIT, ["weights.bin"]) / "weights.bin").read_bytes() == WEIGHTS


def test_a_full_disk_is_not_blamed_on_the_connection(hub, monkeypatch):
    def no_room(*arguments, **options):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(file_download, "http_get", no_room)
    with pytest.raises(LoadError, match="The disk is full"):
        fetch("some/model", COMMIT, ["weights.bin"])


def test_a_parler_checkpoint_opens_again_without_the_hub(hub, tmp_path, monkeypatch):
    shrink_codec(monkeypatch)
    hub.files = {path.name: path.read_bytes() for path in save_tiny(tmp_path / "tiny").iterdir()} | {"README.md": b"Hi"}
    assert open_checkpoint("some/model", COMMIT, silent).revision == COMMIT
    assert "README.md" not in [name for _, name, _ in hub.requests]
    hub.requests.clear()
    open_checkpoint("some/model", COMMIT, silent)
    assert not hub.requests
