"""Predictions for all of a project's units: a job works them out, and an export reads them with no model loaded."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from django.conf import settings
from django.db.models import Count, Sum

from annotator.jobs.running import Run
from annotator.model_files import remove_earlier
from annotator.models import Document, Job, ModelVersion, Project, Unit
from annotator.tasks import PREDICT_ALL
from mlcore.problem import Problem
from mlcore.records import Record

CHARACTERS_AT_ONCE = 300_000


@dataclass
class Predictions:
    project: Project
    version: int  # of the model that made them
    kind: str
    rows: np.ndarray  # on disk, in the order of their documents

    @classmethod
    def latest(cls, project: Project) -> "Predictions | None":
        """Unless the project's units or labels have changed since."""
        done = Job.objects.filter(project=project, task=PREDICT_ALL.name, state=Job.State.DONE)
        job = done.order_by("-pk").first()
        if job is None or job.result is None or job.result["labels"] != [label.pk for label in project.labels]:
            return None
        units = Unit.objects.live(project).aggregate(units=Count("pk"), checksum=Sum("pk"))
        if not units["units"] or not units.items() <= job.result.items():
            return None
        try:
            return cls(
                project, job.result["version"], job.result["kind"], np.memmap(_file(project, job), _row(project), "r")
            )
        except FileNotFoundError:
            return None

    @classmethod
    def required(cls, project: Project) -> "Predictions":
        if predictions := cls.latest(project):
            return predictions
        raise Problem("The predictions have not been worked out for the present units and labels. Work them out first.")

    @property
    def current(self) -> bool:
        return self.version == self.project.version_id

    def of_documents(self, first: int, last: int) -> dict[int, Record]:
        documents, codes = self.rows["document"], self.project.scheme.labels
        rows = self.rows[bisect_left(documents, first) : bisect_right(documents, last)]
        columns = rows["unit"], rows["predicted"], rows["scores"].astype(float).round(4)
        return {
            unit: {
                "labels": sorted(code for code, yes in zip(codes, predicted, strict=True) if yes),
                "scores": dict(zip(codes, scores, strict=True)),
            }
            for unit, predicted, scores in zip(*(column.tolist() for column in columns), strict=True)
        }


def suggesting(project: Project) -> ModelVersion:
    version = project.version
    if version is None or version.label_ids != [label.pk for label in project.labels]:
        raise Problem("There is no model for the present labels yet. Train one first.")
    return version


def running(project: Project) -> Job | None:
    return Job.objects.filter(project=project, task=PREDICT_ALL.name, finished=None).last()


def predict_all(run: Run) -> dict[str, Any]:
    """By the model that makes the suggestions."""
    from annotator.snapshots import Corpus
    from annotator.versions import loaded

    project, version = run.project, suggesting(run.project)
    model, path = loaded(version.folder), _file(project, run.job)
    path.parent.mkdir(parents=True, exist_ok=True)
    result = {"version": version.pk, "kind": version.kind, "labels": version.label_ids, "units": 0, "checksum": 0}
    documents = Document.objects.of(project)
    total, done = documents.aggregate(total=Sum("length", default=0))["total"], 0
    with path.open("wb") as file:
        for lengths in documents.portions(CHARACTERS_AT_ONCE):
            corpus = Corpus()  # not the worker's own, which would keep the whole project in memory
            corpus.refresh(project)
            corpus.load(lengths)
            places = [(pk, unit) for pk, resident in sorted(corpus.documents.items()) for unit in resident.unit_ids]
            if places:
                rows = np.zeros(len(places), _row(project))
                rows["document"], rows["unit"] = zip(*places, strict=True)
                rows["scores"] = scores = model.score([corpus.known[unit] for _, unit in places])
                rows["predicted"] = model.decide(scores)
                rows.tofile(file)
                result["units"] += len(rows)
                result["checksum"] += int(rows["unit"].sum())
            corpus.tidy()
            done += sum(lengths.values())
            run.progress(done / max(total, done))
    remove_earlier(path)
    return result


def _row(project: Project) -> np.dtype:
    width = (len(project.labels),)
    return np.dtype([("document", "<i8"), ("unit", "<i8"), ("scores", "<f4", width), ("predicted", "?", width)])


def _file(project: Project, job: Job) -> Path:
    return settings.MODELS_FOLDER / "predictions" / f"{project.pk}-{job.pk}.bin"
