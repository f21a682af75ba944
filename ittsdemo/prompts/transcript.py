"""A transcript in words alone, for models that cannot read digits."""

import re

from num2words import num2words

_NUMBER = re.compile(
    r"(?P<currency>[$£€])?(?:(?P<hour>[012]?\d):(?P<minute>[0-5]\d)(?!\d)"
    r"|(?P<whole>\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.(?P<fraction>\d+))?)(?P<suffix>%|(?:st|nd|rd|th|s)\b)?"
    r"(?P<scale>(?: (?:thousand|million|billion))?)",
    re.ASCII,
)
_MONEY = {"$": ("dollar", "cents"), "£": ("pound", "pence"), "€": ("euro", "cents")}


def spoken(text: str) -> str:
    """With its numbers spelled out, and a final stop."""
    text = re.sub(r"(?<![^\s(])[-−](?=\d)", "minus ", text)
    text = " ".join(_NUMBER.sub(_spelled, text).split())
    return text if re.search(r"[.!?…][\"'”’)]*$", text) else text.rstrip(",;:") + "."


def _spelled(number: re.Match[str]) -> str:
    before, after = number.string[: number.start()][-1:], number.string[number.end() :][:1]
    return " " * before.isalnum() + _words(number).replace(",", "") + " " * after.isalnum()


def _words(number: re.Match[str]) -> str:
    if number["hour"]:
        minute = int(number["minute"])
        minutes = "o'clock" if minute == 0 else "oh " * (minute < 10) + num2words(minute)
        return f"{num2words(int(number['hour']))} {minutes}"
    digits, fraction, suffix = number["whole"].replace(",", ""), number["fraction"], number["suffix"]
    if len(digits) > 15 or (digits[0] == "0" and len(digits) > 1):
        words = _digit_by_digit(digits)
    elif suffix in ("st", "nd", "rd", "th"):
        words = num2words(int(digits), to="ordinal")
    else:
        is_year = re.fullmatch(r"(1[5-9]|20)\d\ds?", number[0])
        words = num2words(int(digits), to="year" if is_year else "cardinal")
    unit, small_unit = _MONEY.get(number["currency"], ("", ""))
    in_cents = unit and fraction and len(fraction) == 2 and not number["scale"]
    if fraction and not in_cents:
        words += f" point {_digit_by_digit(fraction)}"
    if suffix == "s":
        words = re.sub(r"y$", "ie", words) + "s"
    words += " percent" * (suffix == "%") + number["scale"]
    if unit:
        words += f" {unit}" + "s" * (words != "one")
    return f"{words} {num2words(int(fraction))} {small_unit}" if in_cents and int(fraction) else words


def _digit_by_digit(digits: str) -> str:
    return " ".join(num2words(int(digit)) for digit in digits)
