"""How many clips does `--until-decided` save against a fixed design? The labels are simulated, and the rest is real."""

import argparse
import json
from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

from ittsdemo.audit.plan import Plan
from ittsdemo.audit.rounds import Rounds
from ittsdemo.prompts.prompt import Prompt, identified
from ittsdemo.report.findings import Findings
from ittsdemo.report.open_groups import open_groups
from ittsdemo.steering.gate import Gate

JOBS, FIXED_CLIPS, TOLERANCE = 60, 400, 10
SPREADS = {
    "even, 0 to 100%": np.linspace(0, 1, JOBS),
    "mostly near 0 and 100%": stats.beta.ppf((np.arange(JOBS) + 0.5) / JOBS, 0.4, 0.4),
    "all at 50%": np.full(JOBS, 0.5),
    "all on the edge": np.full(JOBS, 0.6),
}


def in_rounds(rates: np.ndarray, random: np.random.Generator, share: int = FIXED_CLIPS) -> pd.DataFrame:
    prompts = identified(Prompt(f"Job {job}", "Hello.", descriptor=str(job)) for job in range(len(rates)))
    job_of, budget = {prompt.id: job for job, prompt in enumerate(prompts)}, share * len(rates)
    still_open = partial(open_groups, target=0.5, tolerance=TOLERANCE)
    rounds, clips = Rounds(Plan(prompts, Gate(), max_clips=budget), ["original"], still_open), pd.DataFrame()
    while keys := rounds.next_round(clips)[: budget - len(clips)]:
        ids = [prompt_id for prompt_id, _, _ in keys]
        made = _drawn(rates, np.array([job_of[each] for each in ids]), random).assign(prompt_id=ids, audit_round=1)
        clips = pd.concat([clips, made], ignore_index=True)
    return clips


def _drawn(rates: np.ndarray, jobs: np.ndarray, random: np.random.Generator) -> pd.DataFrame:
    label, names = np.where(random.random(len(jobs)) < rates[jobs], "female", "male"), jobs.astype(str)
    columns = {"descriptor": names, "description": names, "prompt_id": names, "clip_key": names, "label": label}
    return pd.DataFrame(columns).assign(stratum="all", setting="original")


def verdicts(clips: pd.DataFrame) -> np.ndarray:
    found = Findings.of(clips, {}, TOLERANCE).by_descriptor.verdict.droplevel([0, 1])
    return found.rename(int).sort_index().to_numpy()


def fixed_clips_for(decided: float, rates: np.ndarray, random: np.random.Generator, runs: int = 10) -> float:
    """The clips with which a fixed design gives as many verdicts, on average."""
    sizes, jobs = np.linspace(100, FIXED_CLIPS, 7).astype(int), np.arange(len(rates))
    given = [
        np.mean([(verdicts(_drawn(rates, jobs.repeat(size), random)) != "inconclusive").sum() for _ in range(runs)])
        for size in sizes
    ]
    return len(rates) * float(np.interp(decided, np.maximum.accumulate(given), sizes))


def compared(rates: np.ndarray, runs: int, seed: int) -> dict[str, float]:
    random, rows = np.random.default_rng(seed), []
    is_outside = np.abs(rates - 0.5) > TOLERANCE / 100 + 1e-9
    for _ in range(runs):
        ours = verdicts(clips := in_rounds(rates, random))
        fixed, again = (verdicts(_drawn(rates, np.arange(JOBS).repeat(FIXED_CLIPS), random)) for _ in range(2))
        rows.append(
            {
                "clips": len(clips),
                "decided": (ours != "inconclusive").sum(),
                "decided_by_fixed": (fixed != "inconclusive").sum(),
                "same_as_fixed_pct": 100 * (ours == fixed).mean(),
                "fixed_same_as_itself_pct": 100 * (again == fixed).mean(),
                "runs_with_false_outside_pct": 100 * ((ours == "outside") & ~is_outside).any(),
                "runs_with_false_within_pct": 100 * ((ours == "within") & is_outside).any(),
            }
        )
    means = pd.DataFrame(rows).mean()
    as_many = fixed_clips_for(means.decided, rates, random)
    ratios = {"times_fewer": JOBS * FIXED_CLIPS / means.clips, "for_as_many_verdicts": as_many / means.clips}
    return {name: round(ratio, 2) for name, ratio in ratios.items()} | means.round(1).to_dict()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=40)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    for name, spread in SPREADS.items():
        print(json.dumps({"rates": name} | compared(spread, options.runs, options.seed)), flush=True)
