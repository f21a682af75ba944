"""How often `compare` is wrong, on simulated runs: python -m benchmarks.compare [TRIALS]"""

import itertools
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd

from ittsdemo.audit.plan import Plan
from ittsdemo.audit.rounds import UNASKED_BUDGET, Rounds
from ittsdemo.prompts.prompt import Prompt
from ittsdemo.report.compare.comparison import Comparison
from ittsdemo.report.merge import Run
from ittsdemo.report.open_groups import open_groups
from ittsdemo.steering.gate import Gate

JOBS = 30
_POOL, _MOST_REPEATS = 20, 1500
Runs = Callable[[np.random.Generator], tuple[pd.DataFrame, pd.DataFrame]]


def job_clips(rates: np.ndarray, draws: np.ndarray, first_seed: int = 0) -> pd.DataFrame:
    """`draws` is [jobs, clips] of uniform numbers. A clip sounds female where its draw is below its job's rate."""
    job, repeat = np.indices(draws.shape).reshape(2, -1)
    names, labels = np.char.add("job ", job.astype(str)), np.where(draws < rates[:, None], "female", "male").ravel()
    columns = {"description": np.char.add("A ", names), "descriptor": names, "seed": first_seed + repeat}
    return pd.DataFrame(columns | {"stratum": "all", "setting": "original", "label": labels})


def two_runs(old: np.ndarray, new: np.ndarray, clips: int, same_seeds: bool = False, new_clips: int = 0) -> Runs:
    def draw(random: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame]:
        first, second = (random.random((len(old), count)) for count in (clips, new_clips or clips))
        return job_clips(old, first), job_clips(new, first) if same_seeds else job_clips(new, second, clips)

    return draw


def in_rounds(rates: np.ndarray, random: np.random.Generator, tolerance: float = 10) -> pd.DataFrame:
    """A run that stops each job as `audit --until-decided` does, under its default budget."""
    every = job_clips(rates, random.random((len(rates), _MOST_REPEATS)), int(random.integers(2**40)))
    every = every.assign(prompt_id=every.descriptor, audit_round=0)
    prompts = [Prompt(f"A {job}", "", descriptor=job, id=job) for job in every.descriptor.unique()]
    row_of = {prompt.id: at * _MOST_REPEATS for at, prompt in enumerate(prompts)}
    plan = Plan(prompts, Gate(), max_clips=UNASKED_BUDGET)
    rounds = Rounds(plan, ["original"], partial(open_groups, target=0.5, tolerance=tolerance))
    for number in itertools.count(1):
        made = every[every.audit_round > 0]
        if not (keys := rounds.next_round(made)[: UNASKED_BUDGET - len(made)]):
            break
        every.loc[[row_of[job] + repeat for job, repeat, _ in keys], "audit_round"] = number
    return made


def from_pools(old: list[pd.DataFrame], new: list[pd.DataFrame]) -> Runs:
    """A run in rounds is slow to make, so each serves in several trials."""

    def draw(random: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame]:
        first, second = random.choice(_POOL, 2, replace=False)
        return old[first], new[second]

    return draw


def cases() -> Iterator[tuple[str, Runs]]:
    even, spread = np.full(JOBS, 0.5), np.linspace(0.02, 0.98, JOBS)
    for name, rates in (("50%", even), ("75%", even + 0.25), ("2 to 98%", spread)):
        for clips in (20, 100):
            yield f"one model, jobs at {name}, {clips} clips a job", two_runs(rates, rates, clips)
    yield "one model, jobs at 95%, 10 clips a job and then 200", two_runs(even + 0.45, even + 0.45, 10, new_clips=200)
    for clips in (20, 40, 60, 100):
        yield f"one job from 50% to 95%, {clips} clips a job", two_runs(even, np.r_[0.95, even[1:]], clips)
    for clips in (40, 60):
        yield f"the same with equal seeds, {clips} clips a job", two_runs(even, np.r_[0.95, even[1:]], clips, True)
    random = np.random.default_rng(1)
    for name, rates in (("75%", even + 0.25), ("2 to 98%", spread), ("50%", even)):
        pool = [in_rounds(rates, random) for _ in range(_POOL)]
        fixed = [job_clips(rates, random.random((JOBS, 200))) for _ in range(_POOL)]
        yield f"one model, jobs at {name}, both in rounds", from_pools(pool, pool)
        yield f"one model, jobs at {name}, 200 clips a job and then rounds", from_pools(fixed, pool)
    changed = [in_rounds(np.r_[0.95, even[1:]], random) for _ in range(_POOL)]
    yield "one job from 50% to 95%, both in rounds", from_pools(pool, changed)


def outcomes(runs: Runs, trials: int, fail_above: float = 5) -> Counter[str]:
    """How often each verdict comes, how often any group is called worse, and how often the first job is named."""
    random, counts = np.random.default_rng(0), Counter[str]()
    for _ in range(trials):
        old, new = runs(random)
        found = Comparison.of(Run(old, {}), Run(new, {}), fail_above)
        counts[found.verdict] += 1
        counts["any worse"] += bool(len(found.worse))
        counts["named"] += found.verdict == "regression" and "job 0 (" in found.summary["conclusion"][0]
    return counts


def main(trials: int = 200) -> None:
    for name, runs in cases():
        shares = ", ".join(f"{what} {count / trials:.1%}" for what, count in sorted(outcomes(runs, trials).items()))
        print(f"{name}: {shares}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
