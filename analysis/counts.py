"""How much is labelled, and with what."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Count, Q
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from analysis.figures import Figure, Table, decimal, figure, to_page, to_texts
from analysis.names import label_names, no_label
from analysis.texts import in_order
from annotator.models import Project, Unit
from annotator.progress import not_asked, unit_total
from annotator.schemes import ids_meaning, with_any_label
from annotator.templatetags.klauza import count

SPLITS = {"train": gettext_lazy("Training set"), "test": gettext_lazy("Test set")}
# Each stage of a unit: its title, its units, and its bar's colour and hatching.
STAGES = {
    "given": (gettext_lazy("Labelled here or imported"), Q(state="labelled", model_labelled=False), "--series-1", ""),
    "model": (gettext_lazy("Model-labelled"), Q(state="labelled", model_labelled=True), "--series-3", "/"),
    "skipped": (gettext_lazy("Only skipped"), Q(state="skipped"), "--series-2", "x"),
    "unseen": (gettext_lazy("Not seen yet"), Q(state="unseen"), "--line", ""),
}
SEEN = ["given", "model", "skipped"]


@dataclass
class Tally:
    """Counts of a project's live units."""

    stages: Counter[tuple[str, str]] = field(default_factory=Counter)  # by split and stage
    labels: Counter[tuple[str, str | None]] = field(default_factory=Counter)  # by split and code; None: none applies

    @property
    def units(self) -> int:
        return self.stages.total()

    @property
    def labelled(self) -> int:
        return sum(n for (_split, stage), n in self.stages.items() if stage in ("given", "model"))

    @property
    def model_labelled(self) -> int:
        return sum(self.stages[split, "model"] for split in SPLITS)


def tally(project: Project) -> Tally:
    counted = Tally()
    units, tested = Unit.objects.live(project), Unit.objects.live(project).filter(split="test").count()
    # What is not seen is found by subtraction, for in a large project that is nearly all.
    counted.stages.update({("train", "unseen"): unit_total(project) - tested, ("test", "unseen"): tested})
    for split, kept in not_asked([project]).filter(state=Unit.State.UNSEEN).values_list("split").annotate(Count("pk")):
        counted.stages[split, "unseen"] -= kept
    stages = {stage: Count("pk", filter=STAGES[stage][1]) for stage in SEEN}
    seen = units.filter(state__in=[Unit.State.LABELLED, Unit.State.SKIPPED])
    rows: Iterable[Any] = seen.values("split", "labels", "unknown").annotate(**stages)
    for row in rows:
        counted.stages.update({(row["split"], stage): row[stage] for stage in SEEN})
        counted.stages[row["split"], "unseen"] -= sum(row[stage] for stage in SEEN)
        for code in _codes(project, row["labels"], row["unknown"]):
            counted.labels[row["split"], code] += row["given"] + row["model"]
    return counted


def units_at(project: Project, split: str, stage: str) -> list[int]:
    return in_order(Unit.objects.live(project).filter(STAGES[stage][1], split=split))


def units_with(project: Project, split: str, code: str | None) -> list[int]:
    units = Unit.objects.live(project).filter(state=Unit.State.LABELLED, split=split)
    if code is None:
        return in_order(units.filter(~with_any_label(project.codes), unknown__isnull=True))
    return in_order(units.filter(with_any_label(ids_meaning(project, code))))


def _codes(project: Project, labels: list[int] | None, tied: list[int] | None) -> list[str | None]:
    """A unit whose answers tie is not one to which no label applies."""
    if labels is None:
        return []
    return [*project.coded(labels)] or ([] if tied else [None])


def progress_figure(project: Project, counted: Tally) -> Figure:
    table = Table(_("Part of the data"), _("Stage"), _("Number of units"))
    url = reverse("counted-texts", args=[project.slug])
    sizes = {split: size for split in SPLITS if (size := sum(counted.stages[split, stage] for stage in STAGES))}
    traces = []
    for stage, (title, _units, colour, hatching) in STAGES.items():
        found = {split: n for split in sizes if (n := counted.stages[split, stage])}
        rows = []
        for split, n in found.items():
            texts = to_texts(f"{SPLITS[split]} · {title}", url, split=split, stage=stage)
            lead = to_page(reverse("label", args=[project.slug])) if stage == "unseen" else texts
            rows.append(table.add(str(SPLITS[split]), str(title), n, lead=lead))
        shares = [n / sizes[split] for split, n in found.items()]
        bars = {
            "name": str(title),
            "y": [str(SPLITS[split]) for split in found],
            "x": shares,
            "customdata": rows,
            "hovertext": [f"{title}: {count(n)} ({decimal(100 * n / sizes[split], 0)}%)" for split, n in found.items()],
        }
        if found:
            traces.append(bars | _bars(f"var({colour})", hatching))
    layout = {
        "height": 100 + 40 * len(sizes),
        "barmode": "stack",
        "showlegend": True,
        "xaxis": {"tickformat": ".0%", "range": [0, 1]},
        "yaxis": {"autorange": "reversed", "categoryarray": [str(SPLITS[split]) for split in sizes]},
    }
    return figure("progress", _("How much is labelled?"), table, traces, layout)


def labels_figure(project: Project, counted: Tally) -> Figure:
    table = Table(_("Label"), _("Part of the data"), _("Number of units"))
    url = reverse("counted-texts", args=[project.slug])
    names: dict[str | None, str] = dict(zip(project.scheme.labels, label_names(project.labels), strict=True))
    colours: dict[str | None, str] = {label.code: label.colour for label in project.labels}
    if any(counted.labels[split, None] for split in SPLITS):
        names[None] = no_label()
    traces = []
    for (split, title), hatching in zip(SPLITS.items(), ("", "/"), strict=True):
        numbers = [counted.labels[split, code] for code in names]
        rows = [
            table.add(name, str(title), n, lead=to_texts(f"{name} · {title}", url, split=split, label=code or ""))
            for (code, name), n in zip(names.items(), numbers, strict=True)
        ]
        hover = [f"{name}\n{title}: {count(n)}" for name, n in zip(names.values(), numbers, strict=True)]
        bars = {"y": list(names.values()), "x": numbers, "customdata": rows, "hovertext": hover, "showlegend": False}
        traces.append(bars | _bars([colours.get(code, "var(--edge)") for code in names], hatching))
    totals = [sum(counted.labels[split, code] for split in SPLITS) for code in names]
    traces[-1] |= {"text": [count(n) for n in totals], "textposition": "outside", "cliponaxis": False}
    layout = {
        "height": 60 + 32 * len(names),
        "barmode": "stack",
        "xaxis": {"range": [0, 1.15 * max(1, *totals)], "tickformat": ",d", "nticks": min(6, 1 + max(totals))},
        "yaxis": {"autorange": "reversed"},
    }
    caveat = _("Solid: the training set. Hatched: the test set.")
    return figure("labels", _("How often is each label given?"), table, traces, layout, caveat=caveat)


def _bars(colour: str | list[str], hatching: str) -> dict[str, object]:
    pattern = {"shape": hatching, "solidity": 0.4, "size": 6}
    line = {"color": colour, "width": 1}
    return {"type": "bar", "orientation": "h", "marker": {"color": colour, "pattern": pattern, "line": line}}
