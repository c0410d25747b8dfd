import pytest

from annotator.importing import import_records
from annotator.jobs import tasks
from annotator.jobs.running import perform
from annotator.models import Job, Unit

SENTENCES = {
    "train": [
        ("Слог — это отрезок речи.", ["2.1"]),
        ("Корень — это главная часть слова.", ["2.1"]),
        ("Зима — это долгие вечера.", []),
        ("Основой называется слово без окончания.", ["2.1"]),
        ("Мы записали сорок рассказов.", ["3.2"]),
        ("Ударение — это выделение слога.", None),
    ],
    "test": [("Тайна — это скрытое знание.", ["2.1"]), ("Загадка — это краткий вопрос.", None)],
}


@pytest.fixture
def worker(db, monkeypatch):
    """A question for the interactive worker is answered in this process."""
    enqueue = tasks.Task.enqueue

    def enqueue_and_perform(*arguments, **params):
        job = enqueue(*arguments, **params)
        perform(job.pk)
        return job

    monkeypatch.setattr(tasks, "live_lanes", lambda: {"interactive"})
    monkeypatch.setattr(tasks.Task, "enqueue", enqueue_and_perform)


@pytest.fixture
def units(project, worker):
    """Imports SENTENCES, and gives their units by first word."""
    records = []
    for split, sentences in SENTENCES.items():
        text, clauses = "", []
        for sentence, labels in sentences:
            given = {} if labels is None else {"labels": labels}
            clauses.append({"start": len(text), "end": len(text) + len(sentence), **given})
            text += sentence + " "
        records.append({"id": split, "text": text, "split": split, "clauses": clauses})
    import_records(project, records, "sentences")
    Job.objects.all().delete()
    return {unit.document.text[unit.start :].split()[0]: unit for unit in Unit.objects.all()}
