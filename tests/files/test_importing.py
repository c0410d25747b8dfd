import io
import json
from importlib import import_module

import pytest
from django.apps import apps
from django.core.management import CommandError, call_command

from annotator import storing
from annotator.importing import import_records
from annotator.jobs.running import Run, execute
from annotator.models import Answer, Batch, Document, Job, Label, Project, StoredParse, Turn, Unit
from annotator.schemes import create_project
from annotator.tasks import IMPORT
from mlcore.problem import Problem


def numbered(count, **keys):
    return [{"text": f"Текст номер {n}", **keys} for n in range(count)]


def article(number, sentences=300):
    parts = [f"Вот статья {number} и её строка {n:03}." for n in range(sentences)]
    step = len(parts[0]) + 1
    clauses = [{"start": n * step, "end": (n + 1) * step - 1} for n in range(sentences)]
    return {"id": str(number), "text": " ".join(parts), "clauses": clauses}


def sides(project):
    return list(Unit.objects.live(project).order_by("pk").values_list("split", flat=True))


def test_plain_text_is_cut_into_clauses_and_its_parse_is_kept(load):
    project = load("Лёд тает, потому что потеплело. Река вскрылась.", "весна.txt")
    assert project.unit == "clause"
    assert list(Unit.objects.order_by("start").values_list("start", "sentence")) == [(0, 0), (10, 0), (32, 32)]
    assert StoredParse.objects.get().document.name == "весна"
    assert set(Job.objects.filter(state="queued").values_list("task", flat=True)) == {"analyse", "retrain"}


def test_given_clauses_learn_their_sentences_without_analysis(project):
    clauses = [{"start": 0, "end": 9}, {"start": 10, "end": 22}, {"start": 23, "end": 28}]
    batch = import_records(project, [{"text": "Лёд тает, и река течёт. Весна", "clauses": clauses}], "демо")
    assert (batch.published, batch.document_count, batch.unit_count) == (True, 1, 3)
    assert list(Unit.objects.order_by("start").values_list("sentence", flat=True)) == [0, 0, 24]
    assert not StoredParse.objects.exists()


def test_a_new_project_takes_its_scheme_from_the_file(load):
    one = load("text,label\nраз,Да\nдва,да\nтри,нет\n", "t.csv")
    assert (one.scheme.labels, one.multi, one.unit) == (("Да", "нет"), False, "text")
    several = load("text,a,b,c\nраз,1,1,0\n", "t.csv")
    assert (several.scheme.labels, several.multi) == (("a", "b", "c"), True)


def test_labels_match_by_code_or_by_name_in_either_language(load, exported):
    names = ["REASONING", "no reasoning", "рассуждение"]
    project = load([{"text": name, "labels": [name]} for name in names], preset="reasoning")
    labels = [record["labels"] for record in json.loads(exported(project, "json"))]
    assert labels == [["reasoning"], ["no-reasoning"], ["reasoning"]]


def test_where_there_are_two_labels_a_zero_for_one_gives_the_other(load, exported):
    project = load("text,reasoning\nраз,1\nдва,0\n", "t.csv", preset="reasoning")
    assert [record["labels"] for record in json.loads(exported(project, "json"))] == [["reasoning"], ["no-reasoning"]]


def test_a_labelled_row_is_one_unit_of_a_clause_project(load, project):
    load("текст;метка\nЛёд тает, потому что потеплело.;2.1\n", "t.csv", project=project)
    unit = Unit.objects.get()
    assert (unit.start, unit.end, project.coded(unit.labels)) == (0, 31, ["2.1"])


TWO_CLAUSES = [{"start": 0, "end": 1, "labels": ["reasoning"]}, {"start": 2, "end": 3}]


@pytest.mark.parametrize(
    ("preset", "record", "said"),
    [
        ("reasoning", {"text": "а", "labels": ["довод"]}, "no label “довод”"),
        ("reasoning", {"text": "а", "labels": ["reasoning", "no-reasoning"]}, "one label a unit"),
        ("reasoning", {"text": "а б", "clauses": TWO_CLAUSES}, "labels whole texts"),
        ("actions", {"text": "слово " * 600, "labels": ["2.1"]}, "labels its parts"),
        ("actions", {"text": "а б", "labels": [], "clauses": TWO_CLAUSES}, "Both"),
    ],
)
def test_labels_that_do_not_fit_are_refused_and_leave_no_project(load, preset, record, said):
    with pytest.raises(Problem, match=f"file.jsonl, line 2: .*{said}"):
        load([{"text": "а"}, record], preset=preset)
    assert not Project.objects.exists()


def test_predictions_become_suggestions_and_never_answers(load):
    project = load([{"text": "а", "labels": ["x"], "scores": {"x": 0.75, "y": 0.25}}])
    x, y = (label.pk for label in project.labels)
    unit = Unit.objects.get()
    assert (unit.state, unit.imported_suggestion) == ("unseen", {"labels": [x], "scores": {str(x): 0.75, str(y): 0.25}})
    assert not Answer.objects.exists()


def test_a_member_is_not_given_again_what_the_file_says_they_answered(load, project, annotator):
    answers = [{"annotator": name, "labels": []} for name in ("annotator", "гость")]
    load([{"text": "а", "labels": ["2.1"], "answers": answers}], project=project)
    assert list(Turn.objects.values_list("user", "state")) == [(annotator.user.pk, "answered")]
    assert Unit.objects.get().labels == []


def test_order_and_overlap_are_random_but_repeatable(load):
    first, second = (load(numbered(400), overlap=0.25) for _ in range(2))
    drawn = [list(p.units.order_by("pk").values_list("order", "wanted", "free")) for p in (first, second)]
    assert drawn[0] == drawn[1] != sorted(drawn[0])
    assert 70 < sum(wanted == free == 2 for _, wanted, free in drawn[0]) < 130
    assert first.overlap == 0.25


def test_about_15_percent_are_test_whatever_the_order_of_imports(load):
    records = numbered(1000)
    whole = sides(load(records))
    assert 110 < whole.count("test") < 190
    assert sides(load(records[400:], project=load(records[:400]))) == whole


def test_a_group_follows_the_side_that_its_first_document_was_given(load):
    groups = [{"meta": {"group": n}} for n in range(30)]
    project = load([{"text": f"первый {n}", "split": "test"} | group for n, group in enumerate(groups)])
    load([{"text": f"второй {n}"} | group for n, group in enumerate(groups)], project=project)
    assert set(sides(project)) == {"test"}


def test_duplicates_stay_on_one_side_with_their_groups_and_are_reported(load):
    originals = [{"text": f"Ёлка  номер {n}", "meta": {"group": f"a{n}"}} for n in range(100)]
    copies = [{"text": f"е\u0308л\xadка но\u0301мер\n{n}", "meta": {"group": f"b{n}"}} for n in range(100)]
    others = [{"text": f"сосна {n}", "meta": {"group": f"b{n}"}} for n in range(100)]
    for project in load(others + copies + originals), load(others + copies, project=load(originals)):
        found = sides(project)
        assert found[:100] == found[100:200] == found[200:]
        assert "test" in found
        assert (project.summary["duplicates"], project.summary["duplicates_astride"]) == (100, 0)


def test_a_text_stored_with_an_older_fingerprint_is_still_found_as_a_duplicate(load):
    project = load([{"text": "Замо\u0301к на две\xadри", "split": "test"}])
    project.document_set.update(fingerprint=1)
    import_module("annotator.migrations.0011_fingerprints").renew_fingerprints(apps, None)
    assert sides(load([{"text": "замок на двери"}], project=project)) == ["test", "test"]
    assert len(set(project.document_set.values_list("fingerprint"))) == 1


def test_duplicates_that_the_file_puts_on_both_sides_are_counted(load):
    project = load([{"text": "а", "split": "train"}, {"text": "А", "split": "test"}])
    assert (sides(project), project.summary["duplicates_astride"]) == (["train", "test"], 1)


def test_few_documents_are_split_by_passage_and_later_copies_agree(load, exported):
    project = load([article(n) for n in range(4)])
    first = sides(project)
    assert 0 < first.count("test") < len(first) / 2
    assert sides(load(exported(project))) == first
    load([article(n) for n in range(4)] + [article(n, 50) for n in range(10, 40)], project=project)
    assert sides(project)[len(first) : 2 * len(first)] == first
    assert project.units.filter(document__name="10").values("group").distinct().count() == 1


def test_folds_have_passages_even_where_the_split_is_given(load):
    project = load([article(0) | {"split": "train"}])
    assert set(sides(project)) == {"train"}
    assert project.units.values("group").distinct().count() > 5


@pytest.fixture
def halted(db, write, monkeypatch):
    """Starts an import into a project with no labels, and calls `halt(job)` once some rows are written."""
    monkeypatch.setattr(storing, "UNITS_AT_ONCE", 5)
    monkeypatch.setattr("annotator.jobs.running.PROGRESS_SECONDS", -1)

    def start(halt):
        project = create_project("empty")
        job = IMPORT.enqueue(project, files=[{"path": str(write(numbered(20, labels=["x"])))}])
        Job.objects.update(state="running")

        def watch(done, **details):
            if Unit.objects.exists():
                assert not Unit.objects.of(project).exists()
                assert not Label.objects.filter(retired=False).exists()
                halt(job)

        execute(Run(job, watch))

    return start


def test_a_cancelled_import_leaves_nothing(halted):
    halted(lambda job: Job.objects.update(cancel=True))
    assert Job.objects.get().state == "cancelled"
    assert not any(model.objects.exists() for model in (Batch, Document, Unit, Answer, Label))


def test_the_next_import_removes_what_a_killed_one_left(halted, load, monkeypatch):
    def kill(job):
        raise SystemExit

    with monkeypatch.context() as killed, pytest.raises(SystemExit):
        killed.setattr("annotator.importing._remove", lambda batch: kill(None))
        halted(kill)
    assert Document.objects.exists()
    Job.objects.update(state="failed")
    project = load([{"text": "а", "labels": ["x"]}], project=Project.objects.get())
    assert (Document.objects.count(), Answer.objects.count(), project.scheme.labels) == (1, 1, ("x",))


def test_the_commands_import_and_export(db, write):
    def klauza(*arguments):
        call_command(*arguments, stdout=(out := io.StringIO()))
        return json.loads(out.getvalue())

    good = write([{"text": "Стих", "labels": ["poetry"]}])
    with pytest.raises(CommandError, match=r"bad\.jsonl, line 1"):
        klauza("import", "p", good, write("{", "bad.jsonl"))
    assert not Project.objects.exists()
    assert klauza("import", "p", good, "--preset", "styles")["labelled"] == 1
    assert klauza("export", "p")["labels"] == ["poetry"]
    with pytest.raises(CommandError, match="not made from the preset actions"):
        klauza("import", "p", good, "--preset", "actions")
