"""CoNLL-U: a document's text with its given parse. Clauses and labels, which the standard lacks, go in MISC."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from annotator.formats.items import place_of
from annotator.formats.names import quoted
from annotator.formats.source import Numbered, Source
from mlcore.language.cleaning import clean
from mlcore.language.dictionary import feats_from, normal
from mlcore.language.parse import Piece, Sentence, Token, dump, stray_token
from mlcore.problem import Problem
from mlcore.records import PARSE, Record, clause_entries

NUMBER = re.compile(r"([0-9]{1,9})(?:([-.])([0-9]{1,9}))?")
COMMENT = re.compile(r"#\s*(newdoc|newpar|text|klauza)\s*(?:id\s*)?(?:=\s*(.*?))?\s*")
PLAIN_WORD = re.compile(r"[А-Яа-яЁё]+|[A-Za-z]+|[0-9]+|[.,]")
ESCAPES = {" ": "s", "\t": "t", "\r": "r", "\n": "n", "|": "p", "\\": "\\"}  # those of SpacesAfter
UNESCAPES = {letter: character for character, letter in ESCAPES.items()}
ESCAPED = re.compile(r"\\([strnp\\]|u(?![dD][89a-fA-F]|0000)[0-9a-fA-F]{4})")
EXACT = ("SpacesBefore", "SpacesAfter", "Written")  # with these, the tokens say more than `# text`
KEPT = ("id", "split", "meta", "labels", "unknown", "model_labelled")


class Row(NamedTuple):
    line: int
    cells: list[str]
    misc: dict[str, str]


class Block(NamedTuple):
    """A sentence as written."""

    line: int
    comments: dict[str, str]
    words: list[Row]
    tokens: list[tuple[Row, int]]  # as they stand in the text, each with its number of words


def read(source: Source) -> Numbered:
    blocks: list[Block] = []
    for block in _blocks(source):
        if "newdoc" in block.comments and blocks:
            yield blocks[0].line, _document(source, blocks, alone=False)
            blocks = []
        blocks.append(block)
    if blocks:
        yield blocks[0].line, _document(source, blocks, alone="newdoc" not in blocks[0].comments)


def _blocks(source: Source) -> Iterator[Block]:
    block, covered = Block(1, {}, [], []), 0
    for number, line in enumerate([*re.split("\r?\n" if "\n" in source.text else "\r", source.text), ""], 1):
        if not line.strip():
            if covered > len(block.words):
                raise source.at(block.tokens[-1][0].line, _out_of_order(block.tokens[-1][0].cells[0]))
            if block.words:
                yield block
                block, covered = Block(number + 1, {}, [], []), 0
        elif line.startswith("#"):
            if found := COMMENT.fullmatch(line.rstrip()):
                block.comments[found[1]] = found[2] or ""
        else:
            cells = line.rstrip().split("\t")
            if len(cells) != 10 or not all(cells) or not (numbered := NUMBER.fullmatch(cells[0])):
                problem = Problem(
                    "A line of CoNLL-U is a word's number and nine more fields, divided by tabs, not “{value}”.",
                    value=quoted(line),
                )
                raise source.at(number, problem)
            if numbered[2] == ".":  # an empty node is neither in the text nor in the basic tree
                continue
            first, last = int(numbered[1]), int(numbered[3] or numbered[1])
            if first != len(block.words) + 1 or last < first or (numbered[2] and first <= covered):
                raise source.at(number, _out_of_order(cells[0]))
            row = Row(number, cells, dict(pair.split("=", 1) for pair in cells[9].split("|") if "=" in pair))
            if first > covered:
                block.tokens.append((row, last - first + 1))
                covered = last
            if not numbered[2]:
                block.words.append(row)


def _out_of_order(number: str) -> Problem:
    return Problem("The word number {value} is out of order. Count each sentence's words from 1.", value=number)


def _document(source: Source, blocks: list[Block], alone: bool) -> Record:
    parts: list[str] = []
    length, space = 0, ""
    sentences: list[list[tuple[Row, Piece]]] = []
    for block in blocks:
        if "newpar" in block.comments and parts and "\n" not in space:
            space = "\n\n"
        text, pieces = _laid_out(source, block)
        start = length + len(space)
        sentences.append([(row, (start + a, start + b)) for row, (a, b) in zip(block.words, pieces, strict=True)])
        parts += [space, text]
        length, space = start + len(text), _space_after(block.tokens[-1][0])
    text = "".join(parts) + (space if "SpacesAfter" in blocks[-1].tokens[-1][0].misc else "")
    record: Record = {"id": blocks[0].comments.get("newdoc") or (source.stem if alone else None), "text": text}
    kept = place_of(blocks[0].comments, source, blocks[0].line)
    record |= {key: kept[key] for key in KEPT if key in kept}
    if any(row.cells[6] != "_" for block in blocks for row in block.words):  # otherwise only tokenised or tagged
        record[PARSE] = dump([_sentence(source, words) for words in sentences])
    if clauses := _clauses(sentences):
        record["clauses"] = clauses
    return record


def _laid_out(source: Source, block: Block) -> tuple[str, list[Piece]]:
    """The sentence's text, and where each word lies in it."""
    given = block.comments.get("text")
    forms = [_unescaped(row.misc["Written"]) if row.misc.get("Written") else row.cells[1] for row, _ in block.tokens]
    if not given or any(key in row.misc for row, _ in block.tokens for key in EXACT):
        spaces = [_unescaped(block.tokens[0][0].misc.get("SpacesBefore", ""))]
        spaces += [_space_after(row) for row, _ in block.tokens[:-1]]
        given = "".join(space + form for space, form in zip(spaces, forms, strict=True))
    pieces: list[Piece] = []
    end = 0
    for (row, size), form in zip(block.tokens, forms, strict=True):
        if (start := given.find(form, end)) < 0:
            problem = Problem("The word “{value}” is not in its sentence's “# text”. Correct one.", value=quoted(form))
            raise source.at(row.line, problem)
        end = start + len(form)
        for left in reversed(range(size)):  # the words of a multiword token share it out
            stop = max(start, min(start + len(block.words[len(pieces)].cells[1]), end - left)) if left else end
            pieces.append((start, stop))
            start = stop
    return given, pieces


def _space_after(row: Row) -> str:
    return _unescaped(row.misc.get("SpacesAfter", "" if row.misc.get("SpaceAfter") == "No" else " "))


def _sentence(source: Source, words: list[tuple[Row, Piece]]) -> Sentence:
    tokens = []
    for index, (row, (start, end)) in enumerate(words):
        _, form, lemma, pos, _, feats, written_head, rel, _, _ = row.cells
        head = int(written_head) - 1 if re.fullmatch("[0-9]{1,9}", written_head) else index
        form = cleaned(form)
        lemma = normal(form if lemma == "_" else cleaned(lemma))
        tokens.append(Token(start, end, form, lemma, "X" if pos == "_" else pos, feats_from(feats), head, rel))
    if (stray := stray_token(tokens)) is not None:
        row = words[stray][0]
        problem = Problem(
            "The word “{value}” does not lead to its sentence's one root. Correct the column HEAD.",
            value=quoted(row.cells[1]),
        )
        raise source.at(row.line, problem)
    return Sentence(tokens[0].start, tokens[-1].end, tokens)


def _clauses(sentences: list[list[tuple[Row, Piece]]]) -> list[Record]:
    """A clause's number counts within its sentence, unless `Continues=Yes` ties it to the sentence before."""
    units: list[tuple[list[Piece], Record]] = []
    earlier: dict[str, tuple[list[Piece], Record]] = {}
    last = None
    for words in sentences:
        own: dict[str, tuple[list[Piece], Record]] = {}
        for name, group in groupby(words, lambda word: word[0].misc.get("Clause")):
            run = list(group)
            misc, start = run[0][0].misc, run[0][1][0]
            if name is not None and name not in own:
                if "Continues" not in misc or name not in earlier:
                    earlier[name] = ([], _marks(misc))
                    units.append(earlier[name])
                own[name] = earlier[name]
            unit = own.get(name or "")
            if unit:
                unit[0].append((unit[0].pop()[0] if unit is last else start, run[-1][1][1]))
            last = unit
    return clause_entries((tuple(pieces), marks) for pieces, marks in units)


def _marks(misc: dict[str, str]) -> Record:
    marks: Record = {
        key: [_unescaped(code) for code in misc[name].split(",") if code != "_"]
        for key, name in (("labels", "Labels"), ("unknown", "Unknown"))
        if name in misc
    }
    return marks | ({"model_labelled": True} if "ModelLabelled" in misc else {})


@lru_cache(maxsize=50_000)
def cleaned(form: str) -> str:
    return form if PLAIN_WORD.fullmatch(form) else clean(form).text.strip() or form


def _unescaped(value: str) -> str:
    return ESCAPED.sub(lambda found: UNESCAPES.get(found[1]) or chr(int(found[1][1:], 16)), value)
