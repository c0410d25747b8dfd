"""The shape of a passage: lengths of words, phrases, sentences and lines, and the signs of verse.

Verse is known by short lines that open with a capital, which a hard wrap does not give, and, where its line breaks are
lost, by the capitals of small words in the middle of a sentence.
"""

import re

import numpy as np

SYLLABLES = str.maketrans("аеёиоуыэюя", "а" * 10)
WORD = re.compile(r"[^\W\d_]+")
LINE_OPENING = re.compile(r"(?<=[а-яё,;])\s+(?:И|А|Но|В|На|Не|Как|Что|Где|С|К|Из|За|По|Когда|Я|Так|То|Все|Без|О|От)\s")
VERSE_LINE = range(10, 59)  # characters


def shape_of(text: str) -> np.ndarray:
    """Roots of shares. Words, phrases and sentences are measured in syllables."""
    beats = text.lower().translate(SYLLABLES)
    words = WORD.findall(beats) or [""]
    syllables = np.array([word.count("а") for word in words])
    phrases, sentences = (_syllables(beats, border) for border in (r"[.,;:!?…—()]", r"[.!?…]\s"))
    short = [line for line in map(str.strip, text.splitlines()) if len(line) in VERSE_LINE]
    ends = [line.lower().rstrip(".,;:!?…—-»\")' ")[-2:] for line in short]
    rhymed = sum(end in ends[n + 1 : n + 4] for n, end in enumerate(ends))
    size = len(text) + 1
    return np.sqrt(
        [
            *_shares(syllables, [1, 2, 3, 4, 5, 6]),
            *_shares(phrases, [3, 6, 10, 14, 20, 30, 50]),
            *_shares(sentences, [6, 12, 24, 48, 80, 130]),
            sum(len(line) for line in short if line[0].isupper()) / size,
            sum(len(line) for line in short if not line[-1].isalpha() and line[-1] != "-") / size,
            min(1, 40 * rhymed / size),
            min(1, 80 * len(LINE_OPENING.findall(text)) / size),
            sum(word.istitle() for word in WORD.findall(text)) / len(words),
            min(1, 10 * sum(map(str.isdigit, text)) / size),
        ]
    )


def _syllables(beats: str, border: str) -> np.ndarray:
    counts = np.array([piece.count("а") for piece in re.split(border, beats)])
    return counts[counts > 0]


def _shares(values: np.ndarray, borders: list[int]) -> np.ndarray:
    return np.bincount(np.digitize(values, borders), minlength=len(borders) + 1) / max(len(values), 1)
