"""What stands on a printed page: lines and columns, running heads, page numbers and footnotes.

Lengths are in points, and heights grow upwards.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from statistics import median
from typing import NamedTuple

EDGE_ROWS = 3  # at the top and at the bottom, where running heads are sought
SMALLER, LARGER = 0.94, 1.15  # of the body's type
SHARED_ROWS = 6  # that must break at one place to be two columns
PAGE_NUMBER = re.compile(
    r"[-–—~\[( ]*(?:(?i:стр|с|p)\.? ?|(?i:страница|page) )?(?:\d{1,4}|[ivx]{1,6})(?: ?(?:из|of|/) ?\d{1,4})?[-–—~\]) ]*"
)
NUMBER = re.compile(r"(?<!\d)\d{1,4}(?!\d)")
MARK = re.compile(r"\d{1,3}|\*+")
NOTE_OPENING = re.compile(r"(\d{1,3}(?!\d)|\*+|(?=©))[.)]? ?")
FINISHED = re.compile(r"[.!?…][»”\")\]]*$")


class Word(NamedTuple):
    text: str
    left: float
    right: float
    base: float
    size: float
    spaced: bool  # from the one before it


@dataclass(slots=True)
class Line:
    text: str
    page: int
    left: float
    right: float
    base: float
    size: float
    first_word: float  # its width
    raised: list[tuple[int, int]]  # where small numbers and asterisks stand above the line

    def shares_column(self, other: "Line") -> bool:
        return self.page == other.page and self.left < other.right and other.left < self.right


@dataclass
class Page:
    lines: list[Line]
    across: list[Line]
    pictured: bool


def lines_of(words: list[Word], page: int) -> list[Line]:
    """In the order in which they were drawn, which is that of reading unless two columns were drawn row by row."""
    rows: list[list[Word]] = []
    for word in words:
        last = rows[-1][-1] if rows else None
        if last and abs(word.base - last.base) < 0.7 * max(word.size, last.size) and word.right > last.left:
            rows[-1].append(word)
        else:
            rows.append([word])
    return [_line(row, page) for row in _by_columns(rows)]


def body_size(lines: Iterable[Line]) -> float:
    sizes: Counter[float] = Counter()
    for line in lines:
        sizes[line.size] += len(line.text)
    return max(sizes, key=sizes.__getitem__, default=1)


def leading(lines: list[Line]) -> float:
    """The usual step between lines, in sizes of their type."""
    steps = [(a.base - b.base) / b.size for a, b in pairwise(lines) if a.shares_column(b) and a.base > b.base]
    return sorted(steps)[len(steps) // 3] if steps else 1.2


def without_running_heads(pages: list[Page]) -> None:
    """Remove page numbers, and what recurs at one height at the edge of the pages or runs across them."""
    every = [line for page in pages for line in page.lines]
    size, step = body_size(every), leading(every)
    edges = [edge for page in pages for edge in _edges(page.lines, size * step)]
    seen: dict[tuple[str, int], set[int]] = defaultdict(set)
    for line, _ in edges:
        for wording in _wordings(line):
            seen[wording, round(line.base / 4)].add(line.page)

    def recurs(line: Line, apart: bool) -> bool:
        near = [round(line.base / 4) + shift for shift in (-1, 0, 1)]
        is_large = line.size > LARGER * size and not PAGE_NUMBER.fullmatch(line.text)
        wordings = _wordings(line)[: 1 if is_large else None]  # «Глава 2» on page 2 is a heading
        count = max(sum(len(seen.get((wording, height), ())) for height in near) for wording in wordings)
        return count >= (2 if apart and not is_large else max(3, len(pages) // 3))

    running = {id(line) for line, apart in edges if not _opens_note(line) and recurs(line, apart)}
    running |= {id(line) for line, apart in edges if apart and PAGE_NUMBER.fullmatch(line.text)}
    # A head may stand only once, in a short article or over a short chapter: it is above where any page's text begins.
    top = max((line.base for line in every if line.size >= SMALLER * size), default=0)
    heights = {round(line.base) for line, apart in edges if apart and id(line) in running}
    for line, apart in edges:
        is_above = len(pages) > 1 and line.base > top + size * step
        if apart and line.size < SMALLER * size and not _opens_note(line) and (is_above or round(line.base) in heights):
            running.add(id(line))
    stamps = Counter(text for page in pages for text in {line.text for line in page.across})
    for page in pages:
        page.lines = [line for line in page.lines if id(line) not in running]
        page.across = [line for line in page.across if stamps[line.text] < 2]


def notes_apart(pages: list[Page]) -> tuple[list[Line], list[list[Line]]]:
    """The running text without the marks of its footnotes, and each footnote."""
    every = [line for page in pages for line in page.lines]
    size, step = body_size(every), leading(every)
    body: list[Line] = []
    notes: list[list[Line]] = []
    for page in pages:
        cited = {line.text[start:end] for line in page.lines for start, end in line.raised if start}
        marks, taken = set(), set()
        for column in _feet(page.lines, size):
            note: list[Line] | None = None
            for above, line in pairwise(column):
                opening = NOTE_OPENING.match(line.text)
                mark = opening[1] if opening else ""
                is_small, is_apart = line.size < SMALLER * size, above.base - line.base > 1.15 * step * size
                known = mark in cited and mark not in marks and (is_apart or note is not None)
                is_raised = _opens_note(line)
                if opening and (known or is_raised or not mark.isdigit() if is_small else known and is_raised):
                    line.text, line.raised = line.text[opening.end() :], []
                    marks.add(mark)
                    notes.append(note := [])
                elif note is None and is_small and is_apart and _goes_on(notes, line):
                    note = notes[-1]
                if note is not None:
                    note.append(line)
                    taken.add(id(line))
        for line in page.lines:
            if id(line) not in taken:
                for start, end in reversed(line.raised):
                    if line.text[start:end] in marks:
                        line.text = line.text[:start].rstrip() + line.text[end:]
                body.append(line)
    notes += [page.across for page in pages if page.across]
    return [line for line in body if line.text], [[line for line in note if line.text] for note in notes]


def _by_columns(rows: list[list[Word]]) -> Iterator[list[Word]]:
    left, right = min(row[0].left for row in rows), max(row[-1].right for row in rows)
    middle = range(round(left + 0.4 * (right - left)), round(left + 0.65 * (right - left)))
    starts = Counter(round(b.left) for row in rows for a, b in pairwise(row) if b.left - a.right > b.size)
    gutter = max((start for start in starts if start in middle), key=starts.__getitem__, default=0)
    if starts[gutter] < SHARED_ROWS or gutter not in middle:
        yield from rows
        return
    second: list[list[Word]] = []
    for row in rows:
        halves = [[w for w in row if w.left < gutter - 2], [w for w in row if w.left >= gutter - 2]]
        spans = halves[0] and halves[0][-1].right > (halves[1][0].left - row[0].size / 2 if halves[1] else gutter)
        if spans:
            yield from (*second, row)
            second = []
        else:
            yield from filter(None, halves[:1])
            second += filter(None, halves[1:])
    yield from second


def _line(row: list[Word], page: int) -> Line:
    size = median(word.size for word in row for _ in word.text) if len({w.size for w in row}) > 1 else row[0].size
    base = min(row, key=lambda word: abs(word.size - size)).base
    text, raised = "", []
    for before, word in zip([None, *row], row, strict=False):
        # PDFium sees a new line wherever the height changes.
        if before and word.spaced and (word.base == before.base or word.left - before.right > 0.1 * size):
            text += " "
        if MARK.fullmatch(word.text) and (word.base > base + 0.15 * size or (text and word.text[0] == "*")):
            raised.append((len(text), len(text) + len(word.text)))
        text += word.text
    first_end = next((a.right for a, b in pairwise(row) if b.spaced), row[-1].right)
    return Line(text, page, row[0].left, row[-1].right, base, size, first_end - row[0].left, raised)


def _edges(lines: list[Line], step: float) -> Iterator[tuple[Line, bool]]:
    """The lines of the outer rows, and whether a gap sets each off from the text."""
    heights = sorted({round(line.base) for line in lines})
    if not heights:
        return
    found: dict[int, bool] = {}
    for outer in (heights[: EDGE_ROWS + 1], heights[::-1][: EDGE_ROWS + 1]):
        gap = next((n for n, (a, b) in enumerate(pairwise(outer), 1) if abs(a - b) > 1.4 * step), 0)
        found.setdefault(outer[0], len(heights) == 1)
        found |= dict.fromkeys(outer[:gap], True)
    yield from ((line, found[round(line.base)]) for line in lines if round(line.base) in found)


def _wordings(line: Line) -> list[str]:
    """The line as it is, and with each of its numbers in turn taken for the page's."""
    text = line.text
    numbers = list(NUMBER.finditer(text))
    return [
        text,
        *(f"{text[: n.start()]}#{int(n[0]) - line.page}{text[n.end() :]}" for n in numbers[:4] + numbers[-1:]),
    ]


def _opens_note(line: Line) -> bool:
    return bool(line.raised) and line.raised[0][0] == 0


def _feet(lines: list[Line], size: float) -> Iterator[list[Line]]:
    """The bottom of each column, downwards from the last line that is surely running text."""
    columns: list[list[Line]] = []
    closed: list[bool] = []
    for line in sorted(lines, key=lambda line: line.base):
        own = [n for n, column in enumerate(columns) if line.shares_column(column[-1]) or line.shares_column(column[0])]
        if not own:
            columns.append([line])
            closed.append(False)
        for n in own:
            if not closed[n]:
                columns[n].append(line)
                closed[n] = line.size * SMALLER > columns[n][0].size and line.size >= SMALLER * size
    yield from (column[::-1] for column in sorted(columns, key=lambda column: column[-1].left))


def _goes_on(notes: list[list[Line]], line: Line) -> bool:
    """Whether the line continues a footnote of the page before."""
    last = notes[-1][-1] if notes else None
    return bool(last and line.page - last.page < 2 and line.size == last.size and not FINISHED.search(last.text))
