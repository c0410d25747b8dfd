"""The report of a model version: one HTML file that needs nothing else."""

import json
import re
from importlib.metadata import version as installed
from pathlib import Path
from typing import Any

from django.contrib.staticfiles import finders
from django.template.loader import render_to_string
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from analysis import counts
from analysis.agreement.measuring import reported
from analysis.agreement.showing import Shown
from analysis.curve import curve_figure
from analysis.figures import Figure
from analysis.quality import quality_figures
from analysis.report.scores import tables
from analysis.tuning import epochs_figure
from analysis.versions import saved
from annotator.models import ModelVersion, Project
from annotator.progress import document_total

STYLES = ["css/base.css", "css/analysis.css", "css/agreement.css", "css/report.css"]
DRAWN = ["name", "title", "note", "caveat", "traces", "layout", "min_width"]


def report(project: Project, version: ModelVersion) -> str:
    """In the active language. It holds no text of the corpus."""
    about = saved(version)
    training = about.get("report", {})
    agreement = Shown(project, reported(project, until=version.snapshot["last_answer"]))
    plain = {name: value for name, value in training.items() if not isinstance(value, list | dict)}
    learning = [epochs_figure(training) if training.get("curve") else None, curve_figure(project, until=version.pk)]
    shared = agreement.summary["units"]
    context = {
        "project": project,
        "version": version,
        "made": timezone.now(),
        "klauza": installed("klauza"),
        "LANGUAGE_CODE": translation.get_language(),
        **corpus(project),
        "shown": agreement,
        "agreement": drawn([agreement.pairs_figure(), agreement.confusions_figure()] if shared else []),
        **(tables(project, version, about) if version.scores else {}),
        "quality": drawn([*quality_figures(project, version), *learning]),
        "settings": [(name, json.dumps(x, ensure_ascii=False)) for name, x in (version.settings | plain).items()],
        "styles": re.sub(r"@font-face \{.*\}", "", "".join(map(asset, STYLES))),
        "plotly": asset("plotly/plotly.min.js"),
        "script": script(),
    }
    return render_to_string("report/report.html", context)


def asset(name: str) -> str:
    return Path(str(finders.find(name))).read_text(encoding="utf-8")


def script() -> str:
    """The pages' own drawing code as one module, told that Plotly is loaded already."""
    parts = [asset("js/figures/plot.js"), "loading = window.Plotly;", asset("js/figures/report.js")]
    return re.sub(r"(?m)^import .*", "", "\n".join(parts))


def drawn(figures: list[Figure | None]) -> list[Figure]:
    """Without what leads back to the server."""
    inviting, plain = _("The diagonal is recall. Choose a cell to read its texts."), _("The diagonal is recall.")
    kept = [{part: figure[part] for part in DRAWN} for figure in figures if figure]
    return [figure | {"note": figure["note"].replace(inviting, plain)} for figure in kept]


def corpus(project: Project) -> dict[str, Any]:
    tally = counts.tally(project)
    stages = [
        (title, [tally.stages[x, stage] for x in counts.SPLITS]) for stage, (title, *_look) in counts.STAGES.items()
    ]
    named = {label.code: label for label in project.labels} | {None: None}
    labels = [(label, [tally.labels[x, code] for x in counts.SPLITS]) for code, label in named.items()]
    return {
        "documents": document_total(project),
        "tally": tally,
        "splits": counts.SPLITS.values(),
        "stages": [(title, sizes) for title, sizes in stages if any(sizes)],
        "labels": [(label, sizes) for label, sizes in labels if label or any(sizes)],
    }
