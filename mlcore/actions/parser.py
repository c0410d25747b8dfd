"""The action parser: a model that needs templates and no labels."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from mlcore.actions.matching import TemplateSet
from mlcore.actions.notation import builtin_source
from mlcore.corpus import Dataset, Example, Scheme, UnitKind
from mlcore.language.parse import Piece
from mlcore.model import HeldOut, Model, Progress, silent

ACTIONS = ("1.1", "1.2", "2.1", "2.2", "2.3", "3.1", "3.2", "3.3", "3.4")
STRENGTH = {"weak": 0.25, "medium": 0.55, "strong": 0.85}


class TemplateModel(Model):
    """Its one setting, "templates", is the source of a set. Without it, the built-in set is used."""

    kind = "templates"

    def __init__(self, scheme: Scheme, settings: dict[str, Any] | None = None, seed: int = 0) -> None:
        super().__init__(scheme, settings, seed)
        self.templates = TemplateSet(self.settings.get("templates", builtin_source()))
        self.speaks_for = np.array(
            [[t.label == code for code in scheme.labels] for t in self.templates.templates], dtype=bool
        ).reshape(-1, len(scheme.labels))

    def fit(self, data: Dataset, progress: Progress = silent) -> HeldOut | None:
        return None

    def score(self, examples: Sequence[Example]) -> np.ndarray:
        weights = self.speaks_for * np.log1p([[-STRENGTH[t.strength]] for t in self.templates.templates])
        return 1 - np.exp(self.templates.matrix(examples, whole_sentence=True) @ weights)

    def evidence(self, examples: Sequence[Example], predicted: np.ndarray) -> list[list[Piece]]:
        found = []
        for example, labels in zip(examples, predicted, strict=True):
            rows = self.templates.found(example.document).within(example.pieces)
            found.append(sorted({(s, e) for _, t, s, e in rows.tolist() if self.speaks_for[t, labels].any()}))
        return found

    def save_weights(self, folder: Path) -> None:
        """Its settings are all that it has."""

    def load_weights(self, folder: Path) -> None:
        """Its settings are all that it has."""


def builtin_parser(unit: UnitKind = "clause") -> TemplateModel:
    return TemplateModel(Scheme(ACTIONS, multi=True, unit=unit))
