"""Documents, units and labelled examples, as every model sees them."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np

from mlcore.batching import by_size
from mlcore.language.parse import Parse, Piece

UnitKind = Literal["clause", "sentence", "text"]
Unit = tuple[Piece, ...]
"""The pieces of one unit, in order: more than one where a clause is interrupted by another."""

T = TypeVar("T")

PARSED_AT_ONCE = 200_000  # characters


class Span(NamedTuple):
    start: int
    end: int
    label: int  # column of the label


@dataclass(eq=False)
class Document:
    """A text and all its units, labelled or not, ordered by start."""

    text: str
    units: list[Unit]
    load_parse: Callable[[], Parse] | None = None  # where a stored parse comes from
    known_parse: Parse | None = None
    _derived: dict[str, tuple[Hashable, Any]] = field(default_factory=dict, repr=False)

    @property
    def parse(self) -> Parse:
        if self.known_parse is None:
            parse_all([self])
        assert self.known_parse is not None
        return self.known_parse

    def derived(self, name: str, compute: Callable[["Document"], T], version: Hashable = None) -> T:
        """Keep what a model computes from this document (features, matches) until `version` changes."""
        if not self.has_derived(name, version):
            self._derived[name] = (version, compute(self))
        return self._derived[name][1]

    def has_derived(self, name: str, version: Hashable = None) -> bool:
        return name in self._derived and self._derived[name][0] == version


def parse_all(documents: Sequence[Document]) -> None:
    """Give each document its parse. Short texts are analysed much faster together than one by one."""
    fresh = []
    for document in documents:
        if document.known_parse is None and document.load_parse:
            document.known_parse = document.load_parse()
        elif document.known_parse is None:
            fresh.append(document)
    if fresh:
        from mlcore.language.analysers import analyse

        for document, parse in zip(fresh, analyse([d.text for d in fresh]), strict=True):
            document.known_parse = parse


def parsed(documents: Iterable[Document]) -> Iterator[Document]:
    """Each document in turn, with its parse. A stored parse that is loaded for this is let go again."""
    for batch in by_size(documents, lambda document: len(document.text), PARSED_AT_ONCE):
        borrowed = [document for document in batch if document.known_parse is None and document.load_parse]
        parse_all(batch)
        yield from batch
        for document in borrowed:
            document.known_parse = None


class Example(NamedTuple):
    """One unit in its document."""

    document: Document
    position: int  # in document.units

    @property
    def pieces(self) -> Unit:
        return self.document.units[self.position]

    @property
    def text(self) -> str:
        return " ".join(self.document.text[start:end] for start, end in self.pieces)


def examples_of(documents: Sequence[Document]) -> list[Example]:
    return [Example(document, position) for document in documents for position in range(len(document.units))]


@dataclass(frozen=True)
class Scheme:
    labels: tuple[str, ...]  # codes, in the order of every matrix's columns
    multi: bool  # several labels a unit; otherwise at most one
    unit: UnitKind


@dataclass
class Dataset:
    """Labelled examples."""

    examples: list[Example]
    targets: np.ndarray  # examples × labels: 1, 0, or NaN where unknown (a tie, or a label added later)
    groups: np.ndarray  # stable non-negative integers; a group is never on both sides of a split
    spans: dict[Example, list[Span]] = field(default_factory=dict)  # only where someone marked any

    def __len__(self) -> int:
        return len(self.examples)

    def take(self, rows: Sequence[int] | np.ndarray) -> "Dataset":
        rows = np.asarray(rows, dtype=int)
        examples = [self.examples[row] for row in rows]
        spans = {example: self.spans[example] for example in examples if example in self.spans}
        return replace(self, examples=examples, targets=self.targets[rows], groups=self.groups[rows], spans=spans)
