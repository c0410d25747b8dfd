"""A linear discriminant that holds up on unseen authors, and the temperature that turns it into probabilities."""

from itertools import product

import numpy as np
from scipy import sparse
from scipy.special import softmax

SHRINKAGE = 1.0  # against residuals whose mean squared length is one
STEPS = 40
SHARPNESS = np.geomspace(0.5, 60, 40)
HALF_LENGTHS = (0, 250, 500, 1000, 2000, 4000, 8000, 16_000)
USUAL = (4.0, 1000.0)  # sharpness and half length, until held-out texts say otherwise

Line = tuple[np.ndarray, np.ndarray]


def discriminate(rows: np.ndarray, classes: np.ndarray, texts: np.ndarray, groups: np.ndarray) -> Line:
    """Weights, features × classes, and intercepts. Classes are numbered from 0 with no gaps.

    A new author strays from the known ones of the same style, and so lands nearer the centre than they do. Margins
    therefore compare directions from the centre, not distances, and what differs between texts of one class is
    distrusted more than what differs within a text. A group counts by the root of its size.
    """
    _, cell, sizes = np.unique(np.column_stack([groups, classes]), axis=0, return_inverse=True, return_counts=True)
    means = _means(rows, classes, sizes[cell] ** -0.5)
    residuals = rows - means[classes]
    texts = np.unique(texts, return_inverse=True)[1]
    residuals += _means(residuals, texts, np.ones(len(rows)))[texts]
    residuals /= max(float(np.linalg.norm(residuals)) / len(rows) ** 0.5, 1e-3)
    centre = means.mean(axis=0)
    offsets = (means - centre).T
    weights = _solve(residuals, offsets)
    reach = np.sqrt(np.maximum((offsets * weights).sum(axis=0), 1e-12))
    weights /= reach * reach.mean()  # a class's mean has a margin near one
    return weights, -centre @ weights


def varieties_of(rows: np.ndarray, classes: np.ndarray, texts: np.ndarray, most: int, seed: int) -> np.ndarray:
    """Each row's variety within its class, from 0, by k-means on whole texts. A lone text makes no variety.

    Journalism is news and essays, and religious writing is scripture and sermons: the mean of both resembles neither.
    """
    from sklearn.cluster import KMeans

    _, first, members = np.unique(texts, return_index=True, return_inverse=True)
    means, found = _means(rows, members, np.ones(len(rows))), np.zeros(len(first), dtype=int)
    for one in np.unique(classes) if most > 1 else ():
        own = classes[first] == one
        if len({mean.tobytes() for mean in means[own]}) >= 2 * most:
            clusters = KMeans(most, n_init=3, random_state=seed).fit_predict(means[own])
            found[own] = clusters * (np.bincount(clusters).min() > 1)
    return found[members]


def _means(rows: np.ndarray, keys: np.ndarray, shares: np.ndarray) -> np.ndarray:
    shares = (shares / np.bincount(keys, shares)[keys]).astype(np.float32)
    return sparse.csr_array((shares, (keys, np.arange(len(keys))))) @ rows


def _solve(residuals: np.ndarray, right: np.ndarray) -> np.ndarray:
    """(residualsᵀ · residuals + SHRINKAGE)⁻¹ · right, by conjugate gradients for all columns at once."""
    solution, error, way = np.zeros_like(right), right.copy(), right.copy()
    size = (error**2).sum(axis=0)
    enough = 1e-5 * size
    for _ in range(STEPS):
        if (size <= enough).all():
            break
        image = residuals.T @ (residuals @ way) + SHRINKAGE * way
        step = size / ((way * image).sum(axis=0) + 1e-30)
        solution += step * way
        error -= step * image
        size, before = (error**2).sum(axis=0), size
        way = error + size / (before + 1e-30) * way
    return solution


def probabilities(margins: np.ndarray, lengths: np.ndarray, temper: tuple[float, float]) -> np.ndarray:
    """A passage of the half length is half as sharp as an endless one. A margin of -inf is a class never seen."""
    sharpness, half = temper
    return softmax(margins * (sharpness * (lengths + 1) / (lengths + 1 + half))[:, None], axis=1)


def tempered(margins: np.ndarray, lengths: np.ndarray, classes: np.ndarray, shares: np.ndarray) -> tuple[float, float]:
    """The sharpness and half length with the least loss on held-out margins. `shares` add up to one for each text."""
    rows = np.arange(len(classes))

    def loss(temper: tuple[float, float]) -> float:
        right = probabilities(margins, lengths, temper)[rows, classes]
        return -shares @ np.log(right + 1e-3) + np.log(temper[0] / USUAL[0]) ** 2

    return min(product(SHARPNESS.tolist(), HALF_LENGTHS), key=loss) if len(rows) else USUAL
