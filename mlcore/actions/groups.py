"""What the parser loses without each group of its templates."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mlcore.actions.matching import TemplateSet
from mlcore.actions.parser import TemplateModel
from mlcore.corpus import Dataset, Document, Example, Scheme
from mlcore.model import Progress, silent


class Removal(NamedTuple):
    label: str  # the one that the group speaks for
    group: str
    templates: list[str]
    predicted: np.ndarray  # without the group


class Muted(TemplateSet):
    """A set matched once against fixed examples, of which some templates then keep quiet."""

    def __init__(self, source: str, examples: Sequence[Example]) -> None:
        super().__init__(source)
        self.heard = np.ones(len(self.templates), dtype=bool)
        self.rows = {example: row for row, example in enumerate(examples)}
        self.matched = [TemplateSet.matrix(self, examples, whole_sentence=whole) for whole in (False, True)]

    def matrix(self, examples: Sequence[Example], use: str = "project", whole_sentence: bool = False) -> np.ndarray:
        return self.matched[whole_sentence][[self.rows[example] for example in examples]] & self.heard

    def by_sentence(self, document: Document, use: str = "project") -> np.ndarray:
        return super().by_sentence(document, use) & self.heard


def removals(
    scheme: Scheme, source: str, data: Dataset, progress: Progress = silent
) -> tuple[np.ndarray, list[Removal]]:
    """The parser's predictions, and those without each group that matches somewhere in these documents."""
    parser = TemplateModel(scheme, {"templates": source})
    parser.templates = muted = Muted(source, data.examples)
    full = parser.decide(parser.score(data.examples))
    documents = dict.fromkeys(example.document for example in data.examples)
    matched = {document: muted.by_sentence(document) for document in documents}

    def without_each() -> Iterator[Removal]:
        for number, ((label, group), members) in enumerate(parser.groups.items()):
            progress(number / len(parser.groups))
            touched = {document for document, found in matched.items() if found[:, members].any()}
            if rows := [row for row, example in enumerate(data.examples) if example.document in touched]:
                muted.heard = ~np.isin(np.arange(len(muted.heard)), members)
                predicted = full.copy()
                predicted[rows] = parser.decide(parser.score([data.examples[row] for row in rows]))
                yield Removal(label, group, [muted.templates[n].name for n in members], predicted)

    return full, list(without_each())
