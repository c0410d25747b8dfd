"""Finding reference lists in a text: a heading or a first entry, and then lines thick with imprints."""

import re
from collections.abc import Iterator

from mlcore.language.cleaning import plain_letters
from mlcore.language.parse import Piece

LONGEST_TITLE = 350  # characters of an entry that may pass without a year, pages or an address
SOURCES = r"(?:литератур[аы]|источник(?:и|ов)|словар(?:и|ей)|публикаций|работ)"
USED = r"(?:(?:использ|цитир|рекоменд)[а-я]{4,9} )?"
HEADING = (
    rf"(?i:(?:список )?{USED}{SOURCES}(?: и {USED}{SOURCES})?|библиография|(?:пристатейный )?библиографический список"
    r"|библиографические ссылки|references|bibliography|works cited|literature|literatura|spisok literatury"
    r"|л и т е р а т у р а)"
)
AUTHOR = r"[A-ZА-ЯЁ][\w'’-]{1,30},? [A-ZА-ЯЁ]\."
FIRST = r"(?:1[.)]|\[1\])\s{0,3}"
OPENING = re.compile(
    rf"^ {{0,80}}(?:(?:\d{{1,2}}\.? )?(?P<heading>{HEADING}(?: ?[/(] ?{HEADING}\)?)?[.:]?"
    rf"(?= {{0,80}}$| {{1,3}}{FIRST}))|(?={FIRST}{AUTHOR}))",
    re.MULTILINE,
)
IMPRINT = re.compile(
    r"[,.]\s(?:[-–—]\s)?(?:1[6-9]|20)\d\d[a-zа-я]?(?:[.,;]|\s?$)"  # М., 2004.
    r"|[A-ZА-ЯЁ]\.,?\s\(?(?:1[6-9]|20)\d\d[a-zа-я]?(?:\)\.?\s[A-ZА-ЯЁ]|:)"  # Orlova, A. (2004). Title
    r"|\s//\s[A-ZА-ЯЁ]|\d\s?[сcp]\.(?:\s|$)|\b(?:[СCPSР]|pp?)\.\s?\d+\s?[-–—]\s?\d+"
    r"|\bURL:|\b(?i:doi)[:. ]|дата\sобращения|Режим\sдоступа|\(In\sRuss"
)
CITATION = re.compile(r"\[[^\[\]]{1,200}\]|\([^()]{1,200}\d{4}[^()]{0,30}\)")  # in running text
ENTRY = re.compile(rf"\s*(?:\d{{1,3}}[.)]\s|\[\d{{1,3}}\]\s|{AUTHOR})")
PAGES_FOLLOW = re.compile(r"\b(?:[СCPSРТ]|pp?|no|Vol|Вып)\.$")
LINE = re.compile(r"\S[^\n]*")


def reference_lists(text: str) -> Iterator[Piece]:
    """Each with its heading. One without needs three numbered entries, and must reach the second half of the text."""
    view, end = plain_letters(text), 0
    while opening := OPENING.search(view.text, end):
        end, entries = _extent(view.text, opening.end())
        if entries and (opening["heading"] or (entries > 2 and 2 * end > len(view.text))):
            yield from view.original([(opening.start(), end)])
        end = max(end, opening.end() + 1)


def _extent(text: str, start: int) -> tuple[int, int]:
    """Where the entries end, and about how many they are."""
    end, entries, is_open = start, 0, False
    for line in LINE.finditer(text, start):
        written = line[0].rstrip()
        if len(written) > 200 * LONGEST_TITLE or OPENING.fullmatch(written):
            break
        bare = CITATION.sub(lambda citation: "_" * len(citation[0]), written)
        places = [line.start() + imprint.end() for imprint in IMPRINT.finditer(bare)]
        line_end = line.start() + len(written)
        gaps = [after - before for before, after in zip([end, *places], [*places, line_end], strict=True)]
        is_next = text.count("\n", end, line.start()) == 1
        if max(gaps) > LONGEST_TITLE * (2 if ENTRY.match(written) and places else 1):
            break
        if places and not is_next and entries and _skips_prose(text[end : line.start()], written):
            break
        if places or (is_open and is_next):
            entries += bool(places) and (not entries or bool(ENTRY.match(written)) or not is_next)
            end, is_open = line_end, bool(PAGES_FOLLOW.search(written[-9:]) or (places and written[-1] not in ".)]/"))
    return end, entries


def _skips_prose(between: str, line: str) -> bool:
    """Whether a paragraph that is no entry lies before a line that opens none."""
    return "\n\n" in between.lstrip() and not ENTRY.match(between) and not ENTRY.match(line)
