"""Texts in, parses out, by the analyser that the administrator chose."""

import os
from collections.abc import Iterator, Sequence
from functools import cache

from mlcore.language.parse import Parse, Sentence, collector_paused
from mlcore.language.tokens import Analyser, Tokens, sentences
from mlcore.problem import Problem

ANALYSERS = ("bundled", "mystem", "udpipe", "mystem+udpipe")
BATCH_TOKENS = 2000


def analyser_name() -> str:
    """What KLAUZA_ANALYSER chooses. MyStem has no syntax, so on its own it takes the bundled parser's trees."""
    name = os.environ.get("KLAUZA_ANALYSER") or "bundled"
    if name not in ANALYSERS:
        raise Problem("KLAUZA_ANALYSER is {name}. Set it to one of: {names}.", name=name, names=", ".join(ANALYSERS))
    return name


@collector_paused()
def analyse(texts: Sequence[str]) -> list[Parse]:
    """Sentences are batched across texts, so many short texts are best given in one call."""
    parses: list[Parse] = [[] for _ in texts]
    for owners, batch in _batches(texts):
        for owner, tokens in zip(owners, analyser_named(analyser_name())(batch), strict=True):
            parses[owner].append(Sentence(tokens[0].start, tokens[-1].end, tokens))
    return parses


@cache
def analyser_named(name: str) -> Analyser:
    if name.startswith("mystem"):
        from mlcore.language.mystem import MyStem

        return MyStem(syntax=analyser_named("udpipe" if name.endswith("udpipe") else "bundled"))
    if name == "udpipe":
        from mlcore.language.udpipe import UDPipe

        return UDPipe()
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
