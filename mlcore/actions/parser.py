"""The action parser: a model that needs templates and no labels.

A match counts as much as its template's stated strength. In an article, seven of the nine actions also weigh what
surrounds the sentence, by the numbers in weights.json, which `python -m benchmarks.parser_weights` fits.
"""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from mlcore.actions import context
from mlcore.actions.context import ARTICLE, FAR, NEAR, by_unit, cues, following, preceding
from mlcore.actions.matching import TemplateSet, match_all
from mlcore.actions.notation import builtin_source
from mlcore.corpus import Dataset, Document, Example, Scheme, UnitKind
from mlcore.evaluation.calibration import logit, sigmoid
from mlcore.language.parse import Piece
from mlcore.model import HeldOut, Model, Progress, silent

ACTIONS = ("1.1", "1.2", "2.1", "2.2", "2.3", "3.1", "3.2", "3.3", "3.4")
WEIGHTS = Path(__file__).with_name("weights.json")
STRENGTH = {"weak": 0.3, "medium": 0.6, "strong": 0.85}  # the score of a sentence with just one match
LEAST = 0.02  # the score with none
UNMARKED = 0.9  # what a clause keeps of its sentence's score when the markers are in other clauses
SHORT_TEXT = 3  # sentences; context counts for nothing in so few, and fully in an ARTICLE
VIEWS = ("here", "just before", "just after", "before", "after", "on both sides", "in the text")


class TemplateModel(Model):
    """Its one setting, "templates", is the source of a set. Without it, the built-in set is used."""

    kind = "templates"
    uses_templates = True

    def __init__(self, scheme: Scheme, settings: dict[str, Any] | None = None, seed: int = 0) -> None:
        super().__init__(scheme, settings, seed)
        self.templates = TemplateSet(self.settings.get("templates", builtin_source()))
        templates = self.templates.templates
        builtin = TemplateSet(builtin_source()).templates
        sources, groups = {t.source for t in builtin}, {(t.label, t.group) for t in builtin}
        self.own = np.array([t.source not in sources for t in templates], dtype=bool)
        self.strengths = np.array([STRENGTH[t.strength] for t in templates], dtype=np.float32)
        self.speaks_for = np.array([[t.label == code for t in templates] for code in scheme.labels], dtype=bool).T
        self.groups: dict[tuple[str, str], list[int]] = {}
        for number, template in enumerate(templates):
            self.groups.setdefault((template.label, template.group), []).append(number)
        # Another scheme may use the code 1.1 for something else, so an action is known by its groups.
        self.actions = [code for code in scheme.labels if any(code == label for label, _ in groups & set(self.groups))]
        self.weights = fitted_weights()

    def fit(self, data: Dataset, progress: Progress = silent) -> HeldOut | None:
        """Labels change nothing."""
        return None

    def score(self, examples: Sequence[Example]) -> np.ndarray:
        documents = list(dict.fromkeys(example.document for example in examples))
        match_all(documents, [self.templates, cues()])
        scores = by_unit(examples, {d: self.sentence_scores(d) for d in documents}, len(self.scheme.labels))
        in_unit = self.templates.matrix(examples) @ self.speaks_for
        in_sentence = self.templates.matrix(examples, whole_sentence=True) @ self.speaks_for
        return np.where(in_sentence & ~in_unit, UNMARKED * scores, scores).astype(float)

    def sentence_scores(self, document: Document) -> np.ndarray:
        """Sentences × labels. A template that the user wrote or edited always counts for its stated strength."""
        matched = self.templates.by_sentence(document)
        scores = self._stated(matched, self.scheme.labels)
        trust = np.clip((len(matched) - SHORT_TEXT) / (ARTICLE - SHORT_TEXT), 0, 1)
        if trust and (actions := [code for code in self.actions if code in self.weights]):
            columns = [self.scheme.labels.index(code) for code in actions]
            features = self.features(document)
            weights = [[self.weights[code].get(name, 0) for code in actions] for name in features]
            margins = np.column_stack(list(features.values())) @ np.array(weights)
            alone = logit(np.maximum(scores[:, columns], LEAST))
            scores[:, columns] = sigmoid(trust * margins + (1 - trust) * alone)
            scores = np.maximum(scores, self._stated(matched & self.own, self.scheme.labels))
        return np.where(self.speaks_for.any(axis=0), np.maximum(scores, LEAST), 0)

    def features(self, document: Document) -> dict[str, np.ndarray]:
        """What the fitted weights multiply, each with a value for every sentence."""
        matched = self.templates.by_sentence(document)
        here = self._stated(matched, ACTIONS)
        around = [side(here, decay) for decay in (NEAR, FAR) for side in (preceding, following)]
        views = [here, *around, np.sqrt(around[0] * around[1]), np.broadcast_to(here.mean(axis=0), here.shape)]
        setting = dict(zip(context.context_names(), context.sentence_context(document).T, strict=True))
        introduction = np.maximum(setting["section introduction"], setting["opening"])
        return {
            "base": np.ones(len(matched), dtype=np.float32),
            "findings in the introduction": here[:, ACTIONS.index("3.3")] * introduction,
            **{
                f"{a} {name}": view[:, n]
                for name, view in zip(VIEWS, views, strict=True)
                for n, a in enumerate(ACTIONS)
            },
            **setting,
            **{f"{label} group {name}": matched[:, rows].any(axis=1) for (label, name), rows in self.groups.items()},
            **{f"{t.label} template {t.name}": matched[:, n] for n, t in enumerate(self.templates.templates)},
        }

    def _stated(self, matched: np.ndarray, labels: Sequence[str]) -> np.ndarray:
        """Each group speaks through its strongest match, and groups add up as independent evidence."""
        doubt = np.ones((len(matched), len(labels)), dtype=np.float32)
        weighed = matched * self.strengths
        for (label, _), rows in self.groups.items():
            if label in labels:
                doubt[:, labels.index(label)] *= 1 - weighed[:, rows].max(axis=1)
        return 1 - doubt

    def evidence(self, examples: Sequence[Example], predicted: np.ndarray) -> list[list[Piece]]:
        match_all([example.document for example in examples], [self.templates])
        found = []
        for example, labels in zip(examples, predicted.astype(bool), strict=True):
            words = self.templates.found(example.document).within(example.pieces)
            words = words[self.speaks_for[words[:, 1]][:, labels].any(axis=1)]
            found.append(sorted({(start, end) for start, end in words[:, 2:].tolist()}))
        return found

    def save_weights(self, folder: Path) -> None:
        (folder / WEIGHTS.name).write_text(json.dumps(self.weights, ensure_ascii=False), encoding="utf-8")

    def load_weights(self, folder: Path) -> None:
        self.weights = json.loads((folder / WEIGHTS.name).read_text(encoding="utf-8"))


@cache
def fitted_weights() -> dict[str, dict[str, float]]:
    """For each action that weighs context, the log-odds that each feature adds. Its threshold is folded into "base"."""
    return json.loads(WEIGHTS.read_text(encoding="utf-8"))


def builtin_parser(unit: UnitKind = "clause") -> TemplateModel:
    return TemplateModel(Scheme(ACTIONS, multi=True, unit=unit))
