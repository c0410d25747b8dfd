import textwrap

import pytest

from analysis.counts import tally
from annotator import reference_lists
from annotator.models import Unit
from annotator.overlap import replan
from annotator.people.assigning import assign
from annotator.progress import counts, people_counts
from annotator.queue import lease_next
from annotator.trash import documents as trash
from mlcore.language.references import reference_lists as found_in

BODY = "Мы полагаем, что рыбаки говорят иначе [Орлова, 2004. С. 12–14]. Это видно из записей.\n"
ENTRIES = [
    "Орлова Н. П. Очерки о порядке слов в речи жителей северных деревень. Тверь: Слово, 2004. 214 с.",
    "Лунин А. Б. О частицах // Записки о языке. – 2011. – № 2. – С. 14–29.",
    "Marsh, T. (1998). Clause borders in letters. Notes on Grammar, 7, pp. 101–118.",
]
NUMBERED = "\n".join(f"{n}. {entry}" for n, entry in enumerate(ENTRIES, 1))
AFTER = "Приложение\n\nЗдесь собраны записи, которые не вошли в статью (Лунин, 2011). Их сделали летом."
ARTICLE = f"{BODY}\nЛитература\n{NUMBERED}\n"


@pytest.mark.parametrize("after", ["", f"\n\n{AFTER}"], ids=["last", "before an appendix"])
@pytest.mark.parametrize(
    "listed",
    [
        f"Литература\n{NUMBERED}",
        "СПИСОК\xa0ИСПОЛЬЗОВАННЫХ ИСТОЧНИКОВ:\n\n" + "\n\n".join(ENTRIES),
        "Литература / References\n" + "\n".join(textwrap.fill(entry, 35) for entry in ENTRIES),
        "Библиографическии\u0306 спи\xadсок 1. " + " ".join(ENTRIES),
        NUMBERED,
    ],
    ids=range(5),
)
def test_a_list_is_found_from_its_heading_to_its_last_entry(listed, after):
    text = BODY + listed + after
    assert [text[start:end] for start, end in found_in(text)] == [listed]


@pytest.mark.parametrize(
    "text",
    [
        f"Литература\n{BODY}",
        f"Литература конца века знала это, как писали в Твери, 2004.\n{BODY}",
        "Источники\nМы взяли записи, сделанные в 1998, 2004 и 2011 годах.",
        "1. Орлова Н. П. считает иначе.\n2. Лунин А. Б. согласен.\n3. Мы не знаем.",
    ],
)
def test_prose_is_no_list(text):
    assert not list(found_in(text))


def queued(client):
    units = Unit.objects.filter(pk__in=lease_next(client.member, 100))
    return " ".join(unit.document.text[unit.start : unit.end] for unit in units.order_by("start"))


def test_a_list_stays_out_of_the_queue_until_a_manager_puts_it_back(load, project, manager, annotator):
    count = load(ARTICLE, "a.txt", project).summary["reference_units"]
    assert queued(annotator) == BODY.strip()
    url = project.get_absolute_url()
    annotator.post(url, {"in_queue": "true"})
    assert annotator.get(url).context["kept_out"] == count > 3
    manager.post(url, {"in_queue": "true"})
    assert manager.get(url).context["kept_out"] == 0
    manager.post(url, {"in_queue": "false", "documents": project.document_set.get().pk})
    assert queued(annotator) == BODY.strip()
    manager.post(url, {"in_queue": "true"})
    assert queued(annotator).split() == ARTICLE.split()


@pytest.mark.parametrize("format", ["jsonl", "csv"])
@pytest.mark.parametrize("in_queue", [False, True])
def test_the_choice_survives_export_and_import(load, exported, in_queue, format):
    first = load(ARTICLE, "a.txt", preset="actions")
    reference_lists.choose(first, in_queue)
    second = load(exported(first, format), f"a.{format}", preset="actions")
    assert second.summary["reference_units"] == (0 if in_queue else first.summary["reference_units"])
    assert exported(second, format) == exported(first, format)
    assert reference_lists.choose(second, not in_queue) == first.summary["reference_units"]


def test_a_list_stays_out_after_the_trash(load, project, manager):
    load(ARTICLE, "a.txt", project)
    trash.restore(project, trash.delete(manager.member, project.document_set.get().pk).pk)
    assert queued(manager) == BODY.strip()


def test_a_list_stays_out_when_the_overlap_changes_and_follows_it_once_back(load, project, manager):
    count = load(ARTICLE, "a.txt", project).summary["reference_units"]
    replan(project, 1, False, 2)
    url = f"/api/projects/{project.slug}/reference-lists/"
    assert manager.get(url).json() == {"kept_out": count}
    assert manager.post(url, {"in_queue": True}, "application/json").json() == {"kept_out": 0, "moved": count}
    assert set(project.units.values_list("wanted", "free")) == {(2, 2)}


def test_given_clauses_are_never_kept_out(load):
    project = load([{"text": ARTICLE, "clauses": [{"start": len(BODY) + 12, "end": len(ARTICLE)}]}], preset="actions")
    assert (project.units.get().free, project.document_set.get().meta) == (1, {})


def test_the_model_spends_no_place_in_the_queue_on_a_list(load, project, work):
    load([{"text": ARTICLE, "split": "train"}], project=project)
    work()
    assert set(project.queueentry_set.values_list("unit__wanted", flat=True)) == {1}


def test_a_list_is_no_part_of_the_work_that_progress_counts(load, project, manager):
    summary = load(ARTICLE, "a.txt", project).summary
    assign(project, project.document_set.all(), [manager.user])
    work = summary["units"] - summary["reference_units"]
    assert counts(manager.member)["units"] == people_counts(project)[0]["assigned"] == work
    assert sum(tally(project).stages.values()) == work
