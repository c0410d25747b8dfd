from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotator.browsing import indexing
from annotator.importing import import_records
from annotator.jobs.running import perform
from annotator.models import Document, Job
from annotator.models.search import Segment
from annotator.trash import documents
from tests.search.conftest import API, PAGE, found, hits, index


def test_an_import_is_indexed_unasked(add, annotator):
    add("Слово.", indexed=False)
    perform(Job.objects.get(task="analyse").pk)
    index()
    assert hits(annotator, "слово") == ["Слово"]


def test_a_missing_index_is_built_in_turns_and_the_page_says_how_far_it_is(add, annotator, monkeypatch):
    monkeypatch.setattr(indexing, "SEGMENT_CHARACTERS", 10)
    monkeypatch.setattr(indexing, "SLICE_SECONDS", 0)
    add("Первое слово.", "Второе слово.", "Третье слово.", indexed=False)
    assert "<b>0</b> of 3" in annotator.get(PAGE).text
    perform(Job.objects.get(task="index").pk)
    assert "<b>1</b> of 3" in annotator.get(PAGE).text
    assert hits(annotator, "* слово") == ["Первое слово"]
    index()
    assert hits(annotator, "* слово") == ["Первое слово", "Второе слово", "Третье слово"]
    assert 'id="indexing"' not in annotator.get(PAGE).text
    assert not Job.objects.filter(task="index", state="queued").exists()


def test_small_imports_share_a_segment(add, annotator):
    for text in ("…", "Раз.", "Два раза."):
        add(text)
        found(annotator, "раз")
    assert hits(annotator, "раз", by="lemma") == ["Раз", "раза"]
    assert Segment.objects.count() == 1


def test_splits_and_merges_show_at_once_and_after_the_worker_catches_up(add, manager):
    first, _, _ = add("Снег тает весной,|и реки полнеют.", "Снег идёт.")
    assert found(manager, "весной")["results"][0]["unit"] == first
    split = manager.post(f"{API}units/{first}/split/", {"at": 10}, content_type="application/json").json()
    manager.post(f"{API}units/{split['items'][1]['unit']}/merge/")
    for _ in range(2):
        assert hits(manager) == ["Снег тает", "весной, и реки полнеют.", "Снег идёт."]
        assert found(manager, "реки")["results"][0]["text"] == "весной, и реки полнеют."
        index()


def test_a_word_belongs_to_the_clause_that_holds_it(project, annotator):
    clauses = [{"start": 0, "end": 4}, {"start": 5, "end": 19}, {"start": 20, "end": 26, "continues": True}]
    import_records(project, [{"text": "Дом, что стоял тут, сгорел. Конец", "clauses": clauses}], "test")
    found(annotator)
    index()
    lines = found(annotator, "дом|стоял|сгорел|конец")["results"]
    assert [line["text"] for line in lines] == ["Дом, сгорел", "что стоял тут,", "Дом, сгорел"]
    assert found(annotator)["count"] == 2


def test_deleted_documents_vanish_and_restored_ones_return(add, project, manager):
    add("Слово раз.", "Слово два.")
    document = Document.objects.earliest("pk").pk
    for catch_up in (lambda: None, index):
        documents.delete(manager.member, document)
        assert hits(manager) == ["Слово два."]
        catch_up()
        assert hits(manager, "слово *") == ["Слово два"]
        documents.restore(project, document)
        assert found(manager)["corpus"]["indexed"] == (1 if catch_up is index else 2)
        catch_up()
        assert hits(manager, "слово *") == ["Слово раз", "Слово два"]


def test_a_page_makes_no_more_queries_for_more_results(add, researcher):
    add("Редкое слово.", *(f"Частое слово {n}." for n in range(30)), labels=["2.1"])
    counts = []
    for query in ("слово", "редкое", "слово"):
        with CaptureQueriesContext(connection) as queries:
            researcher.get(PAGE, {"q": query, "label": "2.1"})
        counts.append(len(queries))
    assert counts[1] == counts[2]
