"""A simulation's learning curves."""

from typing import Any

from django.urls import reverse
from django.utils.translation import gettext as _

from analysis.figures import Figure, Table, figure, marker, to_texts, with_interval
from analysis.learning.strategy import DESCRIBED
from analysis.versions import small_print
from annotator.models import Job
from annotator.templatetags.klauza import count


def title_of(report: dict[str, Any]) -> str:
    return (
        _("Hunt for {label}").format(label=report["hunt"]) if report["hunt"] else str(DESCRIBED[report["strategy"]][0])
    )


def figures(job: Job, report: dict[str, Any]) -> list[Figure]:
    measures = {
        "macro_f1": (_("Does the strategy learn faster than chance?"), _("Macro-F1")),
        "mean_average_precision": (_("Does its model rank the units better?"), _("Mean average precision")),
    }
    if report["hunt"]:
        measures["positives"] = (_("How many examples does the hunt find?"), _("Examples found"))
    return [curves(job, report, measure, *titles) for measure, titles in measures.items()]


def curves(job: Job, report: dict[str, Any], measure: str, title: str, axis: str) -> Figure:
    assert job.project
    url, places = reverse("simulated-texts", args=[job.project.slug, job.pk]), 0 if measure == "positives" else 2
    table = Table(_("Strategy"), _("Training units"), axis, _("Worst run"), _("Best run"))
    sides = {"strategy": title_of(report), "random": _("At random")}
    # Random selection is drawn a little beyond the point where it catches up.
    reach = 1.5 * max(report["budget"], report["random_labels"])
    bands, lines = [], []
    for series, (side, name) in enumerate(sides.items()):
        curve, look = report["curves"][side], marker(series, 6)
        every = zip(curve["labels"], *(curve[measure][part] for part in ("mean", "low", "high")), strict=True)
        points = [point for point in every if point[0] <= reach]
        sizes, means, lows, highs = map(list, zip(*points, strict=True))
        leads = [to_texts(f"{name} · {count(n)}", url, first=n) if side == "strategy" else None for n in sizes]
        band = {"x": sizes + sizes[::-1], "y": highs + lows[::-1], "fill": "toself", "fillcolor": look["color"]}
        bands.append(band | {"mode": "none", "opacity": 0.16, "hoverinfo": "skip", "showlegend": False})
        lines.append(
            {
                "name": name,
                "mode": "lines+markers",
                "x": sizes,
                "y": means,
                "marker": look,
                "line": {"dash": "dash" if series else "solid", "width": 2},
                "customdata": [table.add(name, *point, lead=lead) for point, lead in zip(points, leads, strict=True)],
                "hovertext": [
                    f"{name}, {count(n)}\n{axis}: {with_interval(y, ends, places)}" for n, y, *ends in points
                ],
            }
        )
    layout: dict[str, Any] = {
        "height": 380,
        "showlegend": True,
        "xaxis": {"title": {"text": _("Training units")}, "rangemode": "tozero", "tickformat": ",d"},
        "yaxis": {"title": {"text": axis}},
    }
    if measure == "macro_f1":
        ends = {"x0": report["budget"], "x1": report["random_labels"], "y0": report[measure], "y1": report[measure]}
        layout["shapes"] = [{"type": "line", "line": {"color": "var(--ink)", "dash": "dot", "width": 1.5}} | ends]
    runs = _("Lines are means, and bands reach from the worst run to the best. Runs: {runs}.").format(
        runs=report["runs"]
    )
    return figure(f"simulation-{measure}", title, table, bands + lines, layout, caveat=f"{runs} {small_print(report)}")
