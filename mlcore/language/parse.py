"""An analysed text. Offsets are code points in the original text, end exclusive."""

from dataclasses import dataclass

Piece = tuple[int, int]
"""A stretch of text: start and end."""


@dataclass(slots=True)
class Token:
    start: int
    end: int
    form: str  # as cleaned: no soft hyphens, stress marks or line wraps
    lemma: str  # lower case, ё written as е
    pos: str  # Universal Dependencies
    feats: dict[str, str]  # Universal Dependencies; shared between tokens, so never changed
    head: int  # index within the sentence, -1 for the root
    rel: str


@dataclass(slots=True)
class Sentence:
    """Its tokens always form one tree."""

    start: int
    end: int
    tokens: list[Token]


Parse = list[Sentence]
