import io
import json

import pytest
from django.core.management import call_command

from annotator.models import StoredParse
from mlcore.language.parse import load as load_parse
from mlcore.problem import Problem
from mlcore.records import documents_from

TREEBANK = """\
# newdoc id = сад
# text = Ёж  спи́т, а кот\xa0— нет.
1 Ёж Ёж NOUN _ Case=Nom|Number=Sing 2 nsubj _ _
2 спи́т спать VERB _ _ 0 root _ SpaceAfter=No
3 , , PUNCT _ _ 5 punct _ _
4 а а CCONJ _ _ 5 cc _ _
5 кот кот NOUN _ _ 2 conj _ _
5.1 спит спать VERB _ _ _ _ 2:conj _
6 — — PUNCT _ _ 7 punct _ _
7 нет нет PART _ _ 5 orphan _ SpaceAfter=No
8 . . PUNCT _ _ 2 punct _ _

# newpar
1-2 Полсада _ _ _ _ _ _ _ _
1 Пол пол NUM _ _ 2 nummod _ _
2 сада сад NOUN _ _ 3 nsubj _ _
3 цветёт цвести VERB _ _ 0 root _ SpaceAfter=No
4 ! ! PUNCT _ _ 3 punct _ _

# newdoc
1 Тихо выдумка ADV _ _ 0 root _ _
"""
TREEBANK = "\n".join(line if line.startswith("#") else line.replace(" ", "\t") for line in TREEBANK.split("\n"))


@pytest.mark.parametrize(("name", "newline"), [("t.conllu", "\n"), ("t.conllu", "\r\n"), ("t.txt", "\n")])
def test_documents_paragraphs_and_words_are_laid_out_as_written(read, name, newline):
    first, second = read(TREEBANK.replace("\n", newline), name)
    text = first["text"]
    assert (first["id"], text, second["text"]) == ("сад", "Ёж  спи́т, а кот\xa0— нет.\n\nПолсада цветёт!", "Тихо")
    one, two = load_parse(first["parse"])
    assert [(text[t.start : t.end], t.form, t.lemma, t.head) for t in one.tokens[:2]] == [
        ("Ёж", "Ёж", "еж", 1),
        ("спи́т", "спит", "спать", -1),
    ]
    assert len(one.tokens) == 8 and one.tokens[0].feats == {"Case": "Nom", "Number": "Sing"}
    assert [text[t.start : t.end] for t in two.tokens] == ["Пол", "сада", "цветёт", "!"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("5\tкот\tкот", "5\tпёс\tкот", "line 7: The word “пёс” is not in"),
        ("\t2\tconj", "\t7\tconj", "line 5: .* does not lead"),
        ("\t2\tconj", "\t0\tconj", "line 5: .* does not lead"),
        ("\t2\tconj", "\t99\tconj", "line 5: .* does not lead"),
        ("4\tа", "9\tа", "line 6: .* out of order"),
        ("1-2\t", "1-9\t", "line 14: .* out of order"),
        ("4\tа\tа", "4 а а", "line 6: A line of CoNLL-U"),
    ],
)
def test_a_broken_sentence_is_refused_by_its_line(read, old, new, message):
    with pytest.raises(Problem, match=message):
        read(TREEBANK.replace(old, new), "t.conllu")


def test_a_file_without_trees_gives_only_its_text(read):
    assert read("1\tТихо" + "\t_" * 8 + "\n", "ночь.conllu") == [{"id": "ночь", "text": "Тихо"}]


def test_the_given_parse_is_used_and_never_printed(read, write):
    assert documents_from(read(TREEBANK, "t.conllu"), "clause")[1].parse[0].tokens[0].lemma == "выдумка"
    call_command("parse", write(TREEBANK, "t.conllu"), stdout=(output := io.StringIO()))
    assert [set(json.loads(line)) for line in output.getvalue().splitlines()] == [{"id", "text", "clauses"}] * 2


def test_json_cannot_give_a_parse(read):
    assert read([{"id": "1", "text": "Тихо", "parse": "KP1"}]) == [
        {"id": "1", "text": "Тихо", "meta": {"parse": "KP1"}}
    ]


@pytest.mark.django_db
def test_an_import_stores_the_given_parse(load):
    assert load(TREEBANK, "t.conllu").unit == "clause"
    assert load_parse(bytes(StoredParse.objects.latest("pk").data))[0].tokens[0].lemma == "выдумка"


@pytest.mark.django_db
def test_an_export_gives_the_stored_trees_and_reads_back_to_the_same_bytes(load, exported):
    written = exported(load(TREEBANK, "t.conllu"), "conllu")
    assert "2\tспи́т\tспать\tVERB\t_\t_\t0\troot\t_\tClause=1|SpaceAfter=No\n" in written.decode()
    assert exported(load(written, "t.conllu"), "conllu") == written
