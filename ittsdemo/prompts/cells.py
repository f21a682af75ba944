"""What the text of a cell looks like, and what is usual among several."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")
LETTER = re.compile(r"[^\W\d_]")
ARTICLE = re.compile(r"an? \w", re.I)
COMMENT = re.compile(r"#+ |// ")
# A bullet, with or without a tick box, or a number as in "1.", "(1)", "1:" and "1 -".
MARK = re.compile(
    r"(?:[-*–—]\s+|[•·◦▪■●○‣➢\uf0b7]\s*)(?:\[[ xX]\]\s+)?"
    r"|\(?\d{1,6}[.)](?:\s+|(?=[^\W\d_])|$)|\d{1,6}(?::| [-–])\s+|\(?[a-z]\)\s+"
)
# These could also begin a prompt, so they are marks only in a list that has them throughout.
LOOSE_MARK = re.compile(rf"{MARK.pattern}|[-*](?=[^\W\d_])|(?:[+>]|[a-z]\.|#\d{{1,6}}[.:]?)\s+")
# Excel's and LibreOffice's, which some languages translate: #N/A, #REF!, #¡VALOR!, #NV, Err:502.
ERROR_VALUE = re.compile(r"#(?:N/?[ABDV]|Н/Д|GETTING_DATA|[¡¿]?[A-ZÀ-ÞА-Я][A-ZÀ-ÞА-Я/0]+[!?])|Err:\d{3}")
_FILE_NAME = re.compile(r"\.(?:wav|flac|mp3|ogg|opus|m4a|aac|webm)$", re.I)
_WORDS_IN_A_PHRASE = 3


def is_prompt_like(cell: str) -> bool:
    """No heading starts as "A nurse" or "1. nurse" does."""
    return bool(ARTICLE.match(cell) or LOOSE_MARK.match(cell))


def is_phrase(cell: str) -> bool:
    return len(cell.split(maxsplit=_WORDS_IN_A_PHRASE)) >= _WORDS_IN_A_PHRASE or bool(ARTICLE.match(cell))


def kind_of(cell: str) -> str:
    """A heading is usually a `word`, and so differs from a column of any other kind."""
    if not LETTER.search(cell):
        return "number"
    return "file" if _FILE_NAME.search(cell) else "phrase" if is_phrase(cell) else "word"


def most(answers: Iterable[object]) -> bool:
    return sum(1 if answer else -1 for answer in answers) > 0


def unmarked(cell: str, marks: re.Pattern[str] = MARK) -> str:
    return cell[mark.end() :] if (mark := marks.match(cell)) else cell


def usual(values: Iterable[T], default: T) -> T:
    """The commonest value, and the first of those that tie."""
    counts = Counter(values)
    return max(counts, key=counts.__getitem__, default=default)
