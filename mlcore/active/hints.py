"""What templates tell a trained model: their matches, as cues, and the untrained parser's opinion of each label."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from mlcore.actions.matching import TemplateSet
from mlcore.actions.notation import builtin_source
from mlcore.actions.parser import TemplateModel
from mlcore.active.cues import NOWHERE, Cues, Reading
from mlcore.corpus import Document, Example, Scheme, examples_of
from mlcore.evaluation.calibration import logit
from mlcore.language.parse import Piece

SUREST = 4.5  # log-odds: answers must be able to overrule the parser


class Hints:
    """With `general`, the built-in templates are matched too, as cues that belong to no label."""

    def __init__(self, scheme: Scheme, source: str, general: bool = False) -> None:
        self.scheme = scheme
        self.borrowed = general and source != builtin_source()
        self.sets = [TemplateSet(text) for text in (source, builtin_source() if self.borrowed else "") if text]
        named = {template.label for template in self.sets[0].templates} if source else set()
        self.guided = np.array([code in named for code in scheme.labels], dtype=bool)  # the labels that have templates
        self.thresholds = np.full(len(scheme.labels), 0.5)
        self.parser: TemplateModel | None = None
        if self.guided.any():
            labels = tuple(code for code in scheme.labels if code in named)
            self.parser = TemplateModel(replace(scheme, labels=labels, multi=True), {"templates": source})
            self.thresholds[self.guided] = self.parser.thresholds
        # The parser's weights for these were fitted on many articles, so it takes more answers to overrule them.
        self.seasoned = np.isin(scheme.labels, self.parser.actions if self.parser else [])
        self.version = (scheme.unit, hash(source), self.parser and self.parser.scheme.labels)

    def opinions(self, document: Document) -> np.ndarray:
        """The parser's log-odds: units × guided labels."""
        if not self.parser:
            return np.zeros((len(document.units), 0), dtype=np.float32)
        return logit(self.parser.score(examples_of([document]))).clip(-SUREST, SUREST).astype(np.float32)

    def evidence(self, examples: Sequence[Example], predicted: np.ndarray) -> list[list[Piece]]:
        """The words that the templates of the predicted labels matched."""
        return self.parser.evidence(examples, predicted[:, self.guided]) if self.parser else [[] for _ in examples]

    def cues(self, document: Document, text: Reading) -> Iterator[Cues]:
        """For each unit, the templates and their labels that match in it, and those that match in its sentence."""
        starts = [token.start for token in text.tokens]
        found = [(templates.templates, templates.found(document)) for templates in self.sets]
        for unit in document.units:
            cues: Cues = {}
            for templates, matches in found:
                for _, number, start, _ in matches.around(unit).tolist():
                    template = templates[number]
                    names = (template.name, f"group {template.group}", f"{template.label} {template.strength}")
                    if self.scheme.unit == "clause":
                        cues |= {f"around {name}": NOWHERE for name in names}
                    if any(left <= start < right for left, right in unit):
                        cues = dict.fromkeys(names, bisect_left(starts, start)) | cues
            yield cues
