"""A query of words, and the places where the corpus has them."""

import re
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from annotator.browsing.index import Index
from annotator.browsing.segments import END, FIRST, START, Content, joined, place
from mlcore.language.cleaning import clean
from mlcore.language.dictionary import normal
from mlcore.problem import Problem

WORD = r"(?:[^\W_]|\*)+(?:-(?:[^\W_]|\*)+)*"
PART = re.compile(rf"({WORD}(?: ?[/|] ?{WORD})*)|(?<!\.)\.\.(\d{{1,9}})|[.!?…]")
MOST_PATTERNS = 30
WIDEST_GAP = 20
NO_WORD = -1


class Term(NamedTuple):
    patterns: list[str]  # alternatives
    gap: int  # so many other words may come before it
    after_stop: bool  # and so it may open a sentence


def terms_of(query: str) -> list[Term]:
    terms, gap, stop = [], 0, False
    for part in PART.finditer(re.sub(r"\*+", "*", normal(clean(query).text)).replace("*—*", "*-*")):
        if part[1]:
            terms.append(Term(re.findall(WORD, part[1]), gap, stop))
            gap, stop = 0, False
        elif part[2]:
            gap = int(part[2])
        else:
            stop = True
    patterns = [pattern for term in terms for pattern in term.patterns]
    if not set(patterns) - {"*"}:
        raise Problem("The query has no letters or digits. Type a word, or leave it empty to browse all units.")
    if len(patterns) > MOST_PATTERNS:
        raise Problem("A query may have {limit} words. Shorten it.", limit=MOST_PATTERNS)
    if max(term.gap for term in terms) > WIDEST_GAP:
        raise Problem("Words may be up to {limit} words apart. Write a smaller number after “..”.", limit=WIDEST_GAP)
    if starry := [pattern for pattern in patterns if pattern.strip("*").count("*") > 1]:
        raise Problem("“{word}” has several stars inside it. Leave one.", word=starry[0])
    return terms


@dataclass
class Hits:
    """Arrays with an element for each hit. A hit belongs to the unit in which it begins."""

    pieces: np.ndarray  # numbers in the index's table
    starts: np.ndarray  # places
    ends: np.ndarray
    words: np.ndarray  # three rows of forms: the word before the hit, its first word, and the word after it

    def __len__(self) -> int:
        return len(self.pieces)

    def __getitem__(self, chosen: np.ndarray | slice) -> "Hits":
        return Hits(*(getattr(self, field.name)[..., chosen] for field in fields(self)))


def all_units(index: Index) -> Hits:
    pieces = np.flatnonzero(index.pieces[FIRST])
    return Hits(pieces, index.pieces[START][pieces], index.pieces[END][pieces], np.zeros((0, len(pieces)), np.int32))


def occurrences(index: Index, terms: list[Term], by_lemma: bool) -> Hits:
    """In the order of the corpus."""
    tables = [index.vocabulary.table(term.patterns, by_lemma) for term in terms]
    rows = joined([described(content, *matches(content, terms, tables)) for content in index.contents])
    hits = Hits(index.pieces_at(rows[0]), rows[0], rows[1], rows[2:])
    inside = hits.pieces >= 0
    return hits if inside.all() else hits[inside]


def matches(content: Content, terms: list[Term], tables: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The positions of each match's first and last word. From the last term back, each takes the nearest sequel."""
    firsts = lasts = np.flatnonzero(tables[-1].take(content.forms))
    for table, sequel in zip(tables[-2::-1], terms[:0:-1], strict=True):
        if not len(firsts):
            break
        near = np.zeros(len(content.forms), bool)
        for distance in range(1, sequel.gap + 2):
            near[firsts[firsts >= distance] - distance] = True
        own = np.flatnonzero(near)
        own = own[table.take(content.forms[own])]
        following = np.searchsorted(firsts, own, "right")
        within = content.documents_at if sequel.after_stop else content.sentences_at
        together = within(own) == within(firsts[following])
        firsts, lasts = own[together], lasts[following[together]]
    return firsts, lasts


def described(content: Content, firsts: np.ndarray, lasts: np.ndarray) -> np.ndarray:
    """Five rows: the matches' starts, their ends, and their three words."""
    documents = content.documents_at(firsts)
    opens = np.zeros(len(content.forms) + 1, bool)
    opens[content.sentences] = opens[-1] = True
    return np.array(
        [
            place(documents, content.starts[firsts]),
            place(documents, content.starts[lasts] + content.lengths[lasts]),
            np.where(opens[firsts], NO_WORD, content.forms[firsts - 1]),
            content.forms[firsts],
            np.where(opens[lasts + 1], NO_WORD, content.forms.take(lasts + 1, mode="clip")),
        ]
    )
