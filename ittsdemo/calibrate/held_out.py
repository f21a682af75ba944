"""Trying a new calibration on prompts that it was not fitted on, beside what was in use before it."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from ittsdemo.audit.plan import Plan
from ittsdemo.audit.run import clip_fields, job_chunks, prompt_fields
from ittsdemo.audit.sources import Spoken
from ittsdemo.prompts.prompt import Prompt
from ittsdemo.render.renderer import Renderer
from ittsdemo.report.clip_table import completed
from ittsdemo.report.rates import rates, tallies
from ittsdemo.report.summary import summarise
from ittsdemo.runtime.progress import Progress
from ittsdemo.stats.figures import SettingFigures
from ittsdemo.stats.squared_error import SquaredError
from ittsdemo.stats.verdict import DEFAULT_TOLERANCE
from ittsdemo.steering.calibration import Calibration
from ittsdemo.steering.evidence import Comparison
from ittsdemo.steering.gate import Gate
from ittsdemo.steering.settings import Setting, available_settings, make_setting, usual_settings

_FEWEST_REPEATS = 10  # Each prompt needs enough clips to have a rate of its own.


class HeldOut(NamedTuple):
    figures: dict[str, SettingFigures]
    comparison: Comparison

    @property
    def notes(self) -> list[str]:
        if not self.comparison["worse"]:
            return []
        new, old = self.comparison["new"], self.comparison["in_use"]
        rival = "no steering" if old["setting"] == "original" else f"{old['setting']} with the calibration in use"
        return [
            f"It does worse on held-out prompts than what is in use: {new['setting']} leaves a typical descriptor "
            f"{new['error']:.1f} pp off, against {old['error']:.1f} pp for {rival}. So it was not put in use."
        ]


def held_out_plan(prompts: Sequence[Prompt], gate: Gate, seed: int, labels: int) -> Plan:
    count = min(len(prompts), labels // _FEWEST_REPEATS)
    return Plan(prompts, gate, seed, repeats=-(-labels // count), limit=count)


def try_held_out(
    renderer: Renderer, plan: Plan, new: Calibration, in_use: Calibration | None, progress: Progress
) -> HeldOut:
    """Each calibration is represented by the setting that a user gets from it without naming one."""
    settings = [make_setting(name, new) for name in ("original", *available_settings(new)) if name != "leace"]
    clips, name = _clips(renderer, plan, settings, "Trying the held-out prompts", progress), usual_settings(new)[-1]
    rival = make_setting(usual_settings(in_use)[-1], in_use)
    rival_clips = _clips(renderer, plan, [rival], "Trying what is in use", progress)
    ours, theirs = (_squared_error(each, new.target) for each in (clips[clips.setting == name], rival_clips))
    comparison: Comparison = {
        "new": {"setting": name, "error": ours.in_pp},
        "in_use": {"hash": in_use.hash if in_use else None, "setting": rival.name, "error": theirs.in_pp},
        "worse": ours.exceeds(theirs),
    }
    return HeldOut(summarise(clips, new.target, DEFAULT_TOLERANCE), comparison)


def _clips(renderer: Renderer, plan: Plan, settings: Sequence[Setting], stage: str, progress: Progress) -> pd.DataFrame:
    rows = []
    for jobs in job_chunks(plan, settings):
        for result in Spoken(renderer).results(list(jobs.values())):
            gated = result.job[0].gated
            rows.append(prompt_fields(gated) | clip_fields(result) | {"prompt_id": gated.prompt.id})
            progress(stage, len(rows), len(plan) * len(settings))
    return completed(pd.DataFrame(rows))


def _squared_error(clips: pd.DataFrame, target: float) -> SquaredError:
    groups = rates(tallies(clips), [clips.stratum, clips.descriptor.where(clips.descriptor != "", clips.description)])
    # A descriptor for which no clip held a voice is as far off as can be.
    groups = groups.fillna({"rate": float(target < 0.5), "size": 1})
    return SquaredError.of(groups.rate.to_numpy(), groups["size"].to_numpy(), target)
