"""The demo projects. Their texts are model-written, with invented studies and scholars, and model-labelled."""

from collections.abc import Iterator
from importlib.resources import files
from typing import Any

from annotator.importing import import_records
from annotator.models import Project
from annotator.schemes import create_project
from annotator.tasks import TRAIN
from mlcore.bert.encoders import SMALL
from mlcore.corpus import Unit
from mlcore.records import Record, clause_entries, documents_from

FOLDER = files(__name__)
SOURCE = "model-written"
LABELLED_ARTICLES = 9
TEST_ARTICLES = {2, 7, 13}
CURVE_SHARES = [0.15, 0.3, 0.5, 0.75]  # of the answers, for the earlier points of the learning curve


def add_demo() -> None:
    for slug, name, records in (("actions", "Демо: действия", articles), ("reasoning", "Демо: рассуждения", texts)):
        project = Project.objects.filter(slug=slug).first() or create_project(slug, name=name, preset=slug)
        if project.name == name and not project.batch_set.filter(published=True).exists():
            project.model_settings = {"bert": {"encoder": SMALL}}
            project.save(update_fields=["model_settings"])
            import_records(project, records(), "demo")
            TRAIN.enqueue(project, kind="quick", settings={}, shares=CURVE_SHARES)


def answered(codes: str) -> dict[str, Any]:
    labels = [] if codes == "-" else codes.split(",")
    return {"answers": [{"annotator": "demo-model", "labels": labels, "model_labelled": True}]}


def articles() -> Iterator[Record]:
    """A file has a title, then a labelled sentence a line. Each clause takes its sentence's labels."""
    for number, file in enumerate(sorted(FOLDER.joinpath("actions").iterdir(), key=lambda file: file.name), 1):
        title, *paragraphs = file.read_text(encoding="utf-8").strip().split("\n\n")
        text, sentences = "", []
        for paragraph in paragraphs:
            for line in paragraph.splitlines():
                codes, sentence = line.split("\t")
                sentences.append((len(text), codes))
                text += sentence + " "
            text = text.rstrip() + "\n\n"
        record: Record = {"id": f"article-{number}", "text": text.rstrip(), "meta": {"title": title, "source": SOURCE}}
        units: list[tuple[Unit, Record]] = []
        for pieces in documents_from([record], "clause")[0].units:
            codes = next(codes for start, codes in reversed(sentences) if start <= pieces[0][0])
            units.append((pieces, answered(codes) if number <= LABELLED_ARTICLES else {}))
        yield record | {"split": "test" if number in TEST_ARTICLES else "train", "clauses": clause_entries(units)}


def texts() -> Iterator[Record]:
    lines = FOLDER.joinpath("reasoning.txt").read_text(encoding="utf-8").strip().splitlines()
    for number, line in enumerate(lines, 1):
        code, text = line.split("\t")
        yield {"id": f"text-{number}", "text": text, "meta": {"source": SOURCE}} | (
            answered(code) if number % 4 else {}
        )
