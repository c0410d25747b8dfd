"""A measurement of agreement with its people and labels named: as tables, as figures and as JSON."""

from datetime import datetime
from typing import Any

from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from analysis.agreement.measuring import Study
from analysis.figures import Figure, Table, decimal, error_bars, figure, marker, to_texts
from analysis.names import label_names
from annotator.models import Project
from annotator.templatetags.klauza import count
from mlcore.evaluation.agreement import MOST_PEOPLE, Estimate
from mlcore.evaluation.agreement_details import NOTHING

LEFT_OUT = {
    "adjudicated": gettext_lazy("adjudications"),
    "after_seeing": gettext_lazy("given in a review, in a recheck, after an adjudication or in sight of others"),
    "model_labelled": gettext_lazy("model-labelled answers"),
    "unnamed": gettext_lazy("imported with no annotator's name"),
    "skipped": gettext_lazy("skips"),
    "withdrawn": gettext_lazy("withdrawn answers"),
    "replaced": gettext_lazy("replaced by their authors"),
    "retired_label": gettext_lazy("about retired labels only"),
    "alone": gettext_lazy("left with nobody to compare with"),
}
MOST_CONFUSED = 16  # labels in the figure


def spelt(estimate: Estimate) -> str:
    return decimal(estimate["value"]) + (f" [{ends(estimate)}]" if estimate["interval"] else "")


def ends(estimate: Estimate) -> str:
    """A dash between the ends would be lost among their minus signs."""
    return "; ".join(decimal(end) for end in estimate["interval"] or ())


def cells(estimate: Estimate) -> tuple[float | None, ...]:
    return estimate["value"], *(estimate["interval"] or (None, None))


class Shown:
    def __init__(self, project: Project, study: Study) -> None:
        self.project, self.summary = project, study.summary
        by_id = {label.pk: label for label in project.all_labels}
        self.labels = [by_id[pk] for pk in self.summary["label_ids"] if pk in by_id]
        self.names = self.summary["names"]
        self.titles = dict(enumerate(label_names(self.labels))) | {NOTHING: _("(nothing instead)")}
        self.url = reverse("agreement-texts", args=[project.slug])
        self.measured = datetime.fromisoformat(self.summary["measured"])

    def left_out(self) -> list[tuple[str, int]]:
        return [(str(why), n) for name, why in LEFT_OUT.items() if (n := self.summary["left_out"].get(name))]

    def by_label(self) -> list[dict[str, Any]]:
        rows = zip(self.labels, self.summary["labels"], strict=True)
        return [row | {"label": label, "lead": self.lead(labels=[n])} for n, (label, row) in enumerate(rows)]

    def spans(self) -> list[dict[str, Any]]:
        """Each label, and then all together."""
        spans = self.summary["spans"]
        return [*(row | {"label": self.labels[row["label"]]} for row in spans["labels"]), spans]

    def habits(self) -> list[dict[str, Any]]:
        return [
            {
                "sides": [(self.names[p], None if n == NOTHING else self.labels[n]) for p, n in ((a, x), (b, y))],
                "units": units,
                "lead": self.lead([a, b], [x, y]),
            }
            for (a, b, x, y), units in self.summary["habits"]
        ]

    def people(self) -> list[dict[str, Any]]:
        with_others = dict(zip(self.names, self.summary.get("people", ()), strict=False))
        return [row | {"cohen": with_others.get(row["annotator"])} for row in self.summary["pace"]]

    def too_many(self) -> int:
        return MOST_PEOPLE if len(self.names) > MOST_PEOPLE else 0

    def lead(self, people: list[int] | None = None, labels: list[int] | None = None) -> dict[str, str]:
        names, titles = [self.names[n] for n in people or ()], [self.titles[n] for n in labels or ()]
        parts = map(": ".join, zip(names, titles, strict=True)) if names and titles else names or titles
        asked = dict(zip(("one", "other"), names, strict=False))
        ids = [0 if n == NOTHING else self.labels[n].pk for n in labels or ()]
        return to_texts(" ≠ ".join(parts), self.url, **asked, **dict(zip(("label", "rival"), ids, strict=False)))

    def small_print(self) -> str:
        counts = {name: count(self.summary[name]) for name in ("answers", "units")}
        return _("Independent answers: {answers}; units: {units}.").format(**counts)

    def labels_figure(self) -> Figure:
        table = Table(_("Label"), _("Krippendorff's α"), _("95% from"), _("95% to"), _("Prevalence"))
        rows = [(self.titles[n], row) for n, row in enumerate(self.by_label())]
        numbers = [table.add(name, *cells(row["alpha"]), row["prevalence"], lead=row["lead"]) for name, row in rows]
        drawn = [(n, name, row["alpha"]) for n, (name, row) in zip(numbers, rows, strict=True)]
        drawn = [point for point in drawn if point[2]["value"] is not None]
        values, intervals = ([alpha[part] for *_rest, alpha in drawn] for part in ("value", "interval"))
        trace = {
            "mode": "markers",
            "x": values,
            "y": [n for n, *_rest in drawn],
            "customdata": [n for n, *_rest in drawn],
            "hovertext": [f"{name}\nα: {spelt(alpha)}" for _n, name, alpha in drawn],
            "marker": marker(0),
            "error_x": error_bars(values, intervals, marker(0)["color"]),
        }
        line = {"type": "line", "yref": "paper", "y0": 0, "y1": 1}
        dotted = {"color": "var(--muted)", "dash": "dot", "width": 1}
        layout = {
            "height": max(200, 60 + 32 * len(rows)),
            "xaxis": {"range": [min([0, *values, *(x[0] for x in intervals if x)]) - 0.04, 1.04]},
            "yaxis": {"range": [len(rows) - 0.5, -0.5], "tickvals": numbers, "ticktext": [name for name, _r in rows]},
            "shapes": [line | {"x0": x, "x1": x, "line": dotted} for x in (0, 0.667, 0.8)],
        }
        note = _("Krippendorff's α with its 95% interval. Dotted lines: chance, and the customary 0.667 and 0.8.")
        title = _("Which labels do people agree on?")
        return figure("agreement-labels", title, table, [trace], layout, note=note, caveat=self.small_print())

    def pairs_figure(self) -> Figure:
        table = Table(_("Annotator"), _("Colleague"), _("Cohen's κ"), _("95% from"), _("95% to"), _("Shared units"))
        points = []
        for pair in self.summary["pairs"]:
            one, other = pair["annotators"]
            names, kappa = (self.names[one], self.names[other]), pair["cohen"]
            row = table.add(*names, *cells(kappa), pair["units"], lead=self.lead([one, other]))
            hover = f"{names[0]} · {names[1]}\nκ: {spelt(kappa)}\n{_('Shared units')}: {count(pair['units'])}"
            points.append((one, other, max(0, kappa["value"] or 0), decimal(kappa["value"]), hover, row))
        names = self.names[:MOST_PEOPLE]
        note = _("Cohen's κ for each two people, on the units that both labelled. An empty cell has no such units.")
        title = _("Who agrees with whom?")
        look: dict[str, Any] = {"note": note, "caveat": self.small_print(), "min_width": 110 + 36 * len(names)}
        return figure("agreement-pairs", title, table, *heatmap(names, names, points, 1), **look)

    def confusions_figure(self) -> Figure | None:
        table = Table(_("Label"), _("Given instead"), _("Number of units"))
        commonest = list(dict.fromkeys(n for labels, _units in self.summary["confusions"] for n in labels))
        shown = sorted(commonest[:MOST_CONFUSED], key=lambda n: (n == NOTHING, n))
        points = []
        for (other, one), units in self.summary["confusions"]:
            lead = self.lead(labels=[one, other])
            row = table.add(self.titles[one], self.titles[other], units, lead=lead)
            if one in shown and other in shown:
                hover = f"{lead['title']}\n{_('Number of units')}: {count(units)}"
                points.append((shown.index(one), shown.index(other), units, count(units), hover, row))
        if not points:
            return None
        names = [self.titles[n] for n in shown]
        short = [
            "∅" if n == NOTHING else code if (code := self.labels[n].code)[0].isdigit() else name
            for n, name in zip(shown, names, strict=True)
        ]
        note = _("Units on which one person gave one of the two labels and another the other. ∅: nothing instead.")
        look: dict[str, Any] = {"note": note, "caveat": self.small_print(), "min_width": 160 + 30 * len(names)}
        title = _("Which labels are taken for each other?")
        return figure("agreement-confusions", title, table, *heatmap(names, short, points, points[0][2]), **look)

    def json(self) -> dict[str, Any]:
        plain = {name: self.summary[name] for name in ("measured", "units", "documents", "answers", "left_out")}
        plain["annotators"] = self.people()
        if not self.summary["units"]:
            return plain
        codes: dict[int, str | None] = {n: label.code for n, label in enumerate(self.labels)} | {NOTHING: None}
        found, names = self.summary, self.names
        return plain | {
            "resampled": found["resampled"],
            "sets": found["sets"],
            "labels": {codes[n]: row for n, row in enumerate(found["labels"])},
            "pairs": [row | {"annotators": [names[n] for n in row["annotators"]]} for row in found["pairs"]],
            "spans": found["spans"] | {"labels": [x | {"label": codes[x["label"]]} for x in found["spans"]["labels"]]},
            "confusions": [{"labels": [codes[y], codes[x]], "units": n} for (x, y), n in found["confusions"]],
            "habits": [
                {"annotators": [names[a], names[b]], "labels": [codes[x], codes[y]], "units": n}
                for (a, b, x, y), n in found["habits"]
            ],
        }


def heatmap(
    names: list[str], short: list[str], points: list[Any], top: float
) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """Symmetric. A point is two places, a shade up to `top`, its text, its hover text and its row in the table."""
    blanks = {"z": None, "text": "", "hovertext": "", "customdata": None}
    heat: dict[str, Any] = {part: [[blank] * len(names) for _name in names] for part, blank in blanks.items()}
    for one, other, *values in points:
        for part, value in zip(blanks, values, strict=True):
            heat[part][one][other] = heat[part][other][one] = value
    heat |= {"type": "heatmap", "x": names, "y": names, "zmin": 0, "zmax": top, "hoverongaps": False}
    heat |= {"colorscale": [[0, "var(--sunken)"], [1, "var(--heat)"]], "showscale": False, "xgap": 2, "ygap": 2}
    heat |= {"texttemplate": "%{text}", "textfont": {"color": "var(--ink)", "size": 12}}
    across = {"side": "top", "ticktext": short, "autotickangles": [0, -45, -90]}
    return [heat], {"height": max(240, 70 + 34 * len(names)), "xaxis": across, "yaxis": {"autorange": "reversed"}}
