"""A sentence cut at every place where a clause could begin or go on."""

from dataclasses import dataclass, field
from itertools import zip_longest

from mlcore.language import lexicon
from mlcore.language.dictionary import normal
from mlcore.language.parse import Token

SEPARATORS = frozenset(",;:—")
OPENING_BRACKETS = frozenset("([")
CLOSING_BRACKETS = frozenset(")]")
CLOSING_MARKS = frozenset(["»", "”", ")", "]", ".", "...", "…", "!", "?"])
LONGEST_PHRASE = 5  # in the word lists


def is_gerund(token: Token) -> bool:
    return token.feats.get("VerbForm") == "Conv" and normal(token.form) not in lexicon.PREPOSITIONAL_GERUNDS


def is_participle(token: Token) -> bool:
    return token.feats.get("VerbForm") == "Part" and token.feats.get("Variant") != "Short"


def is_infinitive(token: Token) -> bool:
    return token.feats.get("VerbForm") == "Inf"


def is_predicate(token: Token) -> bool:
    """A finite verb, a short adjective or participle, or a word such as «можно»."""
    is_russian = len(token.lemma) > 1 and len(token.form) > 1 and "а" <= token.lemma[-1] <= "я"
    return is_russian and (
        token.feats.get("VerbForm") == "Fin"
        or token.feats.get("Variant") == "Short"
        or (token.lemma in lexicon.PREDICATIVES and token.pos != "NOUN" and token.rel != "advmod")
    )


@dataclass(slots=True)
class Stretch:
    """Tokens that no clause border divides. What stands in brackets lies within one stretch."""

    first: int  # index of its first token in the sentence
    mark: str  # the punctuation before it, such as «,» or «,—»; a bracket around an aside; none before «и»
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
        return bool(self.words) and self.openings[0] in lexicon.COORDINATORS

    @property
    def is_item(self) -> bool:
        """«1) …», «а) …», «— …» in a list."""
        label, after = [token.form for token in self.tokens[:2]] + [""] * (len(self.tokens) < 2)
        return label in ("—", "•") or (len(label) <= 2 and (after == ")" or (after == "." and label.isdigit())))

    @property
    def is_quotation(self) -> bool:
        return self.tokens[0].form in ("«", "„", "“", '"') and len(self.words) > 2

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
        return bool(self.mark) and any(
            word.lemma in lexicon.QUESTION_LEMMAS for word in self.words[: 2 + self.is_coordinated]
        )

    @property
    def is_participial(self) -> bool:
        """«вошедшие в список», «широко описанные»."""
        head = next((word for word in self.words if word.pos not in ("ADV", "PART", "CCONJ")), None)
        return head is not None and is_participle(head) and not self.has_verb and self.mark == ","

    @property
    def opens_dependent(self) -> bool:
        is_comparison = self.opens_with(lexicon.COMPARATIVES) and self.has_predicate
        return self.opens_with(lexicon.SUBORDINATORS) or is_comparison or self.is_relative


def stretches_of(tokens: list[Token]) -> list[Stretch]:
    brackets = _brackets(tokens)
    stretches = [Stretch(0, "")]
    mark, first, index = "", 0, 0  # the punctuation since the last word, and where the next stretch would begin
    while index < len(tokens):
        token, stretch = tokens[index], stretches[-1]
        end = brackets.get(index, index) + 1
        if index in brackets:
            inside = [word for word in tokens[index:end] if word.pos != "PUNCT"]
            if token.form == "(" and stretch.words and len(inside) > LONGEST_PHRASE and any(map(is_predicate, inside)):
                stretches.append(Stretch(index, "(", words=inside))
                mark, first = ")", end
            elif mark in (")", ":"):
                first = end
        elif token.form in SEPARATORS and stretch.words:
            if not (token.form == "—" and mark in (":", ";")):  # that dash is a bullet
                first = end
            mark = mark.removeprefix(")") + token.form
        elif token.pos != "PUNCT":
            if mark:
                stretches.append(Stretch(first, mark))
            elif _joins_predicates(stretch.words, tokens, index):
                stretches.append(Stretch(index, ""))
            stretches[-1].words.append(token)
            mark = ""
        elif token.form in CLOSING_MARKS or (index and token.form == '"' and tokens[index - 1].end == token.start):
            first = end
        index = end
    for stretch, after in zip_longest(stretches, stretches[1:]):
        stretch.tokens = tokens[stretch.first : after.first if after else None]
        _describe(stretch, after)
    return stretches


def _brackets(tokens: list[Token]) -> dict[int, int]:
    """Where each opening bracket closes."""
    closings, opened = {}, []
    for index, token in enumerate(tokens):
        if token.form in OPENING_BRACKETS:
            opened.append(index)
        elif token.form in CLOSING_BRACKETS and opened:
            closings[opened.pop()] = index
    return closings


def _joins_predicates(before: list[Token], tokens: list[Token], index: int) -> bool:
    """Whether this is the last «и» or «или» between two predicates that no comma divides."""
    if tokens[index].form not in ("и", "или") or not any(map(_is_verbal, before)):
        return False
    for distance, token in enumerate(tokens[index + 1 :]):
        if token.form in SEPARATORS or token.form in OPENING_BRACKETS or token.form in ("и", "или"):
            return False
        if _is_verbal(token):
            return not is_infinitive(token) or (distance < 2 and any(map(is_infinitive, before)))
    return False


def _is_verbal(token: Token) -> bool:
    return is_predicate(token) or is_gerund(token) or is_infinitive(token)


def _has_nominal_predicate(stretch: Stretch) -> bool:
    """«— это единица», «это единица», or a noun or adjective to which the parser gives a subject."""
    if (
        stretch.opens_with(lexicon.LINKING_PRONOUNS)
        and len(stretch.words) > 1
        and (stretch.mark or stretch.has_nominative)
    ):
        return stretch.words[stretch.is_coordinated].pos != "DET"
    heads = (word.head - stretch.first for word in stretch.words if word.rel == "nsubj")
    return any(0 <= head < len(stretch.tokens) and stretch.tokens[head].pos in ("ADJ", "ADV") for head in heads)


def _describe(stretch: Stretch, after: Stretch | None) -> None:
    forms = [normal(word.form) for word in stretch.words[: LONGEST_PHRASE + 1]]
    if stretch.mark and len(stretch.tokens) > 1 and stretch.tokens[0].form.isupper() and stretch.tokens[1].form == ".":
        forms[0] += "."  # an initial, not «а» or «и»
    for size in range(1, len(forms) + 1):
        stretch.openings.append(" ".join(forms[:size]))
        if stretch.is_coordinated and size > 1:
            stretch.openings.append(" ".join(forms[1:size]))
    is_aside = stretch.is_just(lexicon.ASIDES)
    governs = bool(after and stretch.words and after.words[0].lemma in ("что", "чтобы"))  # «Очевидно, что…»
    stretch.has_verb = (governs or not is_aside) and any(map(is_predicate, stretch.words))
    stretch.has_verb |= governs and stretch.words[-1].lemma in lexicon.PREDICATIVES
    stretch.has_predicate = stretch.has_verb or (not is_aside and _has_nominal_predicate(stretch))
    stretch.has_subject = any(word.rel.startswith("nsubj") for word in stretch.words)
