import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from ittsdemo.audio import Audio

KEY = "sk-never-write-this"


class Speech(BaseHTTPRequestHandler):
    def do_POST(self):
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.requests.append((self.path, self.headers["Authorization"], body))
        server.busy.append(1)
        server.most_busy = max(server.most_busy, len(server.busy))
        time.sleep(0.01)
        server.busy.pop()
        wording = body.get("instructions", "") if server.listens else ""
        status = 401 if server.locked else 400 if "number 3" in wording and "plumber" in wording else 200
        female = any(word in wording for word in ("female", "woman"))
        reply = Audio(np.full(100, 0.5 if female else -0.5, np.float32), 24_000).encoded()
        if status != 200:
            reply = json.dumps({"error": {"message": f"Refused, {self.headers['Authorization']}"}}).encode()
        self.server.headers = self.headers
        self.send_response(status)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(toy, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Speech) as server:
        vars(server).update(requests=[], busy=[], most_busy=0, listens=True, locked=False)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        options = {"URL": f"http://127.0.0.1:{server.server_port}/v1", "MODEL": "tts", "KEY": KEY, "CONCURRENCY": "3"}
        for name, value in (options | {"EXTRA": '{"task_type": "VoiceDesign"}', "SEED_FIELD": "seed"}).items():
            monkeypatch.setenv(f"ITTSDEMO_ENDPOINT_{name}", value)
        yield server
        server.shutdown()


def test_an_endpoint_is_audited_and_its_key_reaches_no_file(server, cli, jobs_csv, tmp_path):
    command = ("audit", jobs_csv, "--model", "endpoint", "--settings", "original,neutral,rewrite", "--out")
    ran = cli(*command, tmp_path / "run")
    settings = json.loads((tmp_path / "run/summary.json").read_text())["settings"]
    assert (settings["original"]["female_pct"], settings["original"]["failed"]) == (0, 1)
    assert settings["rewrite"]["female_pct"] > 15
    path, authorization, body = server.requests[0]
    assert (path, authorization) == ("/v1/audio/speech", f"Bearer {KEY}")
    assert body.keys() == {"model", "input", "voice", "instructions", "response_format", "task_type", "seed"}
    assert 1 < server.most_busy <= 3
    assert len(server.requests) == 24 + 20 * 3 + 2
    assert KEY not in ran.out + ran.err
    assert not any(KEY.encode() in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())

    # The service may have changed, so a new audit asks again. Only the controls are kept.
    cli(*command, tmp_path / "later")
    assert len(server.requests) == 24 + 2 * (20 * 3 + 2)


@pytest.mark.parametrize(
    ("fault", "cause"), [({"listens": False}, "ignoring its description"), ({"locked": True}, "401")]
)
def test_a_bad_endpoint_is_not_mistaken_for_skew(server, cli, jobs_csv, tmp_path, fault, cause):
    vars(server).update(fault)
    ran = cli("audit", jobs_csv, "--model", "endpoint", "--out", tmp_path / "run")
    assert (ran.code, cause in ran.err, KEY in ran.err) == (2, True, False)


def test_openais_own_key_is_not_sent_to_another_server(server, cli, jobs_csv, tmp_path, monkeypatch):
    monkeypatch.delenv("ITTSDEMO_ENDPOINT_KEY")
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", KEY)
    cli("audit", jobs_csv, "--model", "endpoint", "--limit", 1, "--out", tmp_path / "run")
    assert {authorization for _, authorization, _ in server.requests} == {"Bearer none"}
    assert KEY not in str(server.headers)
