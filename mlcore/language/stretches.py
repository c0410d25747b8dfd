"""A sentence cut at every place where a clause could begin or go on."""

from dataclasses import dataclass, field
from itertools import zip_longest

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
    return len(token.form) > 1 and (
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
    has_verb: bool = False  # or another word that is a predicate by its form
    has_predicate: bool = False
    has_subject: bool = False

    def opens_with(self, phrases: frozenset[str]) -> bool:
        return not phrases.isdisjoint(self.openings)

    def is_just(self, phrases: frozenset[str]) -> bool:
        whole = self.openings[-2:] if self.is_coordinated else self.openings[-1:]
        return len(self.words) <= LONGEST_PHRASE and not phrases.isdisjoint(whole)

    def hangs_from(self, other: "Stretch") -> bool:
        """Whether the parser attaches the first of its words whose head lies outside it to the other stretch."""
        outside = (w.head for w in self.words if not self.first <= w.head < self.first + len(self.tokens))
        return other.first <= next(outside, -1) < other.first + len(other.tokens)

    @property
    def is_coordinated(self) -> bool:
        return bool(self.words) and self.words[0].lemma in lexicon.COORDINATORS

    @property
    def has_nominative(self) -> bool:
        return any(word.feats.get("Case") == "Nom" for word in self.words)

    @property
    def is_relative(self) -> bool:
        """«который», «в основе которого», «где»."""
        for word in self.words[:7]:
            if word.lemma in lexicon.RELATIVE_LEMMAS:
                return True
            if is_predicate(word):
                break
        return self.opens_with(lexicon.RELATIVE_ADVERBS)

    @property
    def is_indirect_question(self) -> bool:
        return bool(self.mark) and any(word.lemma in lexicon.QUESTION_LEMMAS for word in self.words[:2 + self.is_coordinated])

    @property
    def is_participial(self) -> bool:
        """«вошедшие в список», «широко описанные»."""
        head = next((word for word in self.words if word.pos not in ("ADV", "PART", "CCONJ")), None)
        return head is not None and is_participle(head) and not self.has_verb and self.mark == ","

    @property
    def opens_dependent(self) -> bool:
        return self.opens_with(lexicon.SUBORDINATORS) or self.opens_with(lexicon.COMPARATIVES) or self.is_relative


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
    for stretch, after in zip_longest(stretches, stretches[1:]):
        _describe(stretch, after)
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


def _has_nominal_predicate(stretch: Stretch) -> bool:
    """«— это единица», «это единица», or a noun or adjective to which the parser gives a subject."""
    if stretch.opens_with(lexicon.LINKING_PRONOUNS) and len(stretch.words) > 1 and (stretch.mark or stretch.has_nominative):
        return stretch.words[stretch.is_coordinated].pos != "DET"
    heads = (word.head - stretch.first for word in stretch.words if word.rel == "nsubj")
    return any(0 <= head < len(stretch.tokens) and stretch.tokens[head].pos in ("ADJ", "ADV") for head in heads)


def _describe(stretch: Stretch, after: Stretch | None) -> None:
    forms = [normal(word.form) for word in stretch.words[: LONGEST_PHRASE + 1]]
    for size in range(1, len(forms) + 1):
        stretch.openings.append(" ".join(forms[:size]))
        if stretch.is_coordinated and size > 1:
            stretch.openings.append(" ".join(forms[1:size]))
    is_aside = stretch.is_just(lexicon.ASIDES) and not (after and after.words[0].lemma in ("что", "чтобы"))
    stretch.has_verb = not is_aside and any(map(is_predicate, stretch.words))
    stretch.has_predicate = stretch.has_verb or (not is_aside and _has_nominal_predicate(stretch))
    stretch.has_subject = any(word.rel.startswith("nsubj") for word in stretch.words)
