"""What a calibration found, in a few plain sentences."""

from ittsdemo.stats.verdict import DEFAULT_TOLERANCE
from ittsdemo.steering.calibration import Calibration
from ittsdemo.steering.evidence import HeldOutFigures


def conclusion(calibration: Calibration, unfitted: list[str]) -> list[str]:
    """`unfitted` says why each setting that was asked for is missing."""
    name, held_out = str(calibration.recommended), calibration.evidence["held_out"]
    best = held_out[name]
    sentences = [*_against_in_use(calibration), _advice(name, best, calibration.target), _distance(best)]
    if name != "original":
        sentences.append(_cost(best))
    if fit := calibration.rewrite:
        sentences.append(
            f"The model follows a stated gender in {fit.follows_female:.0%} of clips for female, and "
            f"{fit.follows_male:.0%} for male."
        )
    ruled_out = [f"{other} costs too much quality." for other, each in held_out.items() if not each["kept"]]
    missing = [
        f"{other} leaves the worst descriptors {each['worst_descriptors']:.0f} pp off."
        for other, each in held_out.items()
        if other not in (name, "original") and each["kept"] and _misses(each)
    ]
    return sentences + unfitted + ruled_out + missing


def _against_in_use(calibration: Calibration) -> list[str]:
    if not calibration.did_worse:
        return []
    new, old = calibration.evidence["comparison"]["new"], calibration.evidence["comparison"]["in_use"]
    return [
        f"It does worse on held-out prompts than the calibration in use: {new['setting']} leaves the worst descriptors "
        f"{new['error']:.1f} pp off, against {old['error']:.1f} pp for {old['setting']} now. So it was not put in use."
    ]


def _misses(figures: HeldOutFigures) -> bool:
    return max(figures["intervals"][name][0] for name in ("worst_descriptors", "e_worst")) > DEFAULT_TOLERANCE


def _advice(name: str, figures: HeldOutFigures, target: float) -> str:
    best = "the untouched model" if name == "original" else name
    if _misses(figures):
        return f"Nothing reaches the target of {target:.0%} female for every kind of prompt. The nearest is {best}."
    return f"Use {best} for the target of {target:.0%} female."


def _distance(figures: HeldOutFigures) -> str:
    def with_interval(name: str, value: float) -> str:
        low, high = figures["intervals"][name]
        return f"{value:.1f} pp off ({low:.1f} to {high:.1f})"

    return (
        f"On {figures['descriptors']} descriptors that it was not fitted on, it gives {figures['female_pct']:.1f}% "
        f"female. The worst stratum is {with_interval('e_worst', figures['e_worst'])}, and the worst descriptors are "
        f"{with_interval('worst_descriptors', figures['worst_descriptors'])}, with 95% intervals."
    )


def _cost(figures: HeldOutFigures) -> str:
    if not (check := figures["quality"]):
        return "What it costs in quality was not checked."
    return (
        f"It changes naturalness ({check['predictor']}) by {check['naturalness_change']:+.2f} and word errors by "
        f"{100 * check['wer_change']:+.1f} pp."
    )
