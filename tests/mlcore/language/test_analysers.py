import json
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from slovnet.exec.encoders import WordShapeEncoder
from slovnet.vocab import Vocab
from ufal import udpipe

from mlcore.language import analysers
from mlcore.language.analysers import analyse, analyser_name
from mlcore.language.bundled import Bundled
from mlcore.language.parse import dump, load
from mlcore.language.trees import best_tree
from mlcore.problem import Problem

TEXT = "😀 Учёные опи\xadшут но\u0301вые го-\r\nворы. Иван пишет по-русски, и всё."
FORMS = ["😀", "Учёные", "опишут", "новые", "говоры", ".", "Иван", "пишет", "по-русски", ",", "и", "всё", "."]


def is_tree(heads):
    ancestors = list(range(len(heads)))
    for _ in heads:
        ancestors = [heads[token] if token >= 0 else -1 for token in ancestors]
    return heads.count(-1) == 1 and set(ancestors) == {-1}


def checked_tokens():
    parse = analyse([TEXT])[0]
    assert all(is_tree([token.head for token in sentence.tokens]) for sentence in parse)
    tokens = {token.form: token for sentence in parse for token in sentence.tokens}
    assert [token.form for sentence in parse for token in sentence.tokens] == FORMS
    assert TEXT[tokens["говоры"].start : tokens["говоры"].end] == "го-\r\nворы"
    return tokens


def test_the_bundled_analyser_gives_lemmas_tags_and_relations():
    tokens = checked_tokens()
    assert analyser_name() == "bundled"
    assert [tokens[form].lemma for form in ("Учёные", "опишут", "говоры")] == ["ученый", "описать", "говор"]
    assert [tokens[form].rel for form in ("Учёные", "опишут", "говоры")] == ["nsubj", "root", "obj"]
    assert tokens["говоры"].feats["Case"] == "Acc"


def test_a_term_that_the_vectors_lack_is_a_common_noun():
    term = analyse(["Фонема — это функциональная единица."])[0][0].tokens[0]
    assert (term.pos, term.feats["Case"], term.rel) == ("NOUN", "Nom", "nsubj")


def test_a_text_is_analysed_alike_alone_and_in_a_batch(monkeypatch):
    texts = [TEXT, "", " \n", "😀", "Plain English words.", "Раз. Два. Мы читали книги весь день."]
    alone = [analyse([text])[0] for text in texts]
    assert analyse(texts) == alone
    monkeypatch.setattr(analysers, "BATCH_TOKENS", 3)
    assert analyse(texts) == alone
    assert alone[1] == alone[2] == []


def test_the_packed_encoder_computes_what_slovnet_does():
    bundled = Bundled()
    words = ["мы", "читали", "книги", "."]
    vectors = bundled.embedding.rows([bundled.embedding.ids.get(word, -2) for word in words])
    for network in (bundled.tagger, bundled.parser):
        _, shape_ids = WordShapeEncoder(Vocab([]), network.shapes).item(words)
        inputs = np.hstack([vectors, network.model.emb.shape(np.array(shape_ids))])[None]
        expected = network.model.encoder(inputs, np.zeros((1, 4), dtype=bool))[0]
        shapes = [network.shapes.decode(shape) for shape in shape_ids]
        packed = network.encode(vectors, shapes, np.array([-1, 2, 1, -1, 0, 1, 2, 3, -1]))
        np.testing.assert_allclose(packed[2:], expected, atol=1e-3)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text() | st.text("мы да но, (.)—\n\ud800😀"))
def test_any_text_gives_trees_that_survive_storage(text):
    parse = analyse([text])[0]
    assert all(is_tree([token.head for token in sentence.tokens]) for sentence in parse)
    assert load(dump(parse)) == parse


def test_an_unknown_stored_format_is_refused():
    with pytest.raises(Problem, match="format"):
        load(b"KP9" + dump([])[3:])


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.integers(1, 25), st.integers(0, 10_000), st.sampled_from([1, 3, 1000]))
def test_any_scores_give_a_tree_and_a_tree_is_left_alone(size, seed, levels):
    scores = np.random.default_rng(seed).integers(levels, size=(size, size + 1)).astype(float)
    heads = best_tree(scores[:, :-1], scores[:, -1])
    assert is_tree(heads)
    scores[range(size), heads] += 2000
    assert best_tree(scores[:, :-1], scores[:, -1]) == heads


def test_a_cycle_opens_where_least_is_lost():
    arcs = np.array([[0, 0, 0], [1, 0, 9], [7, 9, 0]], dtype=float)
    assert best_tree(arcs, np.array([9.0, 0, 0])) == [-1, 2, 0]


@pytest.fixture
def choose(monkeypatch):
    def set_variables(analyser, **paths):
        monkeypatch.setenv("KLAUZA_ANALYSER", analyser)
        for name, path in paths.items():
            monkeypatch.setenv(f"KLAUZA_{name.upper()}", str(path))
        analysers.analyser_named.cache_clear()

    yield set_variables
    analysers.analyser_named.cache_clear()


@pytest.fixture(scope="module")
def udpipe_model(tmp_path_factory):
    treebank = udpipe.Sentences()
    for subject in ["Учёные", "Студенты", "Авторы"] * 10:
        sentence = udpipe.Sentence()
        rows = [
            (subject, subject.lower(), "NOUN", "Case=Nom|Number=Plur", 2, "nsubj"),
            ("опишут", "описать", "VERB", "Tense=Fut", 0, "root"),
            ("новые", "новый", "ADJ", "Case=Acc|Number=Plur", 4, "amod"),
            ("говоры", "говор", "NOUN", "Case=Acc|Number=Plur", 2, "obj"),
            (".", ".", "PUNCT", "", 2, "punct"),
        ]
        for form, lemma, pos, feats, _, _ in rows:
            word = sentence.addWord(form)
            word.lemma, word.upostag, word.feats = lemma, pos, feats
        for number, (*_, head, rel) in enumerate(rows, 1):
            sentence.setHead(number, head, rel)
        treebank.append(sentence)
    parser = "iterations=10;hidden_layer=20;embedding_form=10;structured_interval=0"
    error = udpipe.ProcessingError()
    model = udpipe.Trainer.train(
        "morphodita_parsito", treebank, udpipe.Sentences(), "none", "iterations=2", parser, error
    )
    assert not error.occurred(), error.message
    path = tmp_path_factory.mktemp("udpipe") / "tiny.udpipe"
    path.write_bytes(model)
    return path


MYSTEM_ANSWERS = {
    "Учёные": ("ученый", "S,муж,од=им,мн"),
    "опишут": ("описывать", "V,пе=непрош,мн,изъяв,3-л,сов"),
    "новые": ("новый", "A=(им,мн,полн|вин,мн,полн,неод)"),
    "говоры": ("говор", "S,муж,неод=(им,мн|вин,мн)"),
    "Иван": ("иван", "S,имя,муж,од=им,ед"),
    "пишет": ("писать", "V,несов,пе=непрош,ед,изъяв,3-л"),
    "по": ("по", "PR="),
    "русски": ("русски", "ADV="),
    "и": ("и", "CONJ="),
}
STAND_IN = """
import json, re, sys
for line in sys.stdin.buffer:
    items = []
    for text in re.findall(r"\\w+|\\W+", line.decode()):
        found = [dict(lex=ANSWERS[text][0], wt=1, gr=ANSWERS[text][1])] if text in ANSWERS else []
        items.append(dict(analysis=found, text=text) if text.isalpha() else dict(text=text))
    sys.stdout.buffer.write(json.dumps(items, ensure_ascii=False).encode() + b"\\n")
    sys.stdout.buffer.flush()
"""


@pytest.fixture
def mystem(tmp_path):
    if sys.platform == "win32":
        pytest.skip("the stand-in for MyStem is a script with a shebang")
    path = tmp_path / "mystem"
    path.write_text(f"#!{sys.executable}\nANSWERS = {json.dumps(MYSTEM_ANSWERS)}\n{STAND_IN}")
    path.chmod(0o755)
    return path


def test_udpipe_tags_and_parses_our_tokens(choose, udpipe_model):
    choose("udpipe", udpipe=udpipe_model)
    checked_tokens()
    tokens = analyse(["Учёные опишут новые говоры."])[0][0].tokens
    assert [token.lemma for token in tokens] == ["ученые", "описать", "новый", "говор", "."]
    assert [(token.head, token.rel) for token in tokens[:4]] == [(1, "nsubj"), (-1, "root"), (3, "amod"), (1, "obj")]
    assert tokens[1].feats == {"Tense": "Fut"}


@pytest.mark.parametrize("name", ["mystem", "mystem+udpipe"])
def test_mystem_tags_become_universal_ones(choose, name, mystem, udpipe_model):
    choose(name, mystem=mystem, udpipe=udpipe_model)
    tokens = checked_tokens()
    assert analyser_name() == name
    assert tokens["опишут"].lemma == "описывать"
    assert {"Tense": "Fut", "VerbForm": "Fin", "Person": "3"}.items() <= tokens["опишут"].feats.items()
    assert tokens["пишет"].feats["Tense"] == "Pres"
    assert tokens["говоры"].feats == {"Animacy": "Inan", "Case": "Acc", "Gender": "Masc", "Number": "Plur"}
    assert [tokens[form].pos for form in ("Иван", "по-русски", "и")] == ["PROPN", "ADV", "CCONJ"]
    assert tokens["по-русски"].lemma == "по-русски"


@pytest.mark.parametrize("name", ["mystem", "udpipe"])
def test_a_missing_or_wrong_path_names_its_variable(choose, name, tmp_path):
    (tmp_path / "notes.txt").write_text("neither a program nor a model")
    for path in ("", tmp_path / "absent", tmp_path, tmp_path / "notes.txt"):
        choose(name, **{name: path})
        with pytest.raises(Problem, match=f"KLAUZA_{name.upper()}"):
            analyse([TEXT])


@pytest.mark.parametrize("body", ["pass", "print('usage: other', flush=True)", "input(); print(7, flush=True)"])
def test_a_program_that_is_not_mystem_is_refused(choose, mystem, body):
    mystem.write_text(f"#!{sys.executable}\n{body}")
    choose("mystem", mystem=mystem)
    with pytest.raises(Problem, match="does not answer as MyStem"):
        analyse([TEXT])


def test_an_unknown_analyser_is_refused_with_the_choices(choose):
    choose("spacy")
    with pytest.raises(Problem, match="bundled, mystem"):
        analyse([TEXT])
