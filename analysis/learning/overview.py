"""The labels' shares and the sway of suggestions. They read every answer, so where those are many a worker does."""

from typing import Any

from analysis.learning.shares import label_shares, picked
from analysis.learning.stored import finished, stamp
from analysis.learning.sway import sway
from analysis.tasks import MEASURE_OVERVIEW
from annotator.jobs.running import Run
from annotator.models import Project

FEW_ANSWERS = 4000
NOTHING: dict[str, Any] = {"shares": {}, "picked": 0, "suggestions": None, "answers": 0}


def measured(project: Project) -> dict[str, Any]:
    return {"shares": label_shares(project), "picked": picked(project), "suggestions": sway(project)}


def measure(run: Run) -> dict[str, Any]:
    project = run.project
    return {"stamp": stamp(project), "codes": list(project.scheme.labels)} | measured(project)


def latest(project: Project) -> dict[str, Any]:
    """With the number of "answers" that it took in. If it is not "current", a worker is measuring again."""
    now = stamp(project)
    if now["answers"] <= FEW_ANSWERS:
        return measured(project) | {"answers": now["answers"], "current": True}
    job = finished(project, MEASURE_OVERVIEW).first()
    last = job.result if job else None
    if not (last and last["codes"] == list(project.scheme.labels) and last["stamp"]["scheme"] == now["scheme"]):
        last = None
    if not (current := last is not None and last["stamp"] == now):
        MEASURE_OVERVIEW.enqueue_once(project)
    kept = (
        {name: last[name] for name in NOTHING if name in last} | {"answers": last["stamp"]["answers"]} if last else {}
    )
    return NOTHING | kept | {"current": current}
