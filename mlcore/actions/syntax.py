"""From the text of one pattern to its parts. docs/templates.md describes the notation."""

import re
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from typing import Any, NamedTuple

from mlcore.actions.passage import SHAPES
from mlcore.actions.patterns import Absent, Border, Chain, Choice, Edge, Gap, Pattern, Word, any_of
from mlcore.language.dictionary import normal
from mlcore.language.roles import ROLES
from mlcore.problem import Problem

# fmt: off
TAGS = (
    "NOUN", "PROPN", "ADJ", "VERB", "AUX", "ADV", "PRON", "DET", "NUM", "ADP", "CCONJ", "SCONJ", "PART", "INTJ",
    "PUNCT", "SYM", "X", "Nom", "Gen", "Dat", "Acc", "Ins", "Loc", "Par", "Voc", "Sing", "Plur", "Masc", "Fem", "Neut",
    "Anim", "Inan", "Perf", "Imp", "Past", "Pres", "Fut", "Ind", "Imper", "Cnd", "Act", "Pass", "Mid", "Fin", "Inf",
    "Part", "Conv", "Short", "Pos", "Cmp", "Sup", "Neg", "1", "2", "3", *SHAPES,
)
RELATIONS = (
    "acl", "acl:relcl", "advcl", "advmod", "amod", "appos", "aux", "aux:pass", "case", "cc", "ccomp", "compound",
    "conj", "cop", "csubj", "csubj:pass", "dep", "det", "discourse", "expl", "fixed", "flat", "flat:name",
    "flat:foreign", "iobj", "list", "mark", "nmod", "nsubj", "nsubj:pass", "nummod", "nummod:gov", "obj", "obl",
    "obl:agent", "orphan", "parataxis", "punct", "vocative", "xcomp",
)
# fmt: on
WORD = r"\w+(?:-\w+)*"
SIGN = re.compile(rf'"[^"]+"|\.{{2,3}}\d{{0,9}}|~{WORD}(?:>[\d.]+)?|[a-z]+:[a-z]+(?=[:/])|@{WORD}|\*?{WORD}\*?|\S')
PUNCTUATION = {**{mark: mark for mark in ",;:.%«»—=<>≤≥±°№"}, "–": "—", "-": "—"}
SIMILARITY = 0.5
LONGEST_GAP = 30
DEEPEST = 12
LARGEST = 2000


class NotationProblem(Problem):
    """A mistake at a line and column, both counted from 1. `mistake` says it without the place."""

    def __init__(self, line: int, column: int, mistake: Problem, length: int = 1) -> None:
        super().__init__("Line {line}, column {column}: {mistake}", line=line, column=column, mistake=mistake)
        self.line, self.column, self.length, self.mistake = line, column, length, mistake


class Sign(NamedTuple):
    text: str
    line: int
    column: int
    joined: bool = False  # no space before it

    def problem(self, mistake: Problem) -> NotationProblem:
        return NotationProblem(self.line, self.column, mistake, max(1, len(self.text)))


def signs_of(lines: Iterable[Sign]) -> list[Sign]:
    """The signs of a value that runs over these lines, and an empty one for its end."""
    signs: list[Sign] = []
    for line in lines:
        for found in SIGN.finditer(line.text):
            joined = bool(found.start()) and not line.text[found.start() - 1].isspace()
            signs.append(Sign(found[0], line.line, line.column + found.start(), joined))
    return [*signs, Sign("", line.line, line.column + len(line.text))]


def nearest(word: str, known: Iterable[str]) -> str:
    spellings = {name.lower(): name for name in known}
    return ", ".join(spellings[name] for name in get_close_matches(word[:40].lower(), spellings, 3, 0.3)) or "—"


class PatternReader:
    """`listed` gives the list that a sign names, read at a given depth, and how many levels deep it goes itself."""

    def __init__(self, signs: list[Sign], listed: Callable[[Sign, int], tuple[Pattern, int]], depth: int = 0) -> None:
        self.signs, self.listed, self.depth = signs, listed, depth
        self.place = 0
        self.deepest = depth
        self.size_of_lists = 0

    def whole(self, is_list: bool = False) -> Pattern:
        first = self.next
        pattern = self.choice((",", "|") if is_list else ("|",))
        if self.next.text:
            raise self.unexpected()
        if pattern.may_be_empty() and not is_list:
            raise first.problem(Problem("This can match without any word. Add a word that must be there."))
        self.check_size(first, pattern.size)
        return pattern

    def check_size(self, sign: Sign, size: int) -> None:
        if size > LARGEST:
            raise sign.problem(Problem("This pattern is too large with its lists written out. Divide it."))

    @property
    def next(self) -> Sign:
        return self.signs[self.place]

    def take(self, *texts: str, joined: bool = False) -> bool:
        found = self.next.text in texts and (self.next.joined or not joined)
        self.place += found
        return found

    def close(self, opening: Sign, closing: str) -> None:
        if not self.take(closing):
            mistake = Problem("This bracket is not closed. Add {closing}.", closing=closing)
            raise self.unexpected() if self.next.text else opening.problem(mistake)

    def unexpected(self) -> NotationProblem:
        if not self.next.text:
            return self.next.problem(Problem("A word is missing here. Add one, or _ for any word."))
        return self.next.problem(
            Problem(
                "{sign} cannot stand here. Remove it, or put it in straight quotes to find it.", sign=self.next.text
            )
        )

    def descend(self) -> None:
        self.depth += 1
        self.reach(self.next, self.depth)

    def reach(self, sign: Sign, depth: int) -> None:
        self.deepest = max(self.deepest, depth)
        if depth > DEEPEST:
            raise sign.problem(Problem("Brackets and lists are nested too deeply here. Simplify the pattern."))

    def choice(self, separators: tuple[str, ...]) -> Pattern:
        self.descend()
        options = [self.chain(separators)]
        while self.take(*separators) and (self.next.text or "," not in separators):
            options.append(self.chain(separators))
        self.depth -= 1
        return any_of(options)

    def chain(self, separators: tuple[str, ...]) -> Pattern:
        parts: list[Pattern] = []
        while not parts or self.next.text not in ("", ")", *separators):
            if self.take("!"):
                parts.append(Absent(self.part(), before=all(isinstance(part, Absent) for part in parts)))
            else:
                part = self.part()
                parts.append(Choice((part, Chain(()))) if self.take("?", joined=True) else part)
        return parts[0] if len(parts) == 1 else Chain(tuple(parts))

    def part(self) -> Pattern:
        sign = self.next
        if self.take("^", "$"):
            return Border(first=sign.text == "^")
        if self.take("…"):
            return Gap(None, free=True)
        if sign.text.startswith(".."):
            digits = sign.text.lstrip(".")
            if digits and int(digits) > LONGEST_GAP:
                raise sign.problem(Problem("A gap counts up to {most} words. Leave the number out.", most=LONGEST_GAP))
            self.place += 1
            return Gap(int(digits) if digits else None, free=sign.text.startswith("..."))
        return self.word()

    def word(self) -> Pattern:
        """Spellings divided by slashes. Grammar and edges apply to all those since the last that had its own."""
        options: list[Pattern] = []
        plain: list[Pattern] = []
        while not (options or plain) or self.take("/"):
            first = self.next
            if not (bare := first.text == "["):
                plain.append(self.spelling())
            opening = self.next
            grammar = self.grammar(opening) if self.take("[", joined=not bare) else ()
            opening = self.next
            edges = self.edges(opening) if self.take("{") else ()
            if bare:
                options += [*plain, Word(grammar=grammar, edges=edges)]
            elif grammar or edges:
                options.append(Word(grammar=grammar, edges=edges, options=(self.single(any_of(plain), first),)))
            if grammar or edges:
                plain = []
        return any_of(options + plain)

    def single(self, pattern: Pattern, sign: Sign) -> Word:
        if not isinstance(pattern, Word):
            raise sign.problem(Problem("Grammar and edges need single words, and this holds a phrase. Take it out."))
        return pattern

    def spelling(self) -> Pattern:
        sign = self.next
        text = normal(sign.text)
        if self.take("("):
            pattern = self.choice(("|",))
            self.close(sign, ")")
            return pattern
        if len(text) < 2 and not text.isalnum() and text not in (*PUNCTUATION, "_"):
            raise self.unexpected()
        self.place += 1
        if text[0] == "@":
            pattern, levels = self.listed(sign, self.depth)
            self.size_of_lists += pattern.size
            self.check_size(sign, self.size_of_lists)
            self.reach(sign, self.depth + levels)
            return pattern
        if text[0] == '"':
            forms = [Word(forms=frozenset({form})) for form in re.findall(rf"\d+[.,]\d+|{WORD}|\S", text[1:-1])]
            return forms[0] if len(forms) == 1 else Chain(tuple(forms))
        if text[0] == "~":
            word, _, threshold = text[1:].partition(">")
            if threshold and not re.fullmatch(r"0?\.\d+|1(\.0*)?", threshold):
                raise sign.problem(Problem("Similarity lies between 0 and 1. Write it as in ~метод>0.6."))
            return Word(similar=((word, float(threshold or SIMILARITY)),))
        if text[0] == "." and len(text) > 1:
            self.place -= 1
            raise self.unexpected()
        if text[0] == text[-1] == "*":
            raise sign.problem(Problem("A word takes one star. Write *ость for an ending or гипотез* for a beginning."))
        kinds: dict[str, Any] = {"words": frozenset({PUNCTUATION.get(text, text)})}
        if "*" in text:
            kinds = {"suffixes" if text[0] == "*" else "prefixes": (text.strip("*"),)}
        return Word() if text == "_" else Word(**kinds)

    def grammar(self, opening: Sign) -> tuple[tuple[frozenset[str], bool], ...]:
        conditions: list[tuple[frozenset[str], bool]] = []
        while self.next.text and (self.next.text != "]" or not conditions):
            wanted = not self.take("!")
            conditions.append((self.names(TAGS), wanted))
            self.take(",")
        self.close(opening, "]")
        return tuple(conditions)

    def edges(self, opening: Sign) -> tuple[Edge, ...]:
        self.descend()
        edges: list[Edge] = []
        while not edges or self.take(","):
            absent, upward = self.take("!"), self.take("^")
            names = frozenset() if self.take("_") else self.names((*RELATIONS, *ROLES))
            if not self.take(":"):
                raise self.next.problem(Problem("A colon is missing. Write an edge as in obj: метод."))
            first = self.next
            edges.append(Edge(names, self.single(self.word(), first), upward, absent))
        self.close(opening, "}")
        self.depth -= 1
        return tuple(edges)

    def names(self, known: tuple[str, ...]) -> frozenset[str]:
        names: set[str] = set()
        while not names or self.take("/"):
            sign = self.next
            if not sign.text[:1].isalnum():
                raise self.unexpected()
            if not self.take(*known):
                near = nearest(sign.text, known)
                raise sign.problem(
                    Problem("{name} is no tag, relation or role here. The nearest: {near}.", name=sign.text, near=near)
                )
            names.add(sign.text)
        return frozenset(names)
