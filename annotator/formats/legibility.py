"""A guessed encoding must yield Russian."""

import re

from mlcore.problem import Problem

# Each has its capitals where the other has its small letters, so a text in capitals looks to a detector like the other.
TWINS = {"cp1251": "koi8-r", "koi8-r": "cp1251"}
CAPITAL = re.compile("[А-Я]")
COMMON = re.compile(
    "(?=ст|но|то|на|ен|ов|ни|ра|во|ко|ро|по|пр|ер|ос|ал|го|ли|ет|ре|ка|ан|ол|ор|от|ть|не|ел|те|ла|ат|ит)"
)
SAMPLE_BYTES = 200_000


def check_legible(data: bytes, encoding: str, name: str) -> None:
    if encoding not in TWINS:
        return
    guessed, twin = (data[:SAMPLE_BYTES].decode(each, "replace") for each in (encoding, TWINS[encoding]))
    if not CAPITAL.search(guessed) and len(COMMON.findall(twin.lower())) > len(COMMON.findall(guessed)):
        raise Problem(
            "{file} does not read as Russian in {encoding}; it may be in {other}. "
            "Choose the encoding on the import page or with --encoding, or save the file as UTF-8.",
            file=name,
            encoding=encoding,
            other=TWINS[encoding],
        )
