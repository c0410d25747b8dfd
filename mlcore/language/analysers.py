"""Texts in, parses out, by the analyser that the administrator chose."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache

from mlcore.language.parse import Parse, Sentence, Token
from mlcore.language.tokens import Tokens, sentences

Analyser = Callable[[Sequence[Tokens]], list[list[Token]]]

BATCH_TOKENS = 2000


def analyser_name() -> str:
    return "bundled"


def analyse(texts: Sequence[str]) -> list[Parse]:
    parses: list[Parse] = [[] for _ in texts]
    for owners, batch in _batches(texts):
        for owner, tokens in zip(owners, _analyser()(batch), strict=True):
            parses[owner].append(Sentence(tokens[0].start, tokens[-1].end, tokens))
    return parses


@cache
def _analyser() -> Analyser:
    from mlcore.language.bundled import Bundled

    return Bundled()


def _batches(texts: Sequence[str]) -> Iterator[tuple[list[int], list[Tokens]]]:
    """Sentences of about BATCH_TOKENS tokens in all, beside the numbers of their texts."""
    owners, batch, size = [], [], 0
    for owner, text in enumerate(texts):
        for sentence in sentences(text):
            owners.append(owner)
            batch.append(sentence)
            size += len(sentence.forms)
            if size >= BATCH_TOKENS:
                yield owners, batch
                owners, batch, size = [], [], 0
    if batch:
        yield owners, batch
