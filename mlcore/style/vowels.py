"""A text's vowel statistics: χ² of triples, its deviation over fragments, and the random walk.

The scales of χ², c and RC are reconstructions: see docs/methods.md.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

VOWELS = "аеиоуыэюя"
TRIPLES = 729
SCALE = 50_000  # χ² is given as for a text of this many vowels
FEWEST = 100  # vowels; fewer have only their frequencies
PARTS = 16  # of the jackknife
STUDENT = 2.131  # 95%, with PARTS - 1 degrees of freedom
FRAGMENT_LENGTHS = (500, 1000, 2000, 4000, 8000, 16_000)
FEWEST_FRAGMENTS = 4
STRIDE, LONGEST_LAG = 25, 1000  # of the walk, in vowels
AT_ONCE = 320_000  # characters or vowels: a multiple of every fragment length and of the stride
DIRECTIONS = np.exp(2j * np.pi * np.arange(9) / 9)

NUMBERS = np.full(2**16, 9, dtype=np.uint8)
for letter, vowel in zip(VOWELS + "ёѐѝ", VOWELS + "ееи", strict=True):
    NUMBERS[[ord(letter), ord(letter.upper())]] = VOWELS.index(vowel)


class Walk(NamedTuple):
    points: np.ndarray  # complex, one each STRIDE vowels
    lags: np.ndarray
    displacement: np.ndarray  # mean squared, at each lag
    slope: float  # of the line through the origin
    parabola: np.ndarray  # the coefficients of t² and t


def vowels_of(text: str) -> np.ndarray:
    """Each vowel's place in VOWELS."""
    if "\u0306" in text:  # «й» written as two characters
        text = text.replace("и\u0306", "").replace("И\u0306", "")
    found = [NUMBERS[:0]]
    for start in range(0, len(text), AT_ONCE):
        codes = np.frombuffer(text[start : start + AT_ONCE].encode("utf-16-le", "surrogatepass"), dtype=np.uint16)
        numbers = NUMBERS.take(codes)
        found.append(numbers.compress(numbers < 9))
    return np.concatenate(found)


@dataclass
class Statistics:
    vowels: np.ndarray

    @classmethod
    def of(cls, text: str) -> "Statistics":
        return cls(vowels_of(text))

    @cached_property
    def triples(self) -> np.ndarray:
        """The triple that starts at each vowel, as a number in base nine."""
        return (self.vowels[:-2] * 9 + self.vowels[1:-1]).astype(np.uint16) * 9 + self.vowels[2:]

    @cached_property
    def parts(self) -> np.ndarray:
        """Counts of triples in consecutive parts of the text."""
        ends = [len(self.triples) * n // PARTS for n in range(PARTS + 1)]
        return np.array([np.bincount(self.triples[ends[n] : ends[n + 1]], minlength=TRIPLES) for n in range(PARTS)])

    @cached_property
    def observed(self) -> np.ndarray:
        return self.parts.sum(axis=0)

    @cached_property
    def frequencies(self) -> np.ndarray:
        counts = self.observed.reshape(9, 81).sum(axis=1) + np.bincount(self.vowels[-2:], minlength=9)
        return counts / max(len(self.vowels), 1)

    @cached_property
    def expected(self) -> np.ndarray:
        shares = self.frequencies
        return len(self.triples) * np.outer(np.outer(shares, shares), shares).ravel()

    @cached_property
    def contributions(self) -> np.ndarray:
        """Each triple's term of the scaled χ²."""
        return (self.observed - self.expected) ** 2 * _inverse(self.expected) * SCALE / len(self.vowels)

    @property
    def chance(self) -> float:
        """The scaled χ² that independent vowels give on average."""
        return float(_freedom(np.count_nonzero(self.frequencies)) * SCALE / len(self.vowels))

    @property
    def margin(self) -> float:
        """Half the 95% interval of the corrected χ², from leaving out each part of the text in turn."""
        rest = (self.observed - self.parts).astype(float)
        kinds = np.count_nonzero(rest.reshape(PARTS, 9, 81).sum(axis=2), axis=1)
        corrected = (_chi2(rest) - _freedom(kinds)) * SCALE / rest.sum(axis=1)
        return float(STUDENT * np.sqrt((PARTS - 1) * corrected.var()))

    @cached_property
    def deviations(self) -> list[tuple[int, int, float]]:
        """For each fragment length n: n, the number of fragments, and the standard deviation of their χ²/n."""
        most = len(self.triples) // FEWEST_FRAGMENTS
        lengths = [length for length in FRAGMENT_LENGTHS if length <= most] or [most]
        values: dict[int, list[np.ndarray]] = {length: [] for length in lengths}
        for start in range(0, len(self.triples), AT_ONCE):
            rows = _rows(self.triples[start : start + AT_ONCE], lengths[0])
            cells = rows + TRIPLES * np.arange(len(rows))[:, None]
            counts = np.bincount(cells.ravel(), minlength=TRIPLES * len(rows)).reshape(-1, TRIPLES).astype(np.float32)
            for length in lengths:
                values[length].append(_chi2(counts) / length)
                counts = counts[:-1:2] + counts[1::2]
        joined = {length: np.concatenate(found) for length, found in values.items()}
        return [(length, len(found), float(found.std(ddof=1))) for length, found in joined.items()]

    @property
    def c(self) -> float:
        """Each fragment length's estimate counts by its degrees of freedom."""
        lengths, counts, deviations = np.array(self.deviations).T
        return float((deviations * np.sqrt(lengths)) @ (counts - 1) / (counts - 1).sum())

    @cached_property
    def walk(self) -> Walk:
        """The steps are fitted to the text, so the walk ends where it began; the displacement is corrected for that."""
        size = len(self.vowels)
        steps = DIRECTIONS * _inverse(self.frequencies)
        steps -= steps @ self.frequencies  # only a missing vowel leaves a drift
        strides = [
            _rows(steps.take(self.vowels[start : start + AT_ONCE]), STRIDE) @ np.ones(STRIDE, dtype=complex)
            for start in range(0, size, AT_ONCE)
        ]
        points = np.concatenate([[0], *strides]).cumsum()
        apart = np.arange(1, max(2, min(LONGEST_LAG, size // 4) // STRIDE) + 1)
        squares = np.append(0, (points.real**2 + points.imag**2).cumsum())
        products = np.correlate(np.append(points, np.zeros(len(apart))), points)[1:].real
        totals = squares[-1] - squares[apart] + squares[-1 - apart] - 2 * products
        lags = STRIDE * apart.astype(float)
        displacement = np.maximum(totals, 0) / (len(points) - apart) * (size - 1) / (size - lags)
        powers = np.array([lags**2, lags])
        parabola = np.linalg.solve(powers @ powers.T, powers @ displacement)
        return Walk(points, lags, displacement, float(lags @ displacement / (lags @ lags)), parabola)

    def parameters(self) -> dict[str, Any]:
        """As JSON. RC is in per cent."""
        found = {"vowels": len(self.vowels), "frequencies": dict(zip(VOWELS, self.frequencies.tolist(), strict=True))}
        if len(self.vowels) < FEWEST:
            return found | dict.fromkeys(["chi2", "chi2_corrected", "chi2_interval", "c", "D", "RC"])
        chi2, margin, walk = float(self.contributions.sum()), self.margin, self.walk
        corrected = chi2 - self.chance
        return found | {
            "chi2": chi2,
            "chi2_corrected": corrected,
            "chi2_interval": [corrected - margin, corrected + margin],
            "c": self.c,
            "D": walk.slope / 4,
            "RC": float(100 * abs(walk.parabola[0]) * walk.lags[-1] / walk.slope) if walk.slope > 1e-9 else 0.0,
        }


def _rows(values: np.ndarray, length: int) -> np.ndarray:
    return values[: len(values) // length * length].reshape(-1, length)


def _inverse(values: np.ndarray) -> np.ndarray:
    return (values > 0) / np.maximum(values, 1e-30)


def _freedom(kinds: Any) -> Any:
    """704 when all nine vowels occur."""
    return kinds**3 - 1 - 3 * (kinds - 1)


def _chi2(counts: np.ndarray) -> np.ndarray:
    """Unscaled, for each row of counts against its own frequencies: Σ observed² / expected - n."""
    firsts = (counts.reshape(-1, 81) @ np.ones(81, dtype=counts.dtype)).reshape(-1, 9)
    size = firsts.sum(axis=1)
    weights = (_inverse(firsts) * size[:, None])[:, :, None]
    total = counts * counts
    for width in (81, 9, 1):
        total = total.reshape(len(counts), width, 9) @ weights
    return total.ravel() / size - size
