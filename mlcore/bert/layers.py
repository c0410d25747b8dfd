"""How texts lie in each layer of an encoder: maps to look at, and silhouettes to measure by. Distance is Euclidean."""

import os
import warnings
from collections.abc import Sequence

import numpy as np
from scipy.linalg import orthogonal_procrustes
from sklearn.metrics import pairwise_distances_chunked
from sklearn.neighbors import NearestNeighbors

from mlcore.bert.encoders import cache_folder
from mlcore.model import Progress, silent

FEWEST_TEXTS = 4
NEIGHBOURS = 15
FIRST_EPOCHS, EPOCHS = 300, 120  # a map that starts from the one before needs fewer
MEGABYTES_AT_ONCE = 64


def maps(layers: np.ndarray, progress: Progress = silent) -> np.ndarray:
    """UMAP of layers × texts × width, as layers × texts × 2. Each map is centred and has a mean square radius of 1.

    A map starts from the one below it and is turned to match it. The chain runs upwards, so that what the last
    layers have learnt cannot show in the first.
    """
    os.environ.setdefault("NUMBA_CACHE_DIR", str(cache_folder() / "numba"))  # read when numba is imported
    from umap import UMAP

    count = min(NEIGHBOURS, layers.shape[1] - 1)
    placed, found = _principal_plane(layers[0]), np.zeros((*layers.shape[:2], 2))
    for number, vectors in enumerate(layers):
        progress(number / len(layers))
        distances, nearest = NearestNeighbors(n_neighbors=count, algorithm="brute").fit(vectors).kneighbors(vectors)
        umap = UMAP(
            n_neighbors=count,
            precomputed_knn=(nearest, distances.astype(np.float32)),
            init=placed.astype(np.float32),
            n_epochs=EPOCHS if number else FIRST_EPOCHS,
            random_state=0,
            n_jobs=1,
            compatibility_layout=True,
        )
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "precomputed_knn")  # that new texts cannot be placed later
            points = umap.fit_transform(vectors).astype(float)
        points -= points.mean(axis=0)
        points /= np.sqrt(np.square(points).sum(axis=1).mean())
        found[number] = placed = points @ orthogonal_procrustes(points, placed)[0]
    return found


def silhouettes(vectors: np.ndarray, partitions: Sequence[np.ndarray]) -> np.ndarray:
    """Each text's silhouette in each partition, texts × partitions. One pass over the distances serves them all.

    A partition gives each text a class, or -1 to leave it out. The silhouette is NaN for such a text, and for all
    texts where there are fewer than two classes. The only text of its class gets 0.
    """
    members = [classes[:, None] == np.unique(classes[classes >= 0]) for classes in partitions]
    together = np.hstack(members).astype(np.float32)
    chunks = pairwise_distances_chunked(vectors, working_memory=MEGABYTES_AT_ONCE)
    totals = np.vstack([distances @ together for distances in chunks])
    borders = np.cumsum([member.shape[1] for member in members])[:-1]

    found = np.full((len(vectors), len(partitions)), np.nan)
    for column, (member, total) in enumerate(zip(members, np.split(totals, borders, axis=1), strict=True)):
        if member.shape[1] < 2:
            continue
        sizes, placed = member.sum(axis=0), member.any(axis=1)
        fellows = member[placed] @ sizes - 1
        own = total[member] / np.maximum(fellows, 1)
        other = np.where(member, np.inf, total / sizes)[placed].min(axis=1)
        found[placed, column] = (fellows > 0) * (other - own) / np.maximum(np.maximum(own, other), 1e-12)
    return found


def partitions(targets: np.ndarray, multi: bool) -> list[np.ndarray]:
    """For each label, the texts with it against those without. With one label a text, then also all the classes."""
    each = [np.nan_to_num(column, nan=-1).astype(int) for column in targets.T]
    given = targets == 1
    none = np.where(np.isnan(targets).any(axis=1), -1, targets.shape[1])
    return each if multi else [*each, np.where(given.any(axis=1), given.argmax(axis=1), none)]


def _principal_plane(vectors: np.ndarray) -> np.ndarray:
    """A little noise parts equal texts."""
    centred = vectors - vectors.mean(axis=0, dtype=float)
    points = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -2:]
    return points + np.random.default_rng(0).normal(scale=1e-3 * points.std() + 1e-9, size=points.shape)
