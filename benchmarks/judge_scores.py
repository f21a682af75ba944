"""How well a judge's scores agree with known labels."""

import pandas as pd

from ittsdemo.scoring.judge import UNCERTAIN


def scores(clips: pd.DataFrame) -> dict[str, float]:
    """`clips` has `female` and `p_female`, which is missing where a clip failed. Shares are of the rest."""
    heard = clips.dropna(subset="p_female")
    wrong, uncertain = (heard.p_female >= 0.5) != heard.female, heard.p_female.between(*UNCERTAIN)
    shares = {
        "accuracy_pct": ~wrong,
        "female_error_pct": wrong[heard.female],
        "male_error_pct": wrong[~heard.female],
        "uncertain_pct": uncertain,
        "confidently_wrong_pct": wrong & ~uncertain,
    }
    counts = {"clips": len(clips), "failed": len(clips) - len(heard)}
    return counts | {name: round(100 * float(share.mean()), 1) for name, share in shares.items()}
