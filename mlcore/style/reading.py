"""One text's parameters and likely style, from the table of figures that comes with Klauza."""

import re
from functools import cache
from pathlib import Path
from typing import Any

from mlcore.corpus import Document, Example
from mlcore.language import dictionary
from mlcore.language.cleaning import clean
from mlcore.model import STYLES, Model, load
from mlcore.problem import Problem
from mlcore.style.attribution import passages

TABLE = Path(__file__).parent / "table"
WORD = re.compile(r"[^\W\d_]{3,}")
FEWEST_WORDS, FEWEST_DIFFERENT = 80, 30  # of three letters or more
CYRILLIC_SHARE = 0.5  # of words
KNOWN_SHARE = 0.75  # of Cyrillic words


@cache
def builtin_model() -> Model:
    return load(TABLE)


def obstacle(text: str) -> Problem | None:
    """Why the text can be given no style, if it cannot."""
    words = WORD.findall(clean(" ".join(passages(text, 1500, 5))).text.lower())
    cyrillic = [word for word in words if "а" <= word[0] <= "ӿ"]
    if len(cyrillic) < CYRILLIC_SHARE * len(words) or (
        len(cyrillic) >= FEWEST_WORDS and sum(map(dictionary.knows, cyrillic)) < KNOWN_SHARE * len(cyrillic)
    ):
        return Problem("This text is not in modern Russian, so its style is not judged.")
    if len(cyrillic) < FEWEST_WORDS or len(set(cyrillic)) < FEWEST_DIFFERENT:
        return Problem("This text is too short or too repetitive to judge its style. Give half a page or more.")
    return None


def verdict(text: str) -> dict[str, Any]:
    """`style`, `scores` and `warning`. Where there is a warning there is no style, and the scores are level."""
    if warning := obstacle(text):
        return {"style": None, "scores": dict.fromkeys(STYLES, round(1 / len(STYLES), 4)), "warning": warning}
    model = builtin_model()
    row = model.score([Example(Document(text, [((0, len(text)),)]), 0)])[0]
    scores = dict(zip(model.scheme.labels, row.round(4).tolist(), strict=True))
    return {"style": model.scheme.labels[row.argmax()], "scores": scores, "warning": None}
