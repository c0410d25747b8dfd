"""A set of templates as one text of word lists and templates. docs/templates.md describes the notation."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from mlcore.actions.patterns import Pattern, any_of
from mlcore.actions.syntax import WORD, NotationProblem, PatternReader, Sign, nearest, signs_of
from mlcore.problem import Problem

__all__ = ["STRENGTHS", "Block", "NotationProblem", "Template", "blocks", "builtin_source", "read_templates"]

FOLDER = Path(__file__).parent / "templates"
HEADING = re.compile(rf"(template|list)[ \t]+({WORD})[ \t]*:?[ \t]*")
FIELD = re.compile(r"\s+([a-z]+):\s*")
FIELDS = ("label", "group", "strength", "match", "with", "unless", "example", "miss")
STRENGTHS = ("weak", "medium", "strong")
LONGEST_SOURCE = 500_000
LARGEST_SET = 200_000


class Block(NamedTuple):
    """A template or a word list, with the comment lines just above it. `text` is `source[start:end]`."""

    kind: str  # "template" or "list"
    name: str
    text: str
    start: int
    end: int
    line: int  # of `start`, from 1

    def replaced(self, source: str, text: str) -> str:
        """The set with `text` in this block's place."""
        return source[: self.start] + text.strip() + source[self.end :]


@dataclass(frozen=True, eq=False)
class Template:
    name: str
    label: str
    group: str  # templates of one group are the same evidence; its own name if it states none
    strength: str
    source: str
    line: int
    examples: tuple[str, ...]
    near_misses: tuple[str, ...]
    pattern: Pattern
    required: tuple[Pattern, ...]  # anywhere in the sentence
    forbidden: tuple[Pattern, ...]


@cache
def builtin_source() -> str:
    return "\n".join(path.read_text(encoding="utf-8") for path in sorted(FOLDER.glob("*.txt")))


def blocks(source: str) -> list[Block]:
    """In the order of the text. This never raises, so a set with a mistake can still be edited block by block."""
    found: list[tuple[str, str, int, int]] = []
    ends: list[int] = []
    offset, comment = 0, None
    for number, line in enumerate(source.split("\n"), 1):
        if heading := HEADING.match(line):
            found.append((heading[1], heading[2], *(comment or (offset, number))))
            ends.append(offset)
        comment = (comment or (offset, number)) if line.startswith("#") else None
        if ends and line.strip() and not comment:
            ends[-1] = offset + len(line.rstrip())
        offset += len(line) + 1
    return [
        Block(kind, name, source[start:end], start, end, line)
        for (kind, name, start, line), end in zip(found, ends, strict=True)
    ]


def read_templates(source: str) -> list[Template]:
    """Raises NotationProblem at the first mistake found."""
    if len(source) > LONGEST_SOURCE:
        mistake = Problem("A set holds up to {most} characters. Shorten it.", most=LONGEST_SOURCE)
        raise NotationProblem(1, 1, mistake)
    return _SetReader(source.removeprefix("\ufeff")).templates()


def _lines(text: str, first: int) -> list[Sign]:
    """Without blank lines and comments."""
    lines = [Sign(line.rstrip(), number, 1) for number, line in enumerate(text.split("\n"), first)]
    return [line for line in lines if line.text and not line.text.lstrip().startswith("#")]


def _rest(line: Sign, start: int) -> Sign:
    return Sign(line.text[start:], line.line, start + 1)


class _SetReader:
    def __init__(self, source: str) -> None:
        for line in _lines(source, 1)[:1]:
            self.heading(line)
        self.bodies: dict[tuple[str, str], tuple[Block, list[Sign]]] = {}
        self.lists: dict[str, tuple[Pattern, int] | None] = {}  # each with its depth; None while being read
        self.size = 0
        for block in blocks(source):
            first, *lines = _lines(block.text, block.line)
            if (block.kind, block.name) in self.bodies:
                raise first.problem(Problem("The name {name} is taken. Choose another.", name=block.name))
            for line in lines:
                if not line.text[0].isspace():
                    self.heading(line)
            self.bodies[block.kind, block.name] = (block, [_rest(first, self.heading(first)), *lines])

    def heading(self, line: Sign) -> int:
        if not (heading := HEADING.match(line.text)):
            raise line.problem(
                Problem("Begin a block with “template NAME” or “list NAME:”, and indent the lines under it.")
            )
        return heading.end()

    def templates(self) -> list[Template]:
        for (kind, name), (block, _) in self.bodies.items():
            if kind == "list":
                self.listed(Sign(f"@{name}", block.line, 1), 0)
        return [self.template(block, lines) for block, lines in self.bodies.values() if block.kind == "template"]

    def listed(self, sign: Sign, depth: int) -> tuple[Pattern, int]:
        name = sign.text[1:]
        if ("list", name) not in self.bodies:
            near = nearest(name, (known for kind, known in self.bodies if kind == "list"))
            raise sign.problem(Problem("There is no list {name}. Add it, or use one of: {near}.", name=name, near=near))
        if name not in self.lists:
            self.lists[name] = None
            reader = PatternReader(signs_of(self.bodies["list", name][1]), self.listed, depth)
            pattern = reader.whole(is_list=True)
            self.count(sign, pattern.size + reader.size_of_lists)
            self.lists[name] = (pattern, reader.deepest - depth)
        if (found := self.lists[name]) is None:
            raise sign.problem(Problem("The list {name} includes itself. Remove this mention.", name=name))
        return found

    def count(self, sign: Sign, size: int) -> None:
        self.size += size
        if self.size > LARGEST_SET:
            raise sign.problem(Problem("The set is too large with its lists written out. Remove some templates."))

    def pattern(self, lines: list[Sign]) -> Pattern:
        reader = PatternReader(signs_of(lines), self.listed)
        pattern = reader.whole()
        self.count(lines[0], pattern.size + reader.size_of_lists)
        return pattern

    def template(self, block: Block, lines: list[Sign]) -> Template:
        fields = _fields(lines)
        heading = Sign(f"template {block.name}", lines[0].line, 1)
        texts = {name: [" ".join(line.text.strip() for line in value) for value in fields[name]] for name in FIELDS}
        for name in ("label", "match"):
            if not fields[name]:
                raise heading.problem(Problem("This template has no “{field}:” line. Add one.", field=name))
        for name in ("label", "group", "strength"):
            if len(fields[name]) > 1 or "" in texts[name]:
                raise fields[name][-1][0].problem(Problem("“{field}:” takes one value. Give exactly one.", field=name))
        if (strength := (texts["strength"] or ["strong"])[0]) not in STRENGTHS:
            raise fields["strength"][0][0].problem(Problem("Strength is weak, medium or strong. Choose one."))
        options, required, forbidden = (
            [self.pattern(value) for value in fields[name]] for name in ("match", "with", "unless")
        )
        return Template(
            name=block.name,
            label=texts["label"][0],
            group=(texts["group"] or [block.name])[0],
            strength=strength,
            source=block.text,
            line=block.line,
            examples=tuple(filter(None, texts["example"])),
            near_misses=tuple(filter(None, texts["miss"])),
            pattern=any_of(options),
            required=tuple(required),
            forbidden=tuple(forbidden),
        )


def _fields(lines: list[Sign]) -> dict[str, list[list[Sign]]]:
    """Each field's values. A value runs on over the lines that name no field."""
    fields: dict[str, list[list[Sign]]] = {name: [] for name in FIELDS}
    value = None
    for line in filter(lambda line: line.text, lines):
        named = FIELD.match(line.text)
        if named and named[1] in FIELDS:
            fields[named[1]].append(value := [_rest(line, named.end())])
        elif named or value is None:
            word = line.text.split()[0]
            raise Sign(word, line.line, line.column + line.text.index(word)).problem(
                Problem("A template's line begins with one of: {fields}. Correct it.", fields=", ".join(FIELDS))
            )
        else:
            value.append(line)
    return fields
