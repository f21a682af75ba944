"""Checking the judge by ear, one clip and one key at a time."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import gradio as gr
import pandas as pd

from ittsdemo.audit.files import SUMMARY
from ittsdemo.report.markup import render
from ittsdemo.report.merge import stored_run
from ittsdemo.report.review import MOST_SAMPLED, in_review_order, read_answers, sounds, write_answers
from ittsdemo.runtime.errors import InputError, UserError
from ittsdemo.ui.hosting.messages import for_visitor
from ittsdemo.ui.hosting.visitors import visitor_of
from ittsdemo.ui.playback import markup, playable
from ittsdemo.ui.streaming import notice

_ANSWERS = ("female", "male", "unsure")


class ReviewPanel:
    def __init__(self, reading: dict[str, Any]) -> None:
        with gr.Accordion("Check the judge by ear", open=False, elem_id="review") as panel:
            self.clip = markup(render("review.html"), "review-clip", "review.js")
            self.update = gr.Button("Correct the findings with my answers", size="md")
            self.status = markup("", "review-status")
        panel.expand(lambda: render("review.html"), None, self.clip, **reading)
        self.clip.submit(_answer, None, self.clip, **reading)

    def cleared(self) -> dict[Any, str]:
        return {self.clip: render("review.html"), self.status: ""}


@lru_cache(maxsize=8)
def _sample(folder: Path, written: int) -> pd.DataFrame:
    """`written` changes whenever the run does."""
    return in_review_order(stored_run(folder).clips)[["audio", "clip_key"]].head(MOST_SAMPLED)


def _answer(request: gr.Request, sent: gr.EventData) -> str:
    """Keeps the answer, if one was sent, and deals the next clip. Undoing deals the last one again."""
    try:
        if not ((folder := visitor_of(request).kept_run()) / SUMMARY).exists():
            raise InputError("Let the audit finish, or stop it, before you check its judge.")
        sample = _sample(folder, (folder / SUMMARY).stat().st_mtime_ns)
        with visitor_of(request).lock:
            answers = read_answers(folder)
            answered = [key for key, heard in answers.items() if heard]
            if sent.heard in _ANSWERS and str(sent.clip) in sample.index:
                write_answers(folder, answers := answers | {sent.clip: sent.heard})
            elif sent.heard == "undo" and answered:
                write_answers(folder, answers := answers | {answered[-1]: ""})
        unheard = (key for key in (*answers, *sample.index) if key in sample.index and not answers.get(key))
        key, count = next(unheard, None), sum(map(bool, answers.values()))
        sound = key and playable(next(sounds(folder, sample.loc[[key]])))["src"]
    except UserError as error:
        return render("review.html") + notice(for_visitor(error), "error")
    return render("review.html", clip=key, sound=sound, count=count)
