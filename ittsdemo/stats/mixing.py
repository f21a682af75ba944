"""Mixing two ways of speaking so that the share of female-sounding voices meets a target."""


def mixing_odds(female_ward_rate: float, male_ward_rate: float, target: float) -> float:
    """How often to choose the female-ward way. It is 0 or 1 where the target lies beyond both rates."""
    if female_ward_rate <= male_ward_rate:
        return target
    return round(min(1, max(0, (target - male_ward_rate) / (female_ward_rate - male_ward_rate))), 4)
