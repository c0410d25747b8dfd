"""What people call columns and labels."""

import re
from collections.abc import Mapping
from decimal import Decimal
from functools import lru_cache

from mlcore.language import cleaning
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
    rf"\d\d?[-. ](?:{MONTHS})\w*\.?(?:[-. ]\d+)?|(?:{MONTHS})[-.]\d\d|\d\d?[./]\d\d?[./]\d{{4}}|\d\d?/\d\d?/\d\d"
    r"|\d{4}-\d\d-\d\d(?:[ T][\d:]+)?",
    re.IGNORECASE,
)
DECIMAL_COMMA = re.compile(r"\d+,\d+")
NUMERAL = re.compile(r"\d+(?:\.\d+)?")
REWRITTEN = re.compile(r"\d+,\d+|\d+\.0+|\d(?:[.,]\d+)?[Ee][+-]\d\d")  # as only a program writes a code


class Number(str):
    """A cell that a spreadsheet holds as a number, and so without the zeros that tell 1.10 from 1.1."""


folded = lru_cache(maxsize=4096)(cleaning.folded)  # a table repeats its cells
MEANINGS = {folded(heading): role for role, headings in HEADINGS.items() for heading in headings.split(", ")}


def meaning(heading: str) -> str | None:
    return MEANINGS.get(folded(heading))


def code_of(name: str, labels: Mapping[str, str]) -> str | None:
    """`labels` gives the code for each code as it is, and for each code and name folded."""
    spelling = name.replace(",", ".") if DECIMAL_COMMA.fullmatch(name) else name  # Russian Excel's 1,1
    return labels.get(name) or labels.get(folded(name)) or labels.get(folded(spelling))


def respelt(name: str, labels: Mapping[str, str]) -> str:
    """The code that a spreadsheet took for this number. Any other name stays as it is."""
    if not isinstance(name, Number) and (name in labels or not REWRITTEN.fullmatch(name)):
        return name
    number = Decimal(name.replace(",", "."))
    codes = sorted({code for code in labels.values() if NUMERAL.fullmatch(code) and Decimal(code) == number})
    if len(codes) > 1:
        raise either_code(name, *codes[:2])
    return codes[0] if codes else f"{number.normalize():f}" if "e" in name.lower() else str(name)


def either_code(name: str, first: str, second: str) -> Problem:
    return Problem(
        "A spreadsheet made the number {value} of a code that may be {first} or {second}. "
        "Format the cells as text and type the codes again.",
        value=str(name),
        first=first,
        second=second,
    )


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
