"""One text's ablation as the page shows it. A click on a figure strikes its words out, through the address's #words."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from django.utils.translation import gettext as _

from analysis.ablation.drawing import Cell, Scale, bars, heatmap, places_for
from analysis.figures import Figure, Lead, Table, decimal, figure, to_page

BARS = 15
FAINTEST = {"probability": 0.02, "log-odds": 0.2}  # full colour is never given to less, so that noise stays pale
NUMBERED = 0.2  # of full colour


def runs_of(answer: dict[str, Any], scale: Scale, typed: str) -> list[dict[str, Any]]:
    """The text in runs: words and stretches with their heat, the rest of the unit, and what is around it."""
    text, offset = (typed, 0) if "clauses" in answer else (answer["text"], answer["offset"])
    tried = {entry["start"]: entry for entry in answer["words"] + answer["stretches"]}
    largest = max([FAINTEST[scale.name], *(abs(entry[scale.key]) for entry in answer["words"])])
    places = places_for([largest])
    opening = {start: (number, end) for number, unit in enumerate(answer.get("clauses", [])) for start, end in unit}
    pieces = [piece for unit in answer.get("clauses", [answer["pieces"]]) for piece in unit]
    pieces += [(entry["start"], entry["end"]) for entry in tried.values()]
    borders = sorted({offset, offset + len(text), *(border for piece in pieces for border in piece)})
    runs, entry = [], None
    for start, end in pairwise(borders):
        run: dict[str, Any] = {"text": text[start - offset : end - offset]}
        run["own"] = any(low <= start < high for low, high in answer["pieces"])
        entry = tried.get(start) or (entry if entry and start < entry["end"] else None)
        if entry:
            drop = entry[scale.key]
            heat = min(1, abs(drop) / largest)
            run |= {"heat": round(100 * heat), "against": drop < 0, "drop": decimal(drop, places)}
            run |= {"word": "text" in entry, "number": entry["number"], "numbered": heat >= NUMBERED}
        elif not run["own"] and start in opening:
            run |= {"other": True, "number": opening[start][0]}
        runs.append(run)
    return runs


def figures_of(answer: dict[str, Any], scale: Scale, caveat: str) -> dict[str, Figure]:
    makers = {"words": _words, "combinations": _combinations, "pairs": _pairs}
    return {name: make(answer, scale, caveat) for name, make in makers.items() if answer[name]}


def _striking(numbers: Iterable[int]) -> Lead:
    return to_page("#words=" + ",".join(map(str, numbers)))


def _table(first: str, entries: list[dict[str, Any]]) -> Table:
    table = Table(first, _("Fall in probability"), _("Fall in log-odds"))
    for entry in entries:
        numbers = entry.get("numbers") or [entry["number"]]
        table.add(entry["text"], entry["drop"], entry["log_odds_drop"], lead=_striking(numbers))
    return table


def _words(answer: dict[str, Any], scale: Scale, caveat: str) -> Figure:
    words = answer["words"]
    rows = sorted(range(len(words)), key=lambda n: -abs(words[n][scale.key]))[:BARS]
    rows.sort(key=lambda n: -words[n][scale.key])
    names, values = ([words[n][key] for n in rows] for key in ("text", scale.key))
    drawn = bars(_table(_("Word"), words), names, rows, values, str(scale.axis))
    note = _("The words whose deletion changes most; the table has them all. Choose a bar to strike its word out.")
    return figure("ablation-words", _("Which words matter most?"), *drawn, note=note, caveat=caveat)


def _combinations(answer: dict[str, Any], scale: Scale, caveat: str) -> Figure:
    found = answer["combinations"]
    names, values = ([entry[key] for entry in found] for key in ("text", scale.key))
    drawn = bars(_table(_("Words"), found), names, list(range(len(found))), values, str(scale.axis))
    note = _("The best that a beam search found among the strongest words. Choose a bar to strike its words out.")
    return figure(
        "ablation-combinations", _("Which pairs and triples lower it most?"), *drawn, note=note, caveat=caveat
    )


def _pairs(answer: dict[str, Any], scale: Scale, caveat: str) -> Figure:
    words = {word["number"]: word for word in answer["words"]}
    place = {number: n for n, number in enumerate(sorted({n for pair in answer["pairs"] for n in pair["numbers"]}))}
    table, cells = Table(_("Words"), str(scale.axis), _("Sum of the two alone")), {}
    for number, n in place.items():
        name, drop = words[number]["text"], words[number][scale.key]
        cells[n, n] = Cell(drop, f"{name}\n{decimal(drop, 3)}", table.add(name, drop, None, lead=_striking([number])))
    for pair in answer["pairs"]:
        (first, second), drop = pair["numbers"], pair[scale.key]
        alone = round(words[first][scale.key] + words[second][scale.key], 4)
        hover = f"{pair['text']}\n{decimal(drop, 3)}\n{_('Sum of the two alone')}: {decimal(alone, 3)}"
        cell = Cell(drop, hover, table.add(pair["text"], drop, alone, lead=_striking(pair["numbers"])))
        cells[place[first], place[second]] = cells[place[second], place[first]] = cell
    names = [words[number]["text"] for number in place]
    note = _("A cell is the fall when both words are deleted, and the diagonal is each word alone.")
    if len(place) < len(words):
        note += " " + _("The {n} strongest words are shown.").format(n=len(place))
    drawn = heatmap(table, names, names, cells, side=28)
    title, caveat = _("What do two words do together?"), f"{caveat} {scale.axis}."
    return figure("ablation-pairs", title, *drawn, note=note, caveat=caveat, min_width=120 + 42 * len(names))
