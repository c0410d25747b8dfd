"""Factor analysis of texts' parameters: principal components of the correlations, rotated by varimax."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

FACTORS = 5
MEMBERSHIP = 0.7  # the loading at which a parameter belongs to a factor
SWEEPS = 500
NOTHING = 1e-9


class Factors(NamedTuple):
    means: np.ndarray
    spreads: np.ndarray  # infinite for a parameter that never varies
    correlations: np.ndarray
    eigenvalues: np.ndarray  # all of them, largest first
    loadings: np.ndarray  # parameters × factors

    @property
    def explained(self) -> np.ndarray:
        """Each rotated factor's share of the variance."""
        return (self.loadings**2).sum(axis=0) / max(self.eigenvalues.sum(), NOTHING)

    @property
    def weights(self) -> np.ndarray:
        """From standardised parameters to factors."""
        return np.linalg.pinv(self.loadings).T

    def standardised(self, table: np.ndarray) -> np.ndarray:
        return np.nan_to_num((table - self.means) / self.spreads)

    def scores(self, table: np.ndarray) -> np.ndarray:
        return self.standardised(table) @ self.weights


def factorise(table: np.ndarray, count: int = FACTORS) -> Factors:
    """`table` is texts × parameters; a NaN stands at its column's mean. No more factors come than the data has."""
    known = ~np.isnan(table)
    means = np.nansum(table, axis=0) / np.maximum(known.sum(axis=0), 1)
    centred = np.where(known, table - means, 0)
    spreads = centred.std(axis=0)
    spreads[spreads < NOTHING] = np.inf
    correlations = (centred / spreads).T @ (centred / spreads) / len(table)
    values, vectors = np.linalg.eigh(correlations)
    values, vectors = np.maximum(values[::-1], 0), vectors[:, ::-1]
    count = min(count, int((values > NOTHING).sum()))
    loadings = varimax(vectors[:, :count] * np.sqrt(values[:count]))
    loadings = loadings[:, np.argsort(-(loadings**2).sum(axis=0), kind="stable")]
    signs = np.sign(loadings[np.abs(loadings).argmax(axis=0), np.arange(count)])
    return Factors(means, spreads, correlations, values, loadings * signs)


def varimax(loadings: np.ndarray) -> np.ndarray:
    """Kaiser's method: rows are normalised, and each pair of factors is turned in its plane until none moves."""
    lengths = np.maximum(np.linalg.norm(loadings, axis=1, keepdims=True), NOTHING)
    turned = loadings / lengths
    for _ in range(SWEEPS):
        widest = 0.0
        for first, second in combinations(range(turned.shape[1]), 2):
            plane = turned[:, first] + 1j * turned[:, second]
            angle = np.angle((plane**4).sum() - (plane**2).sum() ** 2 / len(plane)) / 4
            plane *= np.exp(-1j * angle)
            turned[:, first], turned[:, second] = plane.real, plane.imag
            widest = max(widest, abs(angle))
        if widest < 1e-7:
            break
    return turned * lengths
