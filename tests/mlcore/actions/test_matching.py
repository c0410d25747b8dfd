import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlcore.actions.matching import TemplateSet, draft
from mlcore.corpus import Document, Example, examples_of
from mlcore.language.parse import Sentence, Token
from mlcore.problem import Problem
from mlcore.records import documents_from


def document_of(text):
    return documents_from([{"text": text}], "clause")[0]


def one(pattern):
    return TemplateSet(f"list глагол: писать, иметь в виду\ntemplate т\n  label: 1\n  match: {pattern}\n")


def marked(pattern, document):
    return " ".join(document.text[s:e] for match in one(pattern).matches(document) for s, e in match.pieces)


@pytest.mark.parametrize(
    ("pattern", "text", "words"),
    [
        ("ученый писать", "Учёные писали письма.", "Учёные писали"),
        ('"писать"', "Учёные писали письма.", ""),
        ('"т. е."', "Гласный, т.е. слог.", "т . е ."),
        ("*ость/гипотез*", "Новость о гипотезе.", "Новость гипотезе"),
        ("он @глагол", "Он имел в виду другое.", "Он имел в виду"),
        ("[NOUN Acc/Gen !Plur]", "Мы читали книгу и статьи.", "книгу"),
        ("мы/книга[Acc]/статья", "Мы читали книгу и статьи.", "книгу статьи"),
        ("[Initial] . [Capital]", "Так писал В. Седов.", "В . Седов"),
        ("читать{obj: книга{amod: _}}", "Мы читали новую книгу.", "читали новую книгу"),
        ("читать{!obj: _}", "Мы читали новую книгу.", ""),
        ("книга{^obj: читать}", "Мы читали новую книгу.", "читали книгу"),
        ("описать{agent: [PROPN], patient: говор}", "Говор был описан Ивановым.", "Говор описан Ивановым"),
        ("мы .. книга", "Мы, конечно, читали книгу.", ""),
        ("мы ... книга", "Мы, конечно, читали книгу.", "Мы книгу"),
        ("мы ..1 книга", "Мы читали новую книгу.", ""),
        ("мы ... книга", "Мы устали. Книга скучна.", ""),
        ("^ мы давно? читать _ $", "Мы читали книгу.", "Мы читали книгу"),
        ("!не читать", "Мы не читали книгу. Они читают.", "читают"),
        ("читать !книга", "Мы читали книгу. Они читают статью.", "читают"),
        ("книга\n  with: мы\n  unless: не", "Книгу мы читали. Книги мы не читали. Книга нова.", "Книгу мы"),
        ("~исследователь>0.4", "Учёные купили картофель.", "Учёные"),
    ],
)
def test_a_pattern_finds_its_words(pattern, text, words):
    assert marked(pattern, document_of(text)) == words


def bare_document(sentences):
    text, parse = "", []
    for sentence in sentences:
        tokens = [Token(len(text) + n, len(text) + n + 1, c, c, "X", {}, n - 1, "dep") for n, c in enumerate(sentence)]
        parse.append(Sentence(len(text), len(text) + len(sentence), tokens))
        text += sentence
    return Document(text, [], known_parse=parse)


PARTS = {
    "a": "a", "b/c": "[bc]", "_": ".", ",": ",", "..": "[^,]*", "..2": "[^,]{0,2}", "...": ".*", "...1": ".?",
    "b?": "b?", "(a b | c)": "(ab|c)", "!a": "(?!a)", "!(b .. c)": "(?!b[^,]*c)", "$": "$",
}  # fmt: skip


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.sampled_from(["a", "b/c", "_"]),
    st.lists(st.sampled_from(list(PARTS)), max_size=5),
    st.lists(st.text("abc,", min_size=1, max_size=20), min_size=1, max_size=4),
)
def test_patterns_agree_with_regular_expressions(first, rest, sentences):
    expression = "".join(PARTS[part] for part in (first, *rest))
    matches = one(" ".join([first, *rest])).matches(bare_document(sentences))
    assert [match.sentence for match in matches] == [n for n, s in enumerate(sentences) if re.search(expression, s)]


def test_a_pattern_that_would_backtrack_for_ever_finishes():
    document = bare_document(["a" * 300] * 20 + ["a" * 299 + "b"])
    assert [match.sentence for match in one("a ... " * 100 + "b").matches(document)] == [20]


def test_only_the_clauses_that_hold_the_words_are_credited():
    examples = examples_of([document_of("По мнению Седова, говор исчезает. Это спорно.")])
    assert one("по мнению").matrix(examples)[:, 0].tolist() == [True, False, False]
    assert one("по мнению").matrix(examples, whole_sentence=True)[:, 0].tolist() == [True, True, False]


def test_matches_outlive_the_parse_and_a_draft():
    parsed, loads = document_of("Мы читали книгу."), []
    stored = Document(parsed.text, parsed.units, load_parse=lambda: loads.append(1) or parsed.parse)
    examples = examples_of([stored])
    assert one("книга").matrix(examples).all()
    assert not one("статья").matrix(examples, use="draft").any()
    assert one("книга").matrix(examples).all()
    assert len(loads) == 2
    assert stored.known_parse is None


def test_an_empty_set_or_text_has_no_matches():
    assert TemplateSet("").matrix(examples_of([document_of("Слово.")])).shape == (1, 0)
    assert one("слово").matches(document_of("")) == []


def test_a_draft_matches_the_clause_it_came_from():
    text = (
        "По мнению Седова [3, с. 5], говор, если он жив, быстро меняется. Слог — это часть слова. Итого: 12,5 % (C++)."
    )
    for example in examples_of([document_of(text)]):
        templates = TemplateSet(draft(example, "моя метка"))
        assert templates.templates[0].label == "моя метка"
        assert templates.matrix([example], use="draft").all()


def test_a_unit_without_words_gives_no_draft():
    with pytest.raises(Problem, match="no words"):
        draft(Example(Document("?!", [((0, 2),)]), 0), "1.1")
