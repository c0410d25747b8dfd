"""What a clause rule sees: a stretch, the clauses that are open before it and the stretches after it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto

from mlcore.language import lexicon
from mlcore.language.parse import Token
from mlcore.language.stretches import Stretch


class Kind(Enum):
    MAIN = auto()
    SUBORDINATE = auto()
    RELATIVE = auto()
    PHRASE = auto()  # around a gerund or a participle, or naming a source: it awaits no predicate
    ASIDE = auto()  # in brackets: what follows goes on as if it were not there


@dataclass(eq=False)
class Clause:
    kind: Kind
    parent: "Clause | None" = None
    stays_with_parent: bool = False
    stretches: list[Stretch] = field(default_factory=list)
    has_predicate: bool = False
    has_subject: bool = False
    is_blank: bool = True  # nothing but conjunctions and parenthetical words so far

    def add(self, stretch: Stretch) -> None:
        self.stretches.append(stretch)
        self.has_predicate |= stretch.has_predicate
        self.has_subject |= stretch.has_subject
        self.is_blank &= stretch.is_just(lexicon.CONNECTIVES) and not stretch.has_predicate

    @property
    def awaits_predicate(self) -> bool:
        return self.kind != Kind.PHRASE and not self.has_predicate

    def sibling(self) -> "Clause":
        return Clause(self.kind, self.parent, self.stays_with_parent)

    def and_parents(self) -> Iterator["Clause"]:
        clause: Clause | None = self
        while clause:
            yield clause
            clause = clause.parent


@dataclass
class Place:
    """A stretch among its neighbours."""

    stretch: Stretch
    current: Clause  # the one that the previous stretch belongs to
    following: list[Stretch]

    @property
    def previous(self) -> list[Token]:
        return self.current.stretches[-1].words if self.current.stretches else []

    @property
    def waiting(self) -> Clause | None:
        """The nearest unfinished clause."""
        return next((clause for clause in self.current.and_parents() if clause.awaits_predicate), None)

    def dependent(self, kind: Kind, stays_with_parent: bool = False) -> Clause:
        """A new clause under the current one, or beside it after «и». It takes over a lone «Однако,»."""
        current = self.current
        if current.is_blank:
            current.kind = kind
            return current
        if self.stretch.is_coordinated and current.kind == kind:
            return current.sibling()
        return Clause(kind, current, stays_with_parent)

    def independent(self) -> Clause:
        return self.current if self.current.is_blank else Clause(Kind.MAIN)

    def predicate_is_coming(self) -> bool:
        """Whether a predicate that no conjunction claims stands in this stretch or later."""
        if self.stretch.has_predicate:
            return True
        in_dependent = False
        for stretch in self.following:
            if stretch.opens_dependent:
                in_dependent = not stretch.has_predicate
            elif ";" in stretch.mark or (stretch.has_predicate and stretch.is_coordinated):
                return False
            elif stretch.has_predicate and not in_dependent:
                return True
            elif stretch.has_predicate:
                in_dependent = False
        return False

    def clause_is_coming(self) -> bool:
        return self.predicate_is_coming() or self.dash_is_coming()

    def dash_is_coming(self) -> bool:
        """Whether this stretch is the subject of «X — Y»."""
        after = self.following[0] if self.following else None
        return bool(after and after.mark == "—" and not after.has_verb and self.stretch.has_nominative)
