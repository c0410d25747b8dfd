"""The stored ablation over the corpus as figures."""

from dataclasses import dataclass
from itertools import zip_longest
from statistics import fmean
from typing import Any

from django.utils.translation import gettext as _

from analysis.ablation.drawing import Cell, Scale, bars, heatmap
from analysis.figures import Figure, Table, decimal, figure, to_texts
from analysis.names import label_names
from annotator.models import Label

BARS = 20
NEGLIGIBLE = 0.005  # of the weight of a label's first marker
ROWS = 30  # of a heatmap


@dataclass
class Markers:
    result: dict[str, Any]
    labels: list[Label]
    scale: Scale
    url: str  # of the examples
    caveat: str

    def ranked(self, label: int) -> list[dict[str, Any]]:
        weights = [(marker["weight"][self.scale.number][label], marker) for marker in self.result["markers"]]
        least = NEGLIGIBLE * max([0, *(weight for weight, _marker in weights)])
        return [marker for weight, marker in sorted(weights, key=lambda pair: -pair[0]) if weight > least]

    def add(self, table: Table, marker: dict[str, Any], label: int, *cells: Any) -> int:
        title = f"{marker['lemma']} · {self.labels[label].title}"
        lead = to_texts(title, self.url, lemma=marker["lemma"], column=label, scale=self.scale.name)
        mean = marker["mean"][self.scale.number][label]
        return table.add(marker["lemma"], *cells, mean, len(marker["examples"]), marker["units"], lead=lead)

    def columns(self) -> tuple[str, ...]:
        return str(self.scale.axis), _("Texts tried"), _("Texts with it")

    def words(self, label: int) -> Figure | None:
        if not (markers := self.ranked(label)[:ROWS]):
            return None
        table = Table(_("Lemma"), *self.columns())
        rows = [self.add(table, marker, label) for marker in markers][:BARS]
        names, values, tried = ([table.rows[row][column] for row in rows] for column in range(3))
        drawn = bars(table, names, rows, values, str(self.scale.axis), [f" · n = {n}" for n in tried])
        note = _(
            "The mean fall over the n texts in which the lemma was deleted. The order leaves out each lemma's "
            "strongest text and favours those seen often, so one occurrence cannot top the list."
        )
        title = _("Which words does “{label}” rest on?").format(label=self.labels[label].title)
        return figure("markers-words", title, *drawn, note=note, caveat=self.caveat)

    def combinations(self, label: int, hidden: set[int]) -> Figure | None:
        """One that only hidden units show would give away their words and prediction."""
        found = [
            (fmean(example["drops"][self.scale.number] for example in combination["examples"]), number, combination)
            for number, combination in enumerate(self.result["combinations"])
            if combination["label"] == label and any(e["unit"] not in hidden for e in combination["examples"])
        ]
        table = Table(_("Lemmas"), str(self.scale.axis), _("Texts tried"))
        for mean, number, combination in sorted(found, reverse=True):
            name = ", ".join(combination["lemmas"])
            lead = to_texts(name, self.url, combination=number, column=label, scale=self.scale.name)
            table.add(name, round(mean, 4), len(combination["examples"]), lead=lead)
        if not (rows := list(range(len(table.rows)))[: BARS * 3 // 4]):
            return None
        names, values, tried = ([table.rows[row][column] for row in rows] for column in range(3))
        drawn = bars(table, names, rows, values, str(self.scale.axis), [f" · n = {n}" for n in tried])
        note = _(
            "The best pair and triple of the texts where this prediction rests most on a few words. "
            "They are the strongest cases, not typical ones."
        )
        title = _("Which combinations lower it most?")
        return figure("markers-combinations", title, *drawn, note=note, caveat=self.caveat)

    def by_label(self) -> Figure | None:
        rankings = [self.ranked(label) for label in range(len(self.labels))]
        owner: dict[str, tuple[int, dict[str, Any]]] = {}
        for turn in zip_longest(*rankings):
            for label, marker in enumerate(turn):
                if marker and len(owner) < max(ROWS, len(self.labels)):
                    owner.setdefault(marker["lemma"], (label, marker))
        markers = [marker for _label, marker in sorted(owner.values(), key=lambda pair: pair[0])]
        if not markers:
            return None
        table, names, cells = Table(_("Lemma"), _("Label"), *self.columns()), label_names(self.labels), {}
        for n, marker in enumerate(markers):
            for label, mean in enumerate(marker["mean"][self.scale.number]):
                hover = f"{marker['lemma']}\n{names[label]}\n{decimal(mean, 3)} · n = {len(marker['examples'])}"
                cells[n, label] = Cell(mean, hover, self.add(table, marker, label, names[label]))
        drawn = heatmap(table, [marker["lemma"] for marker in markers], names, cells, side=22)
        note = _("Each label's strongest lemmas. Above zero a lemma speaks for the label, and below it against.")
        title, caveat = _("Which marker speaks for which label?"), f"{self.caveat} {self.scale.axis}."
        return figure("markers-by-label", title, *drawn, note=note, caveat=caveat, min_width=160 + 56 * len(names))


def template_groups(groups: dict[str, Any], labels: list[Label], url: str, caveat: str) -> Figure | None:
    numbered = sorted(enumerate(groups["rows"]), key=lambda pair: -sum(map(abs, pair[1]["loss"])))
    shown = sorted(numbered[:ROWS], key=lambda pair: (pair[1]["label"], -max(pair[1]["loss"])))
    if not shown:
        return None
    place, names, cells = {number: n for n, (number, _row) in enumerate(shown)}, label_names(labels), {}
    table = Table(_("Group"), _("Label"), _("F1 lost"), _("F1 with all"), _("Templates"))
    for number, row in numbered:
        name = f"{row['label']} {row['group']}"
        for label, (loss, changed) in enumerate(zip(row["loss"], row["changed"], strict=True)):
            f1 = groups["f1"][label]
            title = _("Predictions of “{label}” that change without “{group}”").format(label=names[label], group=name)
            lead = to_texts(title, url, group=number, column=label)
            facts = (name, names[label], round(loss, 4), round(f1, 4), ", ".join(row["templates"]))
            line = table.add(*facts, lead=lead) if changed else -1
            if number in place:
                hover = f"{name}\n{names[label]}\nF1 {decimal(f1, 3)} → {decimal(f1 - loss, 3)}"
                cells[place[number], label] = Cell(loss, hover, line)
    drawn = heatmap(table, [f"{row['label']} {row['group']}" for _number, row in shown], names, cells, side=22)
    note = _(
        "The project's templates alone, with one group taken out at a time. Below zero, the group does harm. "
        "A group can touch other labels through the context that it gives to neighbouring sentences."
    )
    title = _("What F1 does the parser lose without each group of templates?")
    return figure("template-groups", title, *drawn, note=note, caveat=caveat, min_width=300 + 56 * len(names))
