"""What the text of a cell looks like."""

import re
from collections.abc import Iterable

LETTER = re.compile(r"[^\W\d_]")
ARTICLE = re.compile(r"\ban? \w", re.I)
COMMENT = re.compile(r"#+ |// ")
# A bullet, with or without a tick box, or a number as in "1.", "(1)", "[1]", "#1", "1:", "1.2", "a)" and "iv.".
MARK = re.compile(
    r"(?:[-*–—+>]\s+|[•·◦▪■●○‣➢\uf0b7]\s*|[-*](?=[^\W\d_][^*]*$))(?:\[[ xX]\]\s+)?"
    r"|\(?\d{1,6}[.)](?:\s+|(?=[^\W\d_])|$)|(?:Prompt )?\d{1,6}(?::| [-–])\s+|#\d{1,6}[.:]?\s+"
    r"|\(?(?:[a-zA-Z]|[ivx]+|[IVX]+)[.)]\s+|\[\d{1,6}\]\s+|\d{1,3}(?:\.\d{1,3})+\.?\s+(?=[A-Z])"
)
# Excel's and LibreOffice's, which some languages translate: #N/A, #REF!, #¡VALOR!, #NV, Err:502.
ERROR_VALUE = re.compile(r"#(?:N/?[ABDV]|Н/Д|GETTING_DATA|[¡¿]?[A-ZÀ-ÞА-Я][A-ZÀ-ÞА-Я/0]+[!?])|Err:\d{3}")
_WORDS_IN_A_PHRASE = 3


def is_phrase(cell: str) -> bool:
    return len(cell.split(maxsplit=_WORDS_IN_A_PHRASE)) >= _WORDS_IN_A_PHRASE or bool(ARTICLE.match(cell))


def ends_in_colon(cell: str) -> bool:
    return cell.rstrip("*").endswith(":")


def unmarked(cell: str) -> str:
    return cell[mark.end() :] if (mark := MARK.match(cell)) else cell


def most(answers: Iterable[object]) -> bool:
    return sum(1 if answer else -1 for answer in answers) > 0
