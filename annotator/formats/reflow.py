"""Printed lines into paragraphs, across columns and pages, with their hyphenated words made whole."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from annotator.formats.pages import FINISHED, SMALLER, Line, body_size, leading
from mlcore.language import dictionary
from mlcore.language.cleaning import hyphen_between

NEIGHBOURS = 8  # lines on each side, which show where the column ends
LONGEST_FLOAT = 60  # paragraphs of a table or a caption that may interrupt a sentence
WORD = re.compile(r"\w+(?:-\w+)*")
BROKEN = re.compile(r"(\w{1,40})[-\u2010\u2011\xad]$")
TIGHT_DASH = re.compile(r"\w[–—]$")
CAPTION = re.compile(r"(?:Рис(?:унок|\.)|Табл(?:ица|\.)|Fig(?:ure|\.)|Table) ?\d+(?:\.\d+)*(?:\.? [–—А-ЯA-Z]|\.?$)")
CITED = re.compile(r"[^\[]*\]")  # the rest of «[3. С. 5; 14. С. 7]»
ITEM = re.compile(r"[•▪●◦\uf0b7]|(?:\d{1,3}|[а-яa-z])[.)] |\[\d{1,3}\] ")


def paragraphs(body: list[Line], notes: list[list[Line]]) -> Iterator[str]:
    """Footnotes come after the text."""
    spellings = Counter(word for line in body for word in WORD.findall(line.text.lower()))
    spellings.update([word.partition("-")[0] + "-" for word in spellings if "-" in word])
    for lines in (*_blocks(body), *filter(None, notes)):
        yield "".join(_joined(line.text, after.text, spellings) for line, after in pairwise(lines)) + lines[-1].text


def _blocks(lines: list[Line]) -> list[list[Line]]:
    size, step = body_size(lines), leading(lines)
    blocks: list[list[Line]] = []
    block: list[Line] = []
    interrupted, since = None, 0  # the block of running text that broke off in a sentence
    for n, line in enumerate(lines):
        if block:
            before = lines[n - 1]
            near = [other for other in lines[max(0, n - NEIGHBOURS) : n + NEIGHBOURS] if other.shares_column(before)]
            room = max((other.right for other in near), default=0) - before.right
            is_full = room < line.first_word + before.size
            if not _ends_paragraph(before, line, is_full, step):
                block.append(line)
                continue
            if _alike(before.size, size) and not CAPTION.match(block[0].text):
                interrupted, since = block if is_full and not FINISHED.search(before.text) else None, len(blocks)
        resumes = line.text[0].islower() and _alike(line.size, size) and 0 < len(blocks) - since <= LONGEST_FLOAT
        if interrupted and resumes:
            block, interrupted = interrupted, None
        else:
            blocks.append(block := [])
        block.append(line)
    return blocks


def _ends_paragraph(line: Line, after: Line, is_full: bool, step: float) -> bool:
    if not _alike(line.size, after.size):
        return True
    below = line.shares_column(after) and after.base < line.base
    if not below and CAPTION.match(after.text):
        return True
    finished = FINISHED.search(line.text)
    if below and line.base - after.base > 1.3 * step * line.size:
        return not BROKEN.search(line.text[-41:]) or not after.text[0].islower()
    if ITEM.match(after.text) and (not is_full or (line.text[-1] in ":;" and not CITED.match(after.text))):
        return True
    if after.text[0].islower() and not finished:
        return CAPTION.match(line.text) is not None and not is_full
    indented = below and 0.8 * line.size < after.left - line.left and not ITEM.match(line.text)
    return not is_full or bool(finished and indented)


def _alike(size: float, other: float) -> bool:
    return min(size, other) >= SMALLER * max(size, other)


def _joined(line: str, after: str, spellings: Counter[str]) -> str:
    """The line with what joins it to the next. The document's own spelling of a word goes before the dictionary's."""
    broken, rest = BROKEN.search(line[-41:]), re.match(r"\w{1,40}", after)
    if not broken or not rest:
        return line if TIGHT_DASH.search(line[-2:]) else line + " "
    left, right = broken[1], rest[0]
    whole, hyphenated = spellings[f"{left}{right}".lower()], spellings[f"{left}-{right}".lower()]
    if whole != hyphenated and left.isalpha():
        return line[:-1] + ("" if whole > hyphenated else "-")
    # «ковид-паспорт» like «ковид-диссидент»
    if (
        spellings[f"{left.lower()}-"]
        and len(right) > 3
        and dictionary.knows(right)
        and not dictionary.knows(left + right)
    ):
        return line[:-1] + "-"
    return line[:-1] + hyphen_between(left, right)
