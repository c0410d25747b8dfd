import pytest

from annotator import importing, storing
from annotator.models import Batch, Document, Job, Project, Unit
from mlcore.language import parse
from mlcore.language.analysers import analyse


class Killed(BaseException):
    pass


def test_a_killed_import_leaves_no_project_and_the_next_removes_its_rows(load, monkeypatch):
    def die(*args):
        raise Killed

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(importing, "_unveil", die)
        patch.setattr(importing, "_remove", die)  # a killed process cleans nothing up
        load("Мы знаем, что идёт дождь.", "a.txt")
    assert Unit.objects.count() == 2
    assert not Project.objects.filter(deleted=None).exists()
    assert not Project.objects.filter(slug="new-0").exists()
    Job.objects.update(state=Job.State.FAILED)
    project = load("Солнце вышло.", "b.txt")
    assert (Project.objects.get(), Batch.objects.count(), Document.objects.count()) == (project, 1, 1)


def test_a_document_written_in_several_transactions_keeps_its_answers(load, monkeypatch):
    monkeypatch.setattr(storing, "UNITS_AT_ONCE", 2)
    clauses = [{"start": 2 * n, "end": 2 * n + 1, "labels": [code]} for n, code in enumerate("абвгд")]
    project = load([{"text": "а б в г д", "clauses": clauses}])
    assert [project.coded(unit.answer_set.get().labels) for unit in project.units.order_by("start")] == [
        *map(list, "абвгд")
    ]


def test_a_given_parse_is_stored_and_cut_as_it_is(load):
    rows = [("Дождь", "NOUN", 2, "nsubj"), ("идёт", "VERB", 0, "root")]
    sentence = "".join(
        f"{n}\t{f}\tсвоё\t{pos}\t_\t_\t{head}\t{rel}\t_\t_\n" for n, (f, pos, head, rel) in enumerate(rows, 1)
    )
    project = load(f"{sentence}\n{sentence}\n", "a.conllu", preset="actions")
    lemmas = {
        t.lemma for d in project.document_set.all() for s in parse.load(bytes(d.storedparse.data)) for t in s.tokens
    }
    assert len(lemmas) == 1 and lemmas != {analyse(["Дождь"])[0][0].tokens[0].lemma}
    assert project.summary["units"] == 2
