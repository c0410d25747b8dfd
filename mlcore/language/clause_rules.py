"""Which clause each stretch of a sentence belongs to. The first rule in RULES that answers decides.

A clause is a predicate, verbal or nominal, with its dependents. Coordinated, adverbial and complement clauses and
gerund phrases are clauses of their own. A relative clause or participle phrase that narrows its noun stays with it.
Bars in the examples are borders.
"""

from mlcore.language import lexicon
from mlcore.language.parse import Token
from mlcore.language.places import Clause, Kind, Place
from mlcore.language.stretches import Stretch, is_gerund, is_infinitive, is_predicate

SHORT_PHRASE = 4  # words; anything longer after a conjunction or a semicolon is taken to have a predicate


def aside_in_brackets(place: Place) -> Clause | None:
    """Опыт удался | (его повторили через год с другой группой)."""
    return Clause(Kind.ASIDE, place.current) if place.stretch.mark == "(" else None


def source_of_claim(place: Place) -> Clause | None:
    """По мнению Щербы, | фонема различает слова."""
    if place.stretch.opens_with(lexicon.ATTRIBUTIONS) and not place.stretch.has_predicate and place.following:
        return place.dependent(Kind.PHRASE)
    return None


def divided_conjunction(place: Place) -> Clause | None:
    """Опыт повторили, | для того, чтобы исключить ошибку."""
    if place.stretch.is_just(lexicon.COMPOUND_HALVES) and place.following and place.following[0].opens_dependent:
        return place.dependent(Kind.SUBORDINATE)
    return None


def relative_clause(place: Place) -> Clause | None:
    """Стиль — это разновидность речи, которая отвечает сфере общения. Об этом писал Щерба, | который ввёл термин."""
    if not place.stretch.is_relative or not place.previous:
        return None
    is_place = place.stretch.opens_with(lexicon.RELATIVE_ADVERBS)  # «…, где n — число слов» explains
    narrows = _needs_narrowing(place) or not (is_place or _is_identified(place.previous))
    return place.dependent(Kind.RELATIVE, stays_with_parent=narrows)


def subordinate_clause(place: Place) -> Clause | None:
    """Известно, | что ударение подвижно. Слово узнают быстрее, | если оно частотно."""
    stretch = place.stretch
    if not stretch.opens_with(lexicon.SUBORDINATORS) and not stretch.is_indirect_question:
        return None
    if stretch.opens_with(lexicon.CORRELATED) and _ends_with_correlate(place.previous, stretch):
        return place.dependent(Kind.RELATIVE, stays_with_parent=True)
    if any(map(is_infinitive, stretch.words)):
        stretch.has_predicate = True
    if stretch.has_subject or place.clause_is_coming() or len(stretch.words) > SHORT_PHRASE:
        return place.dependent(Kind.SUBORDINATE)
    return None


def comparison(place: Place) -> Clause | None:
    """Как показал опыт, | ошибок мало. Ошибок меньше, чем в первой группе."""
    stretch = place.stretch
    if stretch.opens_with(lexicon.COMPARATIVES) and stretch.has_predicate:
        is_example = place.waiting and place.previous and any(word.lemma == "такой" for word in place.previous)
        return None if is_example else place.dependent(Kind.SUBORDINATE)
    return None


def gerund_phrase(place: Place) -> Clause | None:
    """Сравнив записи, | мы нашли различия."""
    stretch = place.stretch
    if not stretch.has_verb and any(map(is_gerund, stretch.words)) and not stretch.is_just(lexicon.ASIDES):
        return place.dependent(Kind.PHRASE)
    return None


def participle_phrase(place: Place) -> Clause | None:
    """Слова, вошедшие в список, частотны. Это отметил Щерба, | изучавший говоры."""
    if place.stretch.is_participial and place.previous:
        narrows = _needs_narrowing(place) or not _is_identified(place.previous)
        return place.dependent(Kind.PHRASE, stays_with_parent=narrows)
    return None


def after_semicolon(place: Place) -> Clause | None:
    """Гласных шесть; | о согласных спорят."""
    stretch = place.stretch
    if ";" in stretch.mark and (place.clause_is_coming() or stretch.is_item or len(stretch.words) > SHORT_PHRASE):
        return place.independent()
    return None


def after_colon(place: Place) -> Clause | None:
    """Вывод прост: | в говоре, как и прежде, окают. Причин две: | 1) контакт языков; | 2) школа."""
    stretch = place.stretch
    if ":" not in stretch.mark or (place.waiting and not stretch.is_item and not stretch.has_subject):
        return None
    return place.independent() if place.clause_is_coming() or stretch.is_item or stretch.is_quotation else None


def nominal_predicate(place: Place) -> Clause | None:
    """Морфема — наименьшая значимая часть слова."""
    stretch, waiting = place.stretch, place.waiting
    if "—" in stretch.mark and waiting and not stretch.has_verb:
        is_apposition = place.following and "—" in place.following[0].mark and place.following[0].has_predicate
        stretch.has_predicate |= not is_apposition
        return waiting
    return None


def linked_clause(place: Place) -> Clause | None:
    """Правило простое, | но в говорах, как правило, его нарушают."""
    stretch = place.stretch
    if stretch.words[0].form == "то" and place.current.kind == Kind.SUBORDINATE:
        outer = place.waiting  # «…, что слово, если оно редкое, то оно…»
        return outer if outer and outer is not place.current and outer.kind == Kind.SUBORDINATE else place.independent()
    is_link = stretch.opens_with(lexicon.LINKS) or stretch.is_just(lexicon.ASIDES | lexicon.COORDINATORS)
    if not is_link or not place.clause_is_coming():
        return None
    if place.waiting and not (stretch.has_predicate and stretch.opens_with(lexicon.LINKS)):
        return None  # «Форма, а не значение, определяет выбор»
    return place.independent()


def awaited_predicate(place: Place) -> Clause | None:
    """Слово, | если оно частотно, | узнают быстрее: the last piece goes on with the first."""
    stretch, waiting = place.stretch, place.waiting
    if not stretch.has_predicate or not waiting:
        return None
    if waiting is not place.current and stretch.is_coordinated:
        return None  # a second predicate of the interrupting clause
    if waiting.has_subject and stretch.has_subject and waiting.stretches[0].has_subject and stretch.is_coordinated:
        return None  # the first clause had a zero copula
    return waiting


def coordinated_predicate(place: Place) -> Clause | None:
    """Мы записали речь | и расшифровали её."""
    stretch, current = place.stretch, place.current
    if not stretch.has_predicate or (stretch.mark == "—" and not stretch.has_subject):
        return None
    if current.parent and current.kind != Kind.PHRASE and not stretch.has_subject:
        return current.sibling()
    if not stretch.mark and _shares_dependents(place):
        return current
    return place.independent()


def coordinated_infinitive(place: Place) -> Clause | None:
    """Нужно записать речь | и сверить её с анкетой."""
    stretch, current = place.stretch, place.current
    opening = stretch.words[stretch.is_coordinated :][:2]
    if len(opening) == 2 and any(map(is_infinitive, opening)) and not place.waiting:
        earlier = [word for other in current.stretches for word in other.words]
        if any(map(is_infinitive, earlier[:-1])):
            stretch.has_predicate = True
            return current.sibling()
    return None


def subject_of_next_clause(place: Place) -> Clause | None:
    """Если слово редкое, | время реакции, как правило, растёт."""
    stretch, current = place.stretch, place.current
    if place.waiting:
        return None
    needs_main = all(clause.kind != Kind.MAIN for clause in current.and_parents())
    if (needs_main and place.clause_is_coming()) or (stretch.has_subject and place.predicate_is_coming()):
        is_listed = not stretch.has_subject and stretch.hangs_from(current.stretches[-1])
        return None if is_listed else place.independent()
    return None


def resumed_clause(place: Place) -> Clause | None:
    """Мы изучили, | как велит обычай, | оба говора: the last piece goes on with the first."""
    stretch, current = place.stretch, place.current
    if stretch.mark != "," or not current.parent or current.awaits_predicate:
        return None
    is_comparison = current.stretches[0].opens_with(lexicon.COMPARATIVES)
    is_brief = current.kind == Kind.PHRASE or current.stays_with_parent or is_comparison
    if not is_brief or current.stretches[-1].is_just(lexicon.ASIDES):
        return None
    return next((clause for clause in current.and_parents() if any(map(stretch.hangs_from, clause.stretches))), None)


RULES = [
    aside_in_brackets,
    source_of_claim,
    divided_conjunction,
    relative_clause,
    subordinate_clause,
    comparison,
    gerund_phrase,
    participle_phrase,
    after_semicolon,
    after_colon,
    nominal_predicate,
    linked_clause,
    awaited_predicate,
    coordinated_predicate,
    coordinated_infinitive,
    subject_of_next_clause,
    resumed_clause,
]


def _shares_dependents(place: Place) -> bool:
    """«Записаны и расшифрованы рассказы», «Текст краток и ясен»: one of the predicates stands alone."""
    return (
        bool(place.previous)
        and is_predicate(place.previous[-1])
        and min(len(place.previous), len(place.stretch.words) - 1) == 1
    )


def _ends_with_correlate(words: list[Token], stretch: Stretch) -> bool:
    """«те, кто», «в тех случаях, когда»."""
    distance = 1 if stretch.words[0].lemma == "кто" else 2
    return len(words) >= distance and words[-distance].lemma in lexicon.CORRELATES


def _needs_narrowing(place: Place) -> bool:
    """Whether the noun is «такой» or «тот», or names the class in a definition."""
    if any(word.lemma in lexicon.NARROWING_LEMMAS for word in place.previous[-6:]):
        return True
    clause = place.current
    if clause.stays_with_parent and clause.parent:
        clause = clause.parent
    return not _is_identified(place.previous) and any(
        (stretch.mark.endswith("—") and stretch.has_predicate and not stretch.has_verb)
        or any(word.lemma in lexicon.DEFINING_LEMMAS for word in stretch.words)
        for stretch in clause.stretches
    )


def _is_identified(words: list[Token]) -> bool:
    """Whether the last noun is a name or has «этот», so that what follows can only add to it."""
    noun = words[-1]
    is_name = noun.pos == "PROPN" and not noun.form.isupper()
    return is_name or (len(words) > 1 and words[-2].lemma in lexicon.IDENTIFYING_LEMMAS)
