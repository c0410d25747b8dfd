"""The default model for long texts, and the paper's."""

import numpy as np
from scipy import sparse

from mlcore.style.attribution import Attribution, passages
from mlcore.style.discriminant import USUAL, Line, discriminate
from mlcore.style.factors import FACTORS, factorise
from mlcore.style.habits import BITS, BLOCKS, habits_of
from mlcore.style.vowels import FEWEST, Statistics


class HabitModel(Attribution):
    """The default, on the habits that are most widespread among the groups, and so owe least to one topic."""

    kind = "quick"
    window = 3000
    varieties = 2
    hardened = True

    def describe(self, passage: str) -> tuple[np.ndarray, np.ndarray]:
        return habits_of(passage)

    def hardships(self, text: str) -> list[str]:
        return [*super().hardships(text), *(" ".join(passage.split()) for passage in passages(text, self.window, 2))]

    def basis(self, numbers: np.ndarray, matrix: sparse.csr_array, groups: np.ndarray) -> sparse.csr_array:
        members = np.unique(groups, return_inverse=True)[1]
        by_group = sparse.csr_array((np.ones(len(groups), np.float32), (members, np.arange(len(groups))))) @ matrix
        means = matrix.mean(axis=0)
        spread = np.bincount(by_group.indices, minlength=len(numbers)) + means / (1 + means)
        variances = np.bincount(matrix.indices, matrix.data**2, len(numbers)) / len(groups) - means**2
        columns, scales = [], []
        for number, block in enumerate(BLOCKS.values()):
            own = np.flatnonzero((numbers >> BITS == number) & (spread > 0))
            own = own[np.argsort(-spread[own], kind="stable")[: block.size]]
            columns += own.tolist()
            scales += [(block.weight / max(variances[own].sum(), 1e-4)) ** 0.5] * len(own)
        return sparse.csr_array((scales, (columns, range(len(columns)))), (len(numbers), len(columns)))

    def separate(self, features: np.ndarray, classes: np.ndarray, texts: np.ndarray, groups: np.ndarray) -> Line:
        return discriminate(features, classes, texts, groups)


class FactorModel(Attribution):
    """The paper's way, on five factors of the vowel statistics. N and the year would give the label away."""

    kind = "paper"
    window = 20_000
    varieties = 1
    hardened = False

    def describe(self, passage: str) -> tuple[np.ndarray, np.ndarray]:
        found = Statistics.of(passage).parameters()
        rest = [0.0] * 4
        if found["vowels"] >= FEWEST:  # these have long tails
            rest = np.arcsinh([found["chi2_corrected"] / 1000, found["c"], found["D"], found["RC"] / 10]).tolist()
        values = np.array([*found["frequencies"].values(), *rest], dtype=np.float32)
        return np.arange(len(values), dtype=np.int32), values

    def basis(self, numbers: np.ndarray, matrix: sparse.csr_array, groups: np.ndarray) -> sparse.csr_array:
        factors = factorise(matrix.toarray().astype(float))
        self.settings["factors"] = FACTORS
        return sparse.csr_array(factors.weights / factors.spreads[:, None])

    def separate(self, features: np.ndarray, classes: np.ndarray, texts: np.ndarray, groups: np.ndarray) -> Line:
        """Among so few factors, a logistic regression does better than the discriminant."""
        from sklearn.linear_model import LogisticRegression

        count = classes.max() + 1
        if count == 1 or not features.size:
            return np.zeros((features.shape[1], count)), np.zeros(count)
        fitted = LogisticRegression(class_weight="balanced", max_iter=1000).fit(features, classes)
        first = count - len(fitted.intercept_)  # of two classes, only the second has weights
        return np.pad(fitted.coef_.T, ((0, 0), (first, 0))) / USUAL[0], np.pad(fitted.intercept_, (first, 0)) / USUAL[0]
