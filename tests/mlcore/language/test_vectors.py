import numpy as np
import pytest
from gensim.models import FastText, KeyedVectors
from gensim.models.fasttext import save_facebook_model
from navec import Navec

from mlcore.language.embedding import natasha_file
from mlcore.language.vectors import vectors
from mlcore.problem import Problem


def similarity(first, second):
    rows = vectors().matrix([first, second])
    return rows[0] @ rows[1]


@pytest.fixture
def use(monkeypatch):
    def set_path(path):
        monkeypatch.setenv("KLAUZA_VECTORS", str(path))
        vectors.cache_clear()

    yield set_path
    vectors.cache_clear()


def test_the_bundled_vectors_are_navec():
    expected = Navec.load(natasha_file("emb/navec_news_v1_1B_250K_300d_100q.tar"))["слово"]
    np.testing.assert_allclose(vectors().matrix(["Слово"])[0], expected / np.linalg.norm(expected), atol=1e-6)


def test_every_word_has_a_unit_row():
    rows = vectors().matrix(["слово", "фонема", "qwzx", "😀", "", "<pad>", "-"])
    np.testing.assert_allclose(np.linalg.norm(rows, axis=1), 1, atol=1e-5)
    assert vectors().matrix([]).shape == (0, vectors().dimension)


@pytest.mark.parametrize(
    ("term", "kin"),
    [("фонема", "звук"), ("фонема", "морфема"), ("психолингвистика", "лингвистика"), ("метафоричность", "метафора")],
)
def test_an_unknown_term_lies_near_its_kin(term, kin):
    assert term not in vectors().keyed
    assert similarity(term, kin) > similarity(term, "трактор") + 0.25


@pytest.mark.parametrize("name", ["words.vec", "words.txt.gz", "words.bin", "words.bin.gz", "words.kv"])
def test_word2vec_files_are_read_with_or_without_tags(use, tmp_path, name):
    keyed = KeyedVectors(3)
    keyed.add_vectors(["слово_NOUN", "термин"], np.array([[3, 4, 0], [0, 0, 2]], dtype=np.float32))
    if name.endswith(".kv"):
        keyed.save(str(tmp_path / name))
    else:
        keyed.save_word2vec_format(str(tmp_path / name), binary=".bin" in name)
    use(tmp_path / name)
    np.testing.assert_allclose(vectors().matrix(["слово", "термин"]), [[0.6, 0.8, 0], [0, 0, 1]], atol=1e-6)
    assert similarity("терминология", "термин") > 0.8


def test_fasttext_builds_unknown_words_from_subwords(use, tmp_path):
    model = FastText([["фонема", "различает", "слова"]] * 5, vector_size=8, min_count=1, bucket=200, workers=1)
    save_facebook_model(model, str(tmp_path / "words.bin"))
    use(tmp_path / "words.bin")
    np.testing.assert_allclose(vectors().matrix(["фонемы"])[0], model.wv.get_vector("фонемы", norm=True), atol=1e-5)


@pytest.mark.parametrize("name", ["absent.vec", "notes.txt"])
def test_a_wrong_path_names_its_variable(use, tmp_path, name):
    (tmp_path / "notes.txt").write_text("not vectors")
    use(tmp_path / name)
    with pytest.raises(Problem, match="KLAUZA_VECTORS"):
        vectors()
