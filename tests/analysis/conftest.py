import pytest

from annotator.importing import import_records
from annotator.models import Project
from annotator.tasks import TRAIN

CLAUSES = {
    "2.1": "Термином {} называют часть слова",
    "3.1": "Предположим же наличие {} в речи",
    "3.2": "Мы опросили группу {} по анкете",
}


def article(number, split="train", model_labelled=False):
    """Three clauses, one of each label, none of which another article repeats."""
    text, clauses = "", []
    for code, pattern in CLAUSES.items():
        sentence = pattern.format(f"<i>№{number}</i>") + "."
        answer = {"annotator": "Вера", "labels": [code], "model_labelled": model_labelled}
        clauses.append({"start": len(text), "end": len(text) + len(sentence), "answers": [answer]})
        text += sentence + " "
    return {"id": f"статья {number}", "text": text.strip(), "split": split, "clauses": clauses}


@pytest.fixture
def add(project):
    def add_articles(numbers, **options):
        import_records(Project.objects.get(pk=project.pk), [article(n, **options) for n in numbers], "articles")

    return add_articles


@pytest.fixture
def train(project, work):
    def train_quick():
        TRAIN.enqueue(project, kind="quick", settings={})
        work()
        return Project.objects.get(pk=project.pk).version

    return train_quick


@pytest.fixture
def version(add, train):
    add(range(12))
    return train()
