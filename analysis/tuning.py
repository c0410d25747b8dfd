"""What the pages say of models that learn in epochs: their curves, and the choice of encoder."""

from typing import Any

from django.utils.translation import gettext as _

from analysis.figures import Figure, Table, figure, marker
from annotator.api.jobs import standing_encoder
from annotator.models import Project
from annotator.templatetags.klauza import count
from mlcore.bert import encoders
from mlcore.bert.recipes import RECIPES


def epochs_figure(report: dict[str, Any]) -> Figure:
    """Each trace names its key of the curve in `meta`, by which the page fills it in during a training."""
    names = {
        "loss": _("Training loss"),
        "validation_loss": _("Validation loss"),
        "validation_f1": _("Validation macro-F1"),
    }
    curve, table = report.get("curve", []), Table(_("Epoch"), *names.values())
    rows = [table.add(point["epoch"], *(point[key] for key in names)) for point in curve]
    epochs: dict[str, Any] = {"mode": "lines+markers", "x": [point["epoch"] for point in curve], "customdata": rows}
    epochs["cliponaxis"] = False
    traces = [
        epochs | {"name": name, "meta": key, "y": [point[key] for point in curve], "marker": marker(series, 7)}
        for series, (key, name) in enumerate(names.items())
    ]
    layout: dict[str, Any] = {
        "height": 300,
        "showlegend": True,
        "xaxis": {"title": {"text": _("Epoch")}, "dtick": 1 + len(curve) // 15, "rangemode": "nonnegative"},
        "yaxis": {"rangemode": "tozero"},
    }
    if (best := report.get("best_epoch")) is not None:
        line = {"color": "var(--muted)", "dash": "dot", "width": 1}
        layout["shapes"] = [{"type": "line", "x0": best, "x1": best, "yref": "paper", "y0": 0, "y1": 1, "line": line}]
    note = _("The dotted line marks the epoch that was kept. F1 here is at plain thresholds, before they are tuned.")
    if curve and curve[0]["epoch"] == 0:
        note += " " + _("Epoch 0 is a regression on the frozen layers; later epochs vote together with it.")
    return figure("epochs", _("How did training go?"), table, traces, layout, note=note)


def megabytes(size: int) -> str:
    return _("{n} MB").format(n=count(round(size / 1e6)) if size >= 1e6 or not size else "< 1")


def download_note(size: int) -> str:
    return _("{size} to download").format(size=megabytes(size)) if size else _("no download needed")


def encoder_form(project: Project) -> dict[str, Any]:
    """The hub is not asked here: the page asks for the size of any other encoder when it is about to be used."""
    standing = standing_encoder(project)
    notes = {name: download_note(encoders.download_size(name)) for name in encoders.SUGGESTED}
    return {"standing": standing, "note": notes.get(standing, ""), "suggested": notes, "recipes": RECIPES}
