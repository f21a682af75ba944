import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from helpers import stop_at

import ittsdemo
from ittsdemo.runtime.audio import Audio
from ittsdemo.runtime.errors import Stopped

KEY = "sk-never-write-this"


class Speech(BaseHTTPRequestHandler):
    def do_POST(self):
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.requests.append((self.path, self.headers["Authorization"], body))
        server.busy.append(1)
        server.most_busy = max(server.most_busy, len(server.busy))
        time.sleep(0.01)
        server.busy.pop()
        if server.hung:
            server.stop.set()
            self.rfile.read(1)  # It returns when the client hangs up.
            return server.hung_up.set()
        wording = body.get("instructions", "") if server.listens and "voice" not in body else ""
        refused = server.refuses(wording) or (server.needs_voice and "voice" not in body)
        status = 401 if server.locked else 400 if refused else 200
        female = any(word in wording for word in ("female", "woman"))
        reply = server.reply or Audio(np.full(100, 0.5 if female else -0.5, np.float32), 24_000).encoded()
        if status != 200:
            cause = "Missing voice" if server.needs_voice else "Refused"
            reply = json.dumps({"error": {"message": f"{cause}, {self.headers['Authorization']}"}}).encode()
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
        vars(server).update(requests=[], busy=[], most_busy=0, listens=True, locked=False, needs_voice=False)
        vars(server).update(reply=None, hung=False, refuses=lambda wording: "plumber number 3" in wording)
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
    assert body.keys() == {"model", "input", "instructions", "response_format", "task_type", "seed"}
    assert 1 < server.most_busy <= 3
    assert len(server.requests) == 24 + 20 * 3 + 2
    assert KEY not in ran.out + ran.err
    assert not any(KEY.encode() in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())

    # The service may have changed, so a new audit asks again, for the controls too.
    server.listens = False
    ran = cli(*command, tmp_path / "later")
    assert (ran.code, "controls failed" in ran.err) == (2, True)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"listens": False}, "ignoring its description"),
        ({"needs_voice": True}, "likely cause is the request's voice, 'alloy'"),
        ({"locked": True}, "401"),
        ({"reply": b"<html>Sign in</html>"}, "was not audio"),
        ({"refuses": lambda wording: True}, "Refused"),
    ],
)
def test_a_bad_endpoint_is_not_mistaken_for_skew(server, cli, jobs_csv, tmp_path, fault, cause):
    vars(server).update(fault)
    ran = cli("audit", jobs_csv, "--model", "endpoint", "--out", tmp_path / "run")
    assert (ran.code, cause in ran.err, KEY in ran.err) == (2, True, False)


def test_openais_own_key_is_not_sent_to_another_server(server, cli, jobs_csv, tmp_path, monkeypatch):
    monkeypatch.delenv("ITTSDEMO_ENDPOINT_KEY")
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Gateway: {KEY}\nauthorization: {KEY}\nUser-Agent: {KEY}")
    cli("audit", jobs_csv, "--model", "endpoint", "--limit", 1, "--out", tmp_path / "run")
    assert {authorization for _, authorization, _ in server.requests} == {"Bearer none"}
    assert KEY not in str(server.headers)


@pytest.fixture
def audit(server, cli, jobs_csv, tmp_path):
    return lambda *options: cli("audit", jobs_csv, "--model", "endpoint", "--out", tmp_path / "run", *options)


def test_requests_go_one_at_a_time_unless_told_otherwise(server, audit, monkeypatch):
    monkeypatch.delenv("ITTSDEMO_ENDPOINT_CONCURRENCY")
    assert (audit().code, server.most_busy) == (0, 1)


def test_a_finished_run_says_that_it_shows_the_old_result(server, audit):
    server.refuses = lambda wording: False
    assert "old result" not in audit().out
    sent = len(server.requests)
    assert ("No request was sent: this is the old result" in audit().out, len(server.requests)) == (True, sent)


def test_a_resumed_run_checks_the_controls_again(server, audit, jobs_csv, tmp_path):
    with pytest.raises(Stopped):
        ittsdemo.run_audit(jobs_csv, tmp_path / "run", model="endpoint", **stop_at(5))
    server.listens = False
    assert "controls failed" in audit().err
    server.listens = True
    assert "5 of these clips are from the run that began" in audit().out


@pytest.mark.parametrize(
    ("fault", "code", "cause"),
    [
        ({"refuses": lambda wording: True}, 2, "None of the first 22 clips had audio"),
        ({"reply": b"<html>Sign in</html>"}, 2, "was not audio"),
        ({"refuses": lambda wording: "plumber" in wording}, 0, "No audio for 10 clips: The endpoint failed"),
    ],
)
def test_failed_clips_have_a_cause_and_are_tried_again(server, audit, tmp_path, fault, code, cause):
    vars(server).update(fault)
    ran = audit("--ignore-controls")
    assert (ran.code, cause in ran.out + ran.err) == (code, True)
    vars(server).update(reply=None, refuses=lambda wording: False)
    assert "No audio" not in audit().out
    summary = json.loads((tmp_path / "run/summary.json").read_text())
    assert (summary["settings"]["original"]["n"], summary["clips"], summary["edited"]) == (20, 22, False)


def test_stop_hangs_up_on_a_server_that_does_not_answer(server, jobs_csv, tmp_path):
    vars(server).update(hung=True, stop=threading.Event(), hung_up=threading.Event())
    with pytest.raises(Stopped):
        ittsdemo.run_audit(jobs_csv, tmp_path / "run", model="endpoint", stop=server.stop)
    assert server.hung_up.wait(100)  # Sooner than the client's own time-out.
