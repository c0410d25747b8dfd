"""The file of weights that the quick model and the paper's model share."""

from pathlib import Path

import numpy as np

from mlcore.active.features import VERSION, Vocabulary
from mlcore.active.hints import Hints
from mlcore.active.verdicts import Verdicts
from mlcore.problem import Problem

FILE = "weights.npz"


def save_arrays(folder: Path, vocabulary: Vocabulary, verdicts: Verdicts, arrays: dict[str, np.ndarray]) -> None:
    shared = {"version": np.array(VERSION), "vocabulary": vocabulary.numbers}
    shared |= {"line": verdicts.line, "trust": verdicts.trust, "rivalry": verdicts.rivalry}
    np.savez(folder / FILE, allow_pickle=False, **shared, **arrays)


def load_arrays(folder: Path, hints: Hints) -> tuple[Vocabulary, Verdicts, dict[str, np.ndarray]]:
    with np.load(folder / FILE) as stored:
        arrays = dict(stored)
    if arrays["version"] != VERSION:
        raise Problem("This model was saved by another version of Klauza. Train it again.")
    return Vocabulary(arrays["vocabulary"]), Verdicts(hints, arrays["line"], arrays["trust"], arrays["rivalry"]), arrays
