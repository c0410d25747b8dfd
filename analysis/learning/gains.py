"""Whether more answers still help each label."""

from typing import Any

from django.utils.translation import gettext_lazy as _

from analysis.learning.stored import finished, jobs_of
from analysis.tasks import MEASURE_GAINS
from annotator.models import Project, Unit
from mlcore.evaluation.metrics import FEWEST_GROUPS

FEWEST_ANSWERS = 50
GROWTH = 0.1  # of the training answers, after which the gains are measured again
FEWEST_EXAMPLES = 20
SMALL_GAIN = 0.03
ENOUGH_TO_STOP = 100  # examples: with fewer, a line may be flat because the model still leans on templates
LEAST_F1 = 0.2  # a flat line below this has not begun to rise

VERDICTS = {
    "helping": _("Still helping"),
    "level": _("Has levelled off"),
    "unlearnt": _("Not learnt yet"),
    "unclear": _("No clear gain"),
    "few": _("Too few to tell"),
}


def due(project: Project) -> int | None:
    """The number of training answers, if they have moved on enough to be measured again."""
    answers = Unit.objects.live(project).filter(state=Unit.State.LABELLED, split="train").count()
    last = jobs_of(project, MEASURE_GAINS).first()
    before = last.params["answers"] if last else 0
    return answers if answers >= FEWEST_ANSWERS and abs(answers - before) > GROWTH * before else None


def keep_fresh(project: Project) -> None:
    """Gains are measured only when someone looks."""
    if answers := due(project):
        MEASURE_GAINS.enqueue_once(project, answers=answers)


def verdict(label: dict[str, Any], groups: int) -> str:
    interval = label["gain"]["interval"]
    if label["examples"] < FEWEST_EXAMPLES or groups < FEWEST_GROUPS or not interval:
        return "few"
    if interval[0] > 0:
        return "helping"
    if label["f1"][-1] < LEAST_F1:
        return "unlearnt"
    return "level" if interval[1] < SMALL_GAIN and label["examples"] >= ENOUGH_TO_STOP else "unclear"


def gains(project: Project) -> dict[str, Any] | None:
    """The latest measurement, by the codes of the labels that it knew."""
    job = finished(project, MEASURE_GAINS).first()
    if not (job and job.result):
        return None
    found = {label.code: job.result["labels"].get(str(label.pk)) for label in project.labels}
    return job.result | {
        "labels": {code: x | {"verdict": verdict(x, job.result["groups"])} for code, x in found.items() if x}
    }


def card(project: Project) -> dict[str, Any]:
    measured = gains(project)
    labels = measured["labels"] if measured else {}
    return {
        "measured": measured,
        "rows": [(x, labels[x.code], VERDICTS[labels[x.code]["verdict"]]) for x in project.labels if x.code in labels],
        "due": due(project),
        "job": jobs_of(project, MEASURE_GAINS).filter(finished=None).first(),
    }
