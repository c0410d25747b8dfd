"""Predicates and the semantic roles of their arguments, read from the dependency tree."""

from typing import Literal, NamedTuple

from mlcore.language.parse import Token

# fmt: off
ROLES = (
    "agent", "patient", "experiencer", "theme", "attribute", "content", "addressee", "instrument", "topic", "place",
    "time", "source", "goal", "cause", "purpose", "manner",
)
PREPOSITIONS = {
    "в Loc": "place", "на Loc": "place", "у": "place", "среди": "place", "между": "place", "над": "place",
    "в Acc": "goal", "на Acc": "goal", "к": "goal", "из": "source", "от": "source", "с Gen": "source",
    "согласно": "source", "о": "topic", "про": "topic", "для": "purpose", "ради": "purpose", "из-за": "cause",
    "благодаря": "cause", "вследствие": "cause", "ввиду": "cause", "после": "time", "до": "time", "перед": "time",
    "посредством": "instrument", "путем": "instrument",
}
LONG_PREPOSITIONS = {"об": "о", "обо": "о", "во": "в", "со": "с", "ко": "к"}
NOUNS = {  # these decide, whatever their preposition
    "помощь": "instrument", "цель": "purpose", "причина": "cause", "мнение": "source", "образ": "manner",
    **dict.fromkeys(("год", "век", "месяц", "неделя", "день", "сутки", "час", "минута", "время", "период"), "time"),
}
CONJUNCTIONS = {"чтобы": "purpose", "поскольку": "cause", "потому": "cause", "ибо": "cause", "когда": "time"}
COPULAS = frozenset({
    "быть", "есть", "являться", "явиться", "стать", "становиться", "оказаться", "оказываться", "оставаться",
    "остаться", "казаться", "представляться", "служить", "выступать",
})
NAMING = frozenset({"называть", "назвать", "называться", "считать", "считаться", "именовать", "именоваться"})
FEELING = frozenset({"видеть", "слышать", "знать", "чувствовать", "ощущать", "помнить", "хотеть", "бояться", "любить"})
ACTIVE_REFLEXIVES = frozenset({
    "заниматься", "обращаться", "опираться", "стремиться", "пытаться", "ссылаться", "придерживаться", "пользоваться",
    "касаться", "относиться", "отличаться", "находиться", "появляться", "бояться", "соглашаться", "руководствоваться",
})
# fmt: on
NOMINALS = ("NOUN", "PROPN", "PRON", "NUM", "ADJ", "DET", "X", "SYM")

Kind = Literal["active", "passive", "copula", "zero copula"]


class Predicate(NamedTuple):
    """A nominal predicate is its noun or adjective, with or without «быть»."""

    token: int
    kind: Kind
    arguments: list[tuple[str, int]]  # role and token; a dropped subject is taken from where it was said
    implied: str  # the pronoun that the verb's form implies, where no subject was said at all


def dependents(tokens: list[Token]) -> list[list[int]]:
    below: list[list[int]] = [[] for _ in tokens]
    for index, token in enumerate(tokens):
        if token.head >= 0:
            below[token.head].append(index)
    return below


def predicates(tokens: list[Token]) -> list[Predicate]:
    tree = _Tree(tokens)
    return [tree.predicate(index, kind) for index in range(len(tokens)) if (kind := tree.kind(index))]


class _Tree:
    def __init__(self, tokens: list[Token]) -> None:
        self.tokens = tokens
        self.below = dependents(tokens)

    def under(self, index: int, *relations: str) -> list[int]:
        return [child for child in self.below[index] if self.tokens[child].rel.partition(":")[0] in relations]

    def kind(self, index: int) -> Kind | None:
        token = self.tokens[index]
        if token.pos == "VERB" or (token.pos == "AUX" and not token.rel.startswith(("aux", "cop"))):
            if token.lemma in COPULAS:
                return "copula"
            return "passive" if self.is_passive(index) else "active"
        if token.feats.get("Variant") == "Short" and token.lemma.endswith(("ть", "ти", "чь")):
            return "passive"  # a participle that the tagger took for an adjective
        if self.under(index, "cop"):
            return "copula"
        return "zero copula" if token.pos != "PUNCT" and self.under(index, "nsubj", "csubj") else None

    def is_passive(self, index: int) -> bool:
        token = self.tokens[index]
        if token.lemma in ACTIVE_REFLEXIVES:
            return False
        if token.feats.get("Voice") == "Pass" or any(self.tokens[c].rel.endswith(":pass") for c in self.below[index]):
            return True
        reflexive = token.lemma.endswith("ся") and token.feats.get("Aspect") == "Imp"
        return reflexive and any(self.is_doer(child) for child in self.under(index, "obl", "iobj"))

    def is_doer(self, index: int) -> bool:
        token = self.tokens[index]
        animate = token.feats.get("Animacy") == "Anim" or "Person" in token.feats
        return animate and token.feats.get("Case") == "Ins" and not self.under(index, "case")

    def subject(self, index: int) -> int | None:
        """Its own, or that of the predicate it shares one with, or the noun that a participle describes."""
        while True:
            token = self.tokens[index]
            form = token.feats.get("VerbForm")
            if own := self.under(index, "nsubj"):
                relative = self.tokens[own[0]].lemma == "который" and token.rel.startswith("acl")
                return token.head if relative else own[0]
            if token.head < 0:
                return None
            if form == "Part" and token.rel in ("acl", "amod"):
                return token.head
            if token.rel not in ("conj", "xcomp") and form != "Conv":
                return None
            index = token.head

    def predicate(self, index: int, kind: Kind) -> Predicate:
        token, subject = self.tokens[index], self.subject(index)
        arguments = [(role, child) for child in self.below[index] if (role := self.role(child, token, kind))]
        if subject is not None:
            acting = "experiencer" if token.lemma in FEELING else "agent"
            arguments.append(({"active": acting, "passive": "patient"}.get(kind, "theme"), subject))
        implied = ""
        if subject is None and token.feats.get("VerbForm") == "Fin":
            pronouns = {"1Plur": "мы", "1Sing": "я", "2Plur": "вы", "2Sing": "ты", "3Plur": "они", "Plur": "они"}
            implied = pronouns.get(token.feats.get("Person", "") + token.feats.get("Number", ""), "")
        return Predicate(index, kind, sorted(arguments, key=lambda argument: argument[1]), implied)

    def role(self, index: int, predicate: Token, kind: Kind) -> str | None:
        token = self.tokens[index]
        relation, case = token.rel.partition(":")[0], token.feats.get("Case")
        marks = [self.tokens[child].lemma for child in self.under(index, "case", "mark")]
        if relation == "advcl":
            return next((CONJUNCTIONS[mark] for mark in marks if mark in CONJUNCTIONS), None)
        if relation in ("ccomp", "csubj") or (relation == "xcomp" and token.pos not in NOMINALS):
            return "content"
        if relation == "advmod":
            return "manner" if token.pos == "ADV" and token.lemma.endswith(("но", "ко", "ро", "ски")) else None
        if relation not in ("obj", "iobj", "obl", "xcomp"):
            return None
        if "как" in marks or (case == "Ins" and not marks and predicate.lemma in COPULAS | NAMING):
            return "attribute"
        if token.lemma in NOUNS and relation == "obl":
            return NOUNS[token.lemma]
        if marks:
            mark = LONG_PREPOSITIONS.get(marks[0], marks[0])
            return PREPOSITIONS.get(f"{mark} {case}") or PREPOSITIONS.get(mark)
        if case == "Ins":
            doer = token.rel == "obl:agent" or (kind == "passive" and self.is_doer(index))
            return "agent" if doer else "instrument"
        if case == "Dat":
            return "experiencer" if kind.endswith("copula") else "addressee"
        if relation == "xcomp" and case in (None, "Nom"):
            return "attribute"
        return "patient" if relation == "obj" else None
