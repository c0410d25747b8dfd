"""The quick model: a logistic regression a label on sparse features, retrained after every answer."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy import sparse

from mlcore.active.features import Vocabulary, features_of, rows_of, strongest_words
from mlcore.active.hints import SUREST, Hints
from mlcore.active.logistic import base_rate, relevance, solve
from mlcore.active.storage import load_arrays, save_arrays
from mlcore.active.verdicts import Verdicts, apart, filled, folds_or_passages
from mlcore.batching import by_size
from mlcore.corpus import Dataset, Example
from mlcore.evaluation.calibration import logit, sigmoid
from mlcore.evaluation.thresholds import learnable
from mlcore.language.parse import Piece
from mlcore.model import HeldOut, Model, Progress, silent

DEFAULTS = {"variance": 4.5, "folds": 5}  # the weights' prior variance is divided by the root of the number of answers
FEW_ANSWERS = 100  # until then, a feature that was seen once counts too
MOST_FEATURES = 200_000
FEATURES_AT_ONCE = 5_000_000  # in scoring
OPINION_SCALE = 1.5
SEASONED_SCALE = 0.5  # a built-in action only needs corrections to the parser's log-odds
MATCH_SHARE = 0.2  # of the log-odds that a user's own template adds, kept as a head start
BORROWED = 0.2  # the share of a label's weights that says "any label"
PATIENCE = 60  # see `Verdicts`
EVIDENCE_WORDS = 3


class QuickModel(Model):
    kind = "quick"
    uses_templates = True

    vocabulary: Vocabulary
    weights: np.ndarray  # the vocabulary's columns, then the parser's scores, × labels
    intercepts: np.ndarray
    verdicts: Verdicts

    @cached_property
    def hints(self) -> Hints:
        return Hints(self.scheme, self.settings.get("templates", ""))

    def fit(self, data: Dataset, progress: Progress = silent) -> HeldOut | None:
        self.settings = DEFAULTS | self.settings
        progress(0.0)
        rows, opinions = rows_of(data.examples, self.hints)
        self.vocabulary = Vocabulary.commonest(rows, 1 if len(data) < FEW_ANSWERS else 2, MOST_FEATURES)
        features = self._features(rows, opinions)

        count = self.settings["folds"]
        fold_of = folds_or_passages(data.groups, count)
        margins = np.zeros(data.targets.shape)
        for fold in np.unique(fold_of):
            progress(float(fold + 1) / (count + 2))
            held = fold_of == fold
            rest = np.where(held[:, None], np.nan, data.targets)
            weights, intercepts = self._learn(features, opinions, rest)
            margins[held] = np.where(learnable(rest) | self.hints.guided, features[held] @ weights + intercepts, np.nan)
        progress((count + 1) / (count + 2))
        weights, intercepts = self._learn(features, opinions, data.targets)

        base = self._base(data.targets)
        # Rounded as they are stored, so that a loaded model gives the same scores.
        self.weights = weights.astype(np.float16).astype(np.float32)
        self.intercepts = intercepts + base
        margins = filled(margins) + base + self._offsets(opinions)
        self.verdicts = Verdicts.fitted(self.hints, margins, opinions, data.targets, PATIENCE)
        self.thresholds = self.verdicts.thresholds(margins, data.targets, data.targets)
        self.report = {"features": len(self.vocabulary.numbers)}
        return self.verdicts.held_out(margins, opinions, data) if len(np.unique(data.groups)) > 1 else None

    def score(self, examples: Sequence[Example]) -> np.ndarray:
        rows, opinions = rows_of(examples, self.hints)
        margins = self._offsets(opinions) + self.intercepts
        margins += sigmoid(opinions) @ self.weights[len(self.vocabulary.scales) :]
        for chunk in by_size(range(len(rows)), lambda n: len(rows[n]), FEATURES_AT_ONCE):
            found = self.vocabulary.matrix([rows[n] for n in chunk])
            margins[chunk] += found @ self.weights[: found.shape[1]]
        return self.verdicts.probabilities(margins, opinions)

    def evidence(self, examples: Sequence[Example], predicted: np.ndarray) -> list[list[Piece]]:
        """The words that templates of the predicted labels matched, or else those whose features weigh most."""
        features = features_of(examples, self.hints)
        found = self.vocabulary.matrix(rows_of(examples, self.hints)[0])
        return [
            matched
            or strongest_words(example, features[example.document], self.weights[columns] @ labels, EVIDENCE_WORDS)
            for example, labels, columns, matched in zip(
                examples,
                predicted,
                np.split(found.indices, found.indptr[1:])[:-1],
                self.hints.evidence(examples, predicted),
                strict=True,
            )
        ]

    def save_weights(self, folder: Path) -> None:
        arrays = {"weights": self.weights.astype(np.float16), "intercepts": self.intercepts}
        save_arrays(folder, self.vocabulary, self.verdicts, arrays)

    def load_weights(self, folder: Path) -> None:
        self.vocabulary, self.verdicts, arrays = load_arrays(folder, self.hints)
        self.weights, self.intercepts = arrays["weights"].astype(np.float32), arrays["intercepts"]

    def _features(self, rows: Sequence[np.ndarray], opinions: np.ndarray) -> sparse.csr_array:
        return sparse.hstack([self.vocabulary.matrix(rows), sparse.csr_array(sigmoid(opinions))], format="csr")

    def _base(self, targets: np.ndarray) -> np.ndarray:
        """A label starts from its share of the answers, unless the parser knows it well."""
        return np.where(self.hints.seasoned, 0, logit(base_rate(targets == 1, ~np.isnan(targets))))

    def _offsets(self, opinions: np.ndarray) -> np.ndarray:
        offsets = np.zeros((len(opinions), len(self.scheme.labels)))
        matched = MATCH_SHARE * (opinions + SUREST)
        offsets[:, self.hints.guided] = np.where(self.hints.seasoned[self.hints.guided], opinions, matched)
        return offsets

    def _learn(
        self, features: sparse.csr_array, opinions: np.ndarray, targets: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Weights and intercepts, all zero for a label that has no templates and is not `learnable`.

        While labels have never come together, one more regression learns whether a unit has any. It has the most
        examples, so the others borrow from it.
        """
        seasoned, guided = np.append(self.hints.seasoned, False), np.append(self.hints.guided, False)
        plain = targets[:, ~self.hints.seasoned]
        targets = np.column_stack([targets, np.where((plain == 1).any(axis=1), 1, plain.sum(axis=1))])
        learnt = learnable(targets)
        known = (~np.isnan(targets) & (learnt | guided)).astype(np.float32)
        given = (targets == 1).astype(np.float32)
        by_column = np.append(self.vocabulary.scales, np.full(guided.sum(), OPINION_SCALE))
        scales = np.outer(by_column, np.where(seasoned, SEASONED_SCALE, 1)).astype(np.float32)
        variance = self.settings["variance"] / (len(targets) + 1) ** 0.5
        offsets = np.pad(self._offsets(opinions), ((0, 0), (0, 1))) + np.where(
            seasoned, 0, logit(base_rate(given, known))
        )
        solved = solve(features, given, known, variance * (scales * relevance(features, given, known)) ** 2, offsets)
        borrowed = np.float32(BORROWED) * (learnt & ~seasoned & learnt[-1] & apart(plain))
        weights, intercepts = ((own + borrowed * (own[..., -1:] - own))[..., :-1] for own in solved)
        return weights, intercepts
