"""A project's agreement, and the file that keeps it until the answers change."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import filterfalse
from pathlib import Path
from typing import Any

import numpy as np
import orjson
from django.conf import settings
from django.utils import timezone

from analysis.agreement.independent import UNNAMED, answers_of, sample_of
from analysis.learning.stored import stamp, start, to_follow
from analysis.tasks import MEASURE_AGREEMENT
from annotator.jobs.running import Run
from annotator.models import Answer, Job, Member, Project
from annotator.replacing import replacing
from annotator.rows import fetch
from mlcore.evaluation.agreement import Bootstrap, agreement
from mlcore.evaluation.agreement_details import Differences, span_agreement

# Up to here a request measures for itself; beyond, a worker does.
FEW_ANSWERS, FEW_PEOPLE, FEW_LABELS = 4000, 6, 20
LONGEST_ANSWER = 600  # seconds; the rest was a break
HABITS = 15
CONFUSIONS = 200
REPORT = "-report"  # ends the name of the file that reports read


@dataclass
class Study:
    """In `summary`, people are places in its "names" and labels places in its "label_ids"."""

    summary: dict[str, Any]
    differences: Differences  # with the units' ids


def measured(project: Project, until: int | None = None) -> Study:
    """Of the answers up to the one whose id is `until`."""
    summary: dict[str, Any] = {"stamp": stamp(project, until), "measured": timezone.now().isoformat()}
    sample = sample_of(project, until)
    ratings = sample.ratings
    summary |= {
        "label_ids": [label.pk for label in project.labels],
        "names": sample.names,
        "units": len(sample.unit_ids),
        "documents": len(np.unique(ratings.documents)),
        "answers": len(ratings.units),
        "left_out": sample.left_out,
        "pace": pace(project, until),
    }
    if not len(sample.unit_ids):
        return Study(summary, Differences(np.zeros((0, 5), np.int64)))
    bootstrap, differences = Bootstrap(ratings.documents), Differences.of(ratings)
    differences.rows[:, 0] = sample.unit_ids[differences.rows[:, 0]]
    summary |= agreement(ratings, bootstrap) | {
        "spans": span_agreement(ratings, bootstrap, sample.spans),
        "confusions": differences.between_labels()[:CONFUSIONS],
        "habits": differences.between_people(HABITS),
    }
    return Study(summary, differences)


def pace(project: Project, until: int | None) -> list[dict[str, Any]]:
    """Of all that each person labelled or skipped, shared with others or not. Busiest first."""
    answers = answers_of(project, until).filter(adjudicated=False).exclude(source=Answer.Source.MODEL)
    labelled, skipped = defaultdict[str, list[float | None]](list), defaultdict[str, int](int)
    for name, state, seconds in fetch(answers, "annotator", "state", "seconds"):
        if state == Answer.State.LABELLED:
            labelled[name].append(seconds)
        skipped[name] += state == Answer.State.SKIPPED
    people = []
    for name in sorted(filterfalse(UNNAMED.fullmatch, skipped), key=lambda name: (-len(labelled[name]), name)):
        times = np.minimum([seconds for seconds in labelled[name] if seconds], LONGEST_ANSWER)
        low, median, high = np.quantile(times, [0.25, 0.5, 0.75]).tolist() if len(times) else [None] * 3
        people.append(
            {
                "annotator": name,
                "answers": len(labelled[name]),
                "skips": skipped[name],
                "median_seconds": median,
                "quartiles": median and [low, high],
                "hours": median and float(times.sum() / 3600),
                "per_hour": median and float(3600 / times.mean()),
            }
        )
    return people


def study_file(project: Project, use: str) -> Path:
    return settings.MODELS_FOLDER / "agreement" / f"{project.pk}-{project.created:%Y%m%d%H%M%S%f}{use}.npz"


def keep(project: Project, study: Study, use: str = "") -> Study:
    file = study_file(project, use)
    file.parent.mkdir(parents=True, exist_ok=True)
    with replacing(file) as draft:
        summary = np.frombuffer(orjson.dumps(study.summary), np.uint8)
        np.savez(draft, summary=summary, differences=study.differences.rows)
    return study


def kept(project: Project, use: str = "") -> Study | None:
    try:
        with np.load(study_file(project, use)) as file:
            return Study(orjson.loads(file["summary"].tobytes()), Differences(file["differences"]))
    except FileNotFoundError:
        return None


def reported(project: Project, until: int) -> Study:
    """For a model's report. Of many answers, the last measurement is kept, and the page's serves if it is the same."""
    then = stamp(project, until)
    if then["answers"] <= FEW_ANSWERS:
        return measured(project, until)
    studies = (kept(project, use) for use in (REPORT, ""))
    same = next((study for study in studies if study and study.summary["stamp"] == then), None)
    return same or keep(project, measured(project, until), REPORT)


def measure(run: Run) -> None:
    keep(run.project, measured(run.project))


def latest(member: Member) -> tuple[Study | None, bool, Job | None]:
    """The last measurement, whether it takes in every answer, and the job that is making another."""
    project = member.project
    study, now = kept(project), stamp(project)
    if study and study.summary["stamp"] == now:
        return study, True, None
    people = Answer.objects.filter(project=project).values("annotator").distinct()
    if now["answers"] <= FEW_ANSWERS and len(project.labels) <= FEW_LABELS and people.count() <= FEW_PEOPLE:
        return keep(project, measured(project)), True, None
    job = to_follow(project, MEASURE_AGREEMENT)
    return study, False, job or (None if study else start(member, MEASURE_AGREEMENT))
