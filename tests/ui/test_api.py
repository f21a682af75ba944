"""The API for programs, through gradio_client."""

import base64
import io
import json
import re
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import quote

import httpx
import pytest
from browsing import TEXT, client
from gradio_client import handle_file
from gradio_client.exceptions import AppError
from helpers import clips

import ittsdemo
from ittsdemo.calibrate.resolve import calibration_for, keep
from ittsdemo.models.registry import CARDS
from ittsdemo.runtime.audio import read_audio
from ittsdemo.steering.calibration import BalancedFit

SAME_VISITOR = {"headers": {"X-Ittsdemo-Visitor": "a secret"}}


@pytest.fixture(autouse=True)
def small_calibrations(monkeypatch):
    monkeypatch.setenv("ITTSDEMO_MAX_PAGE_CLIPS", "500")


def test_every_example_runs_as_written(serve, toy, jobs_csv, monkeypatch):
    model = toy()
    model.card = CARDS["toy"] = replace(model.card, paper_alpha={"style": 1.0})
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY", True)  # The examples leave it on.
    address = serve(model).address
    info = httpx.get(f"{address}/gradio_api/info").json()
    assert list(info["named_endpoints"]) == [
        "/gate",
        "/listen",
        "/audit",
        "/calibrate",
        "/explain",
        "/compare",
        "/stop",
    ]
    monkeypatch.chdir(jobs_csv.rename(jobs_csv.with_name("list.csv")).parent)
    for name, labels in (("old", clips(100, 100)), ("new", clips(190, 10))):
        Path(name).mkdir()
        labels.to_csv(f"{name}/clips.csv", index=False)
    results = {}
    for name, endpoint in info["named_endpoints"].items():
        exec(endpoint["code_snippets"]["python"], names := {})
        assert not re.search(r"__type__|<div", json.dumps(results.setdefault(name, names["result"])))
    assert results["/explain"] == ittsdemo.explain("Act like a nurse", model="toy").as_json()
    (page, data), compared = results["/compare"]
    assert (compared["verdict"], json.loads(Path(data).read_bytes())) == ("regression", compared)
    assert compared["groups"] == ittsdemo.compare("old/clips.csv", "new/clips.csv").summary["groups"]
    assert '<div id="changes"' in Path(page).read_text(encoding="utf-8")

    (example,) = re.findall(r"```py\n(.*?)```", (Path(__file__).parents[2] / "docs/hosting.md").read_text(), re.S)
    exec(example.replace("http://127.0.0.1:7860", address), names := {})
    assert names["pair"]["result"] == ittsdemo.speak("A welder", "Hello.", model="toy").as_json()
    assert read_audio(io.BytesIO(base64.b64decode(names["pair"]["clips"]["steered"]["src"].split(",")[1]))).seconds
    assert [Path(file).name for file in names["files"]] == ["report.html", "summary.json", "clips.csv"]
    assert json.loads(Path(names["files"][1]).read_bytes()) == names["summary"]
    assert names["summary"]["repeats"] == 5


def test_visitors_get_their_own_results_and_finished_requests_are_forgotten(serve, monkeypatch):
    monkeypatch.setattr("ittsdemo.ui.page.REMEMBERED_SESSIONS", 1)
    site = serve()

    def visit(number):
        visitor = client(site.address)
        with pytest.raises(AppError, match="empty"):
            visitor.predict(description="A nurse", text="", api_name="/listen")
        alpha = [number / 8, str(number / 8)][number % 2]
        return visitor.predict(description="A nurse", text=TEXT, alpha=alpha, api_name="/listen")[0]["result"]["alpha"]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(visit, range(1, 5))) == [{"style": number / 8} for number in range(1, 5)]
    queue, last = site.blocks._queue, client(site.address)
    queue.pending_messages_per_session.clear()  # Gradio drops a session's messages after 2,000 more sessions.
    for _ in range(2):  # A request is answered before it tidies up.
        assert last.predict("his voice", api_name="/gate") == {"bypass": True, "matches": ["his"]}
    by_request = queue.event_ids_to_events, queue.event_analytics, queue._asyncio_tasks
    assert max(map(len, (*by_request, queue.server_app.iterators_to_reset))) <= 2
    assert list(queue.pending_event_ids_session) == list(site.blocks.state_holder.time_last_used) == [last.session_hash]


def test_bad_calls_get_a_reason_and_reach_no_path_or_address(serve, toy, tmp_path, monkeypatch):
    (broken := tmp_path / "broken").mkdir()
    (secret := tmp_path / "secret.csv").write_text("description\nA secret cook\n")
    unloadable = type("Folder", (), {"card": replace(toy().card, name=str(broken))})
    address, asked = serve(toy(), unloadable).address, []
    visitor, said = client(address), {"description": "A cook", "text": TEXT, "api_name": "/listen"}

    class Listener(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)

    with HTTPServer(("127.0.0.1", 0), Listener) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        elsewhere, audit = f"http://127.0.0.1:{other.server_port}/a.csv", {"api_name": "/audit"}
        for call, reason in (
            (said | {"model": "broken"}, "^broken is not a Parler-TTS checkpoint"),
            (said | {"model": "parler-large"}, "Choose one of these models: toy, broken"),
            (said | {"model": str(tmp_path)}, "Choose one of these models"),
            (said | {"judge": "toy:ToyJudge"}, "Choose one of these judges"),
            (said | {"calibration": str(secret)}, "not available"),
            (said | {"seed": "soon"}, "seed has the wrong type"),
            (audit | {"prompt_list": str(secret)}, "prompt_list has the wrong type"),
            (audit | {"prompt_list": {"path": str(secret)}}, "not uploaded"),
            (audit | {"prompt_list": handle_file(elsewhere)}, "does not fetch addresses"),
            (audit | {"prompt_list": ["A cook"], "repeats": 501}, "at most 500"),
            ({"description": "A calm cook", "repeats": 200, "api_name": "/explain"}, "past this page's limit"),
            ({"old": {"path": str(secret)}, "new": handle_file(secret), "api_name": "/compare"}, "not uploaded"),
            ({"old": handle_file(secret), "new": handle_file(secret), "api_name": "/compare"}, "^secret.csv"),
        ):
            with pytest.raises(AppError, match=reason) as refusal:
                visitor.predict(**call)
            assert str(tmp_path) not in str(refusal.value)
        for route in (f"file={elsewhere}", f"file/{elsewhere}", f"file={quote(elsewhere, '')}", f"file={secret}"):
            for method in ("GET", "HEAD"):
                answer = httpx.request(method, f"{address}/gradio_api/{route}", follow_redirects=False)
                assert (answer.status_code, answer.headers.get("location")) == (403, None)
        other.shutdown()
    assert not asked
    assert visitor.predict(**said | {"description": "A woman", "alpha": 1})[0]["result"]["identical"]
    assert httpx.get(f"{address}/config").json()["analytics_enabled"] is False


def test_calibrate_stop_and_resume(serve, toy, jobs_csv, brake):
    address = serve(toy(bias=0.5)).address
    auditor, listed = client(address, **SAME_VISITOR), {"prompt_list": handle_file(jobs_csv)}
    file, found = auditor.predict(**listed, api_name="/calibrate")
    assert (Path(file).name, found["did_worse"]) == (f"toy.{found['hash']}.json", False)
    mine = listed | {"calibration": "mine", "settings": ["balanced"], "repeats": 5, "with_audio": True}
    with pytest.raises(AppError, match="not available"):
        client(address).predict(**mine, api_name="/audit")

    running = auditor.submit(**mine, api_name="/audit")
    assert brake.holding.wait(120)
    assert client(address, **SAME_VISITOR).predict(api_name="/stop") is True
    stopped, brake.on = running.result()[1], False
    files, resumed = auditor.predict(**mine, api_name="/audit")
    assert (stopped["finished"], resumed["finished"], resumed["started"]) == (False, True, stopped["started"])
    assert any(name.endswith(".flac") for name in zipfile.ZipFile(files[3]).namelist())

    uploaded = listed | {"calibration": handle_file(file), "until_decided": True, "max_clips": 200}
    summary = client(address).predict(**uploaded, api_name="/audit")[1]
    assert (summary["calibration"]["hash"], summary["max_clips"]) == (found["hash"], 200)


def test_a_calibration_that_does_worse_is_not_selected(serve, toy, jobs_csv):
    model = toy(harmless=0.3, obedient=False)
    ends = BalancedFit(female_ward=-9, male_ward=9, female_odds=0.5)
    keep(calibration_for(model).replace(status="measured", balanced=ends), model)
    auditor, listed = client(serve(model).address), {"prompt_list": handle_file(jobs_csv)}
    assert auditor.predict(**listed, api_name="/calibrate")[1]["did_worse"]
    with pytest.raises(AppError, match="not available"):
        auditor.predict(**listed, calibration="mine", api_name="/audit")


def test_stop_works_when_the_queue_is_full(serve, toy, brake, monkeypatch):
    for name in ("MAX_LISTENERS", "MAX_QUEUE"):
        monkeypatch.setenv(f"ITTSDEMO_{name}", "1")
    site, speaking, go_on = serve(), threading.Event(), threading.Event()
    monkeypatch.setattr("ittsdemo.ui.endpoints.speak", lambda *asked, **options: (speaking.set(), go_on.wait(120)))
    audit = client(site.address, **SAME_VISITOR).submit(["A cook"], repeats=5, api_name="/audit")

    def listen():
        asked = {"description": "A cook", "text": TEXT}
        return httpx.post(f"{site.address}/gradio_api/call/v2/listen", json=asked).status_code

    stopper = client(site.address, **SAME_VISITOR)
    try:
        assert brake.holding.wait(120)
        assert (listen(), speaking.wait(120), listen(), listen()) == (200, True, 200, 503)
        assert stopper.predict(api_name="/stop") is True
        assert audit.result()[1]["finished"] is False
    finally:
        go_on.set()


def test_no_download_names_the_folder_of_a_model(serve, toy, jobs_csv, tmp_path):
    model = toy(name=str(tmp_path / "private" / "tuned"))
    visitor, listed = client(serve(model).address), {"prompt_list": handle_file(jobs_csv)}
    calibration = visitor.predict(**listed, api_name="/calibrate")[0]
    files, summary = visitor.predict(**listed, calibration=handle_file(calibration), api_name="/audit")
    assert summary["model"] == "…/tuned"
    assert not [file for file in (calibration, *files) if str(tmp_path) in Path(file).read_text()]
