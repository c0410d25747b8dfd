"""A sentence cut at every place where a clause could begin or go on."""

from dataclasses import dataclass, field

from mlcore.language import lexicon
from mlcore.language.dictionary import normal
from mlcore.language.parse import Token

SEPARATORS = frozenset(",;:—")
OPENING_BRACKETS = frozenset("([")
CLOSING_BRACKETS = frozenset(")]")
LONGEST_PHRASE = 5  # in the word lists


def is_gerund(token: Token) -> bool:
    return token.feats.get("VerbForm") == "Conv" and normal(token.form) not in lexicon.PREPOSITIONAL_GERUNDS


def is_participle(token: Token) -> bool:
    return token.feats.get("VerbForm") == "Part" and token.feats.get("Variant") != "Short"


def is_infinitive(token: Token) -> bool:
    return token.feats.get("VerbForm") == "Inf"


def is_predicate(token: Token) -> bool:
    """A finite verb, a short adjective or participle, or a word such as «можно»."""
    return (
        token.feats.get("VerbForm") == "Fin"
        or token.feats.get("Variant") == "Short"
        or (token.lemma in lexicon.PREDICATIVES and token.pos != "NOUN" and token.rel != "advmod")
    )


@dataclass(slots=True)
class Stretch:
    """Tokens that no clause border divides. An aside in brackets lies within one stretch."""

    first: int  # index of its first token in the sentence
    mark: str  # the punctuation before it, such as «,» or «,—»; empty before a bare «и»
    tokens: list[Token] = field(default_factory=list)
    words: list[Token] = field(default_factory=list)  # without punctuation and brackets' contents
    openings: list[str] = field(default_factory=list)  # its first word, first two words and so on
    has_predicate: bool = False
    has_subject: bool = False

    def opens_with(self, phrases: frozenset[str]) -> bool:
        return not phrases.isdisjoint(self.openings)

    def is_just(self, phrases: frozenset[str]) -> bool:
        return len(self.words) <= LONGEST_PHRASE and not phrases.isdisjoint(
            self.openings[-2:] if self.led else self.openings[-1:]
        )

    @property
    def led(self) -> bool:
        """Whether it opens with «и», «а» or «но»."""
        return bool(self.words) and self.words[0].lemma in lexicon.COORDINATORS


def stretches_of(tokens: list[Token]) -> list[Stretch]:
    bracketed = _bracketed(tokens)
    stretches = [Stretch(0, "")]
    mark = ""
    for index, token in enumerate(tokens):
        stretch = stretches[-1]
        is_word = token.pos != "PUNCT" and index not in bracketed
        if index in bracketed:
            pass
        elif token.form in SEPARATORS and stretch.words:
            mark += token.form
        elif is_word and stretch.words and (mark or _joins_predicates(tokens, index, bracketed)):
            first = index
            while mark and tokens[first - 1].form not in SEPARATORS and tokens[first - 1].end == tokens[first].start:
                first -= 1  # an opening quote goes with its word
            del stretch.tokens[first - stretch.first :]
            stretches.append(stretch := Stretch(first, mark, tokens[first:index]))
            mark = ""
        stretch.tokens.append(token)
        if is_word:
            stretch.words.append(token)
    for stretch in stretches:
        _describe(stretch)
    return stretches


def _bracketed(tokens: list[Token]) -> set[int]:
    inside: set[int] = set()
    opened = []
    for index, token in enumerate(tokens):
        if token.form in OPENING_BRACKETS:
            opened.append(index)
        elif token.form in CLOSING_BRACKETS and opened:
            inside.update(range(opened.pop(), index + 1))
    return inside


def _joins_predicates(tokens: list[Token], index: int, bracketed: set[int]) -> bool:
    """Whether this is the last «и» or «или» before a predicate, with no comma between them."""
    if tokens[index].form not in ("и", "или"):
        return False
    for position in range(index + 1, len(tokens)):
        token = tokens[position]
        if position in bracketed:
            continue
        if token.form in SEPARATORS or token.form in ("и", "или"):
            return False
        if is_predicate(token) or is_gerund(token):
            return True
    return False


def _describe(stretch: Stretch) -> None:
    forms = [normal(word.form) for word in stretch.words[: LONGEST_PHRASE + 1]]
    for size in range(1, len(forms) + 1):
        stretch.openings.append(" ".join(forms[:size]))
        if stretch.led and size > 1:
            stretch.openings.append(" ".join(forms[1:size]))
    stretch.has_predicate = any(map(is_predicate, stretch.words))
    stretch.has_subject = any(word.rel.startswith("nsubj") for word in stretch.words)
