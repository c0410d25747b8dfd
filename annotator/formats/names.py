"""What people call columns and labels."""

import re
import unicodedata
from collections.abc import Mapping
from functools import lru_cache

from mlcore.problem import Problem

HEADINGS = {
    "text": "text, texts, текст, тексты, sentence, предложение, clause, клауза, content, фрагмент",
    "labels": "label, labels, метка, метки, class, класс, классы, category, categories, категория, категории, "
    "tag, tags, тег, теги, target, разметка",
    "id": "id, ид, идентификатор, №, № п/п, n, no, #, номер",
    "split": "split, выборка",
    "group": "group, группа",
    "title": "title, название, заголовок",
}
MONTHS = "янв|фев|мар|апр|ма[йя]|июн|июл|авг|сен|окт|ноя|дек|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
DATE = re.compile(
    rf"\d\d?[-. ](?:{MONTHS})\w*\.?|\d\d?[./]\d\d?[./]\d{{4}}|\d{{4}}-\d\d-\d\d(?:[ T][\d:]+)?", re.IGNORECASE
)
DECIMAL_COMMA = re.compile(r"\d+,\d+")


@lru_cache(maxsize=4096)
def folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("ё", "е").split())


MEANINGS = {folded(heading): role for role, headings in HEADINGS.items() for heading in headings.split(", ")}


def meaning(heading: str) -> str | None:
    return MEANINGS.get(folded(heading))


def code_of(name: str, labels: Mapping[str, str]) -> str | None:
    """`labels` gives the code for each code as it is, and for each code and name folded."""
    spelling = name.replace(",", ".") if DECIMAL_COMMA.fullmatch(name) else name  # Russian Excel's 1,1
    return labels.get(name) or labels.get(folded(name)) or labels.get(folded(spelling))


def refuse_date(name: str) -> None:
    if DATE.fullmatch(name):
        raise Problem(
            "The label “{value}” looks like a code, such as 1.1, that a spreadsheet turned into a date. "
            "Format the cells as text and type the codes again.",
            value=name,
        )


def quoted(value: object) -> str:
    """Short enough for a message."""
    text = str(value)
    return text if len(text) <= 60 else text[:60] + "…"
