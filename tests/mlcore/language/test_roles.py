import json

import pytest

from mlcore.corpus import examples_of
from mlcore.language.analysers import analyse
from mlcore.language.network import network
from mlcore.language.roles import predicates
from mlcore.records import documents_from


@pytest.mark.parametrize(
    ("text", "word", "kind", "roles"),
    [
        ("Учитель дал детям книгу.", "дал", "active", "agent Учитель, addressee детям, patient книгу"),
        ("Говор был описан Ивановым в 1950 году.", "описан", "passive", "patient Говор, agent Ивановым, time году"),
        ("Говоры изучаются лингвистами.", "изучаются", "passive", "patient Говоры, agent лингвистами"),
        ("Длина измерена линейкой.", "измерена", "passive", "patient Длина, instrument линейкой"),
        ("Мы записали речь и расшифровали её.", "расшифровали", "active", "agent Мы, patient её"),
        ("Сравнив записи, авторы нашли различия.", "Сравнив", "active", "patient записи, agent авторы"),
        ("Слог является основной единицей.", "является", "copula", "theme Слог, attribute единицей"),
        ("Слог — это единица речи.", "единица", "zero copula", "theme Слог"),
        ("Опыт был удачным.", "удачным", "copula", "theme Опыт"),
    ],
)
def test_a_predicate_has_its_roles(text, word, kind, roles):
    tokens = analyse([text])[0][0].tokens
    (predicate,) = (p for p in predicates(tokens) if tokens[p.token].form == word)
    assert predicate.kind == kind
    assert ", ".join(f"{role} {tokens[n].form}" for role, n in predicate.arguments) == roles


def networks(text):
    return [json.loads(json.dumps(network(e))) for e in examples_of(documents_from([{"text": text}], "clause"))]


def edges(drawn, kind):
    texts = {syntaxeme["id"]: syntaxeme["text"] for syntaxeme in drawn["syntaxemes"]}
    return {(texts[e["from"]], e["name"], texts[e["to"]]) for e in drawn["edges"] if e["kind"] == kind}


def test_function_words_belong_to_their_syntaxeme():
    text = "Говор был описан в статье."
    (drawn,) = networks(text)
    assert [text[s["start"] : s["end"]] for s in drawn["syntaxemes"]] == ["Говор", "был описан", "в статье"]
    assert (drawn["syntaxemes"][2]["lemma"], drawn["syntaxemes"][2]["morphology"]["Case"]) == ("статья", "Loc")
    assert edges(drawn, "role") == {("был описан", "patient", "Говор"), ("был описан", "place", "в статье")}
    assert ("был описан", "obl", "в статье") in edges(drawn, "syntax")


def test_a_shared_subject_is_drawn_outside_the_clause():
    _, second = networks("Мы записали речь и расшифровали её.")
    assert [s["text"] for s in second["syntaxemes"] if s["outside"]] == ["Мы"]
    assert ("и расшифровали", "agent", "Мы") in edges(second, "role")


def test_an_unspoken_subject_is_named():
    (drawn,) = networks("Рассмотрим пример.")
    assert drawn["syntaxemes"][0]["implied"] == "мы"
