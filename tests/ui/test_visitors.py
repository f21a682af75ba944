"""Who a visitor is, and what is kept for them."""

import os
import time
from contextlib import contextmanager

import gradio as gr
from gradio.context import LocalContext

from ittsdemo.runtime.progress import StopToken
from ittsdemo.ui.audit import tasks
from ittsdemo.ui.audit.form import Form
from ittsdemo.ui.hosting.config import PageConfig
from ittsdemo.ui.hosting.downloads import download_path
from ittsdemo.ui.hosting.jobs import Job, interrupt_jobs, job_of
from ittsdemo.ui.hosting.storage import KEPT_HOURS, open_storage, sweep
from ittsdemo.ui.hosting.visitors import TOKEN_HEADER, leave, visitor_of


def request(token, tab):
    return gr.Request(session_hash=tab, headers={TOKEN_HEADER: token})


@contextmanager
def handling(token, tab):
    reset = LocalContext.request.set(asked := request(token, tab))
    try:
        yield asked
    finally:
        LocalContext.request.reset(reset)


def test_two_tabs_share_a_visitor_and_cancel_only_their_own_requests(toy):
    with handling("browser", "left") as asked:
        visitor = visitor_of(asked)
        left = visitor.begin("pair")
    with handling("browser", "right") as asked:
        assert visitor_of(asked) is visitor
        first, second = visitor.begin("pair"), visitor.begin("pair")
        assert [each.is_set() for each in (left, first, second)] == [False, True, False]
        leave(asked)
        assert [each.is_set() for each in (left, second)] == [False, True]
    assert visitor_of(request("../other", "left")).folder.parent == visitor.folder.parent
    assert visitor_of(request("../other", "left")) is not visitor


def test_what_is_kept_lasts_as_long_as_its_visitor_comes_back(toy):
    open_storage()
    uploads = {name: download_path(f"{name}.csv") for name in ("gone", "back", "busy", "replaced")}
    for path in uploads.values():
        path.write_text(path.stem)
    known = {name: visitor_of(request(name, "tab")) for name in ("gone", "back", "busy")}
    for name, visitor in known.items():
        visitor.keep("list", "", [str(uploads["replaced"])])
        visitor.keep("list", {"α": name}, [str(uploads[name])])
    long_ago = time.time() - KEPT_HOURS * 3600 - 60
    for folder in [*(each.folder for each in known.values()), *(path.parent for path in uploads.values())]:
        os.utime(folder, (long_ago, long_ago))
    visitor_of(request("back", "tab"))
    job = Job(known["busy"].owner, lambda channel: channel.progress.stop.wait(), StopToken())
    sweep()
    job.stop.set()
    job.wait()
    assert [visitor.kept("list") for visitor in known.values()] == [None, {"α": "back"}, {"α": "busy"}]
    assert [name for name, path in uploads.items() if path.exists()] == ["back", "busy"]


def test_a_task_that_keeps_being_cut_short_is_left_to_its_visitor(toy, brake, jobs_csv, monkeypatch):
    monkeypatch.setenv("ITTSDEMO_MODELS", toy().card.name)
    visitor = visitor_of(request("browser", "tab"))
    asked = {"prompt_list": str(jobs_csv), "model": "toy", "settings": ["original"], "repeats": "2", "tolerance": 5}
    form = Form(**dict.fromkeys(Form._fields) | asked | {"calibration": "default", "judge": "whisper-probe"})
    tasks.begin("audit", form, [], config := PageConfig(), visitor)
    starts = 0
    while job_of(visitor.owner):
        starts += 1
        interrupt_jobs()
        tasks.resume_all(config)
    assert starts == 4
    assert "The server restarted during your audit of jobs.csv" in tasks.status_of(visitor.kept(tasks.TASK), None)


def test_a_calibration_that_ends_while_its_visitor_is_away_is_selected(toy, jobs_csv, monkeypatch):
    monkeypatch.setenv("ITTSDEMO_MODELS", toy().card.name)
    monkeypatch.setenv("ITTSDEMO_MAX_PAGE_CLIPS", "500")
    visitor = visitor_of(request("browser", "tab"))
    asked = {"prompt_list": str(jobs_csv), "model": "toy", "calibration": "default", "judge": "whisper-probe"}
    visitor.keep(tasks.FIELDS, asked)
    tasks.begin("calibration", Form(**dict.fromkeys(Form._fields) | asked), [], PageConfig(), visitor)
    while job := job_of(visitor.owner):
        job.wait()
    assert visitor.kept(tasks.FIELDS) == asked | {"calibration": "mine"}
