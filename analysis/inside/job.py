"""The job behind the button: train BERT if it is missing, then run the steps and store what each finds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.utils.module_loading import import_string

from analysis.inside.results import store
from analysis.inside.sample import Sample, sample_of
from analysis.inside.steps import STEPS
from annotator.jobs.running import Run
from annotator.models import ModelVersion
from annotator.snapshots import Corpus, corpus_of
from annotator.training import train
from annotator.versions import loaded, version_in_use
from mlcore.model import Model, Progress


@dataclass
class Study:
    """What a step is given. `progress` takes the step's own share done, and raises on Cancel."""

    corpus: Corpus
    version: ModelVersion
    model: Model
    sample: Sample
    progress: Progress


def analyse(run: Run, version: int | None, steps: Sequence[str] = (), added: Sequence[str] = ()) -> dict[str, Any]:
    """With no `version`, of the BERT in use. With no `steps`, all that suit the model."""
    project = run.project
    if version is None:
        bert = version_in_use(project, "bert")
        version = bert.pk if bert else train(run, "bert", project.model_settings.get("bert", {}))["version"]
    found = ModelVersion.objects.get(project=project, pk=version)
    ModelVersion.objects.filter(pk=version).update(automatic=False)  # or the loop would prune it, with the results
    chosen = [step for step in STEPS if step.suits(found.kind) and (not steps or step.name in steps)]
    with corpus_of(project) as corpus:
        run.progress(0, stage="loading", seconds_left=None, curve=[], steps=[])
        model, sample = loaded(found.folder), sample_of(corpus, found, added)
        for number, step in enumerate(chosen):

            def progress(done: float, /, number: int = number, **details: Any) -> None:
                run.progress((number + done) / len(chosen), **details)

            progress(0, stage=None)
            result = import_string(step.function)(Study(corpus, found, model, sample, progress))
            run.check()
            store(found, step.name, {"sample": sample.about()} | result)
    return {"version": version, "steps": [step.name for step in chosen]}
