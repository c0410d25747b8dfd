"""Parses that came with their texts, as from CoNLL-U. No analyser can make them again, so an archive holds them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter, itemgetter

from annotator.archive import layout
from annotator.archive.reading import Archive, Ids, Row, require, whole
from annotator.models import StoredParse
from mlcore.language.parse import Sentence, Token, dump, load, stray_token

FIELDS = attrgetter("start", "end", "form", "lemma", "pos", "feats", "head", "rel")


def sentence_rows(stored: Iterable[Row]) -> Iterator[Row]:
    """A row a sentence, so that no line is long and nothing packed needs to be trusted."""
    for row in stored:
        for sentence in load(bytes(row["data"])):
            yield {"document": row["document"], "tokens": list(map(FIELDS, sentence.tokens))}


def restore(archive: Archive, documents: Ids, lengths: Sequence[int]) -> None:
    for old, rows in groupby(archive.rows(layout.PARSES), itemgetter("document")):
        parse = [_sentence(row, lengths[documents.position(old)]) for row in rows]
        StoredParse.objects.create(document_id=documents[old], analyser=StoredParse.GIVEN, data=dump(parse))


def _sentence(row: Row, length: int) -> Sentence:
    tokens = [Token(*fields) for fields in row["tokens"]]
    for token in tokens:
        require(0 <= whole(token.start) <= whole(token.end) <= length and whole(token.head) >= -1)
        require(all(type(x) is str for x in (token.form, token.lemma, token.pos, token.rel, *token.feats.values())))
    require(stray_token(tokens) is None)
    return Sentence(tokens[0].start, tokens[-1].end, tokens)
