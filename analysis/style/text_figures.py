"""The figures of one text, from what `jobs.of_text` found."""

from typing import Any, NamedTuple

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from analysis.figures import COLOURS, Figure, Table, decimal, error_bars, figure, marker
from annotator.presets import STYLES

Found = dict[str, Any]


class Ranges(NamedTuple):
    title: Any
    note: Any
    by_style: list[tuple[float, float | None]]  # in the order of STYLES; None for no upper end


PAPER = {
    "chi2_corrected": Ranges(
        gettext_lazy("Where does its χ² fall?"),
        gettext_lazy("The dashed line is the raw value, which chance inflates in a short text. The band is 95%."),
        [(2000, 2400), (2000, 6000), (6000, 12_000), (4000, 12_000), (10_000, 30_000), (4000, 12_000)],
    ),
    "c": Ranges(
        gettext_lazy("Where does its c fall?"),
        gettext_lazy("c is high where the triples differ from one part of the text to another."),
        [(1.5, 5), (1.5, 5), (1.5, 5), (1.5, 5), (5, 38), (0.3, 3)],
    ),
    "D": Ranges(
        gettext_lazy("Where does its D fall?"),
        gettext_lazy("D grows when a rare vowel is rarer still, or comes in bursts."),
        [(0, 124), (0, 124), (0, 124), (0, 124), (124, None), (124, 124)],
    ),
    "RC": Ranges(
        gettext_lazy("Where does its RC fall?"),
        gettext_lazy("RC, in per cent, is how far the displacement bends. In texts shorter than a book it is noisy."),
        [(12, 12), (0, 12), (12, 24), (0, 12), (24, None), (12, 24)],
    ),
}


def range_figures(found: Found) -> list[Figure]:
    return [_range_figure(found, name, ranges) for name, ranges in PAPER.items()]


def _range_figure(found: Found, name: str, ranges: Ranges) -> Figure:
    titles, value = [_(style.name) for style in STYLES], found[name]
    quartiles = [found["details"]["quartiles"][name][style.code] for style in STYLES]
    table = Table(_("Style"), _("Paper: from"), _("Paper: to"), _("Lower quartile"), _("Median"), _("Upper quartile"))
    for title, ends, ours in zip(titles, ranges.by_style, quartiles, strict=True):
        table.add(title, *ends, *ours)
    table.add(_("This text"), None, None, None, value, None)
    marked = [(value, _("This text"), "solid")]
    marked += [(found["chi2"], _("Uncorrected"), "dash")] if name == "chi2_corrected" else []
    right = 1.05 * max(*(x for x, *_rest in marked), *(q[2] for q in quartiles), *(x or 0 for _x, x in ranges.by_style))
    least = right / 100
    bars: dict[str, Any] = {"type": "bar", "orientation": "h", "name": _("The paper's range"), "width": 0.6}
    bars |= {"y": list(range(len(titles))), "base": [low - least / 2 * (low == high) for low, high in ranges.by_style]}
    bars |= {"x": [max(least, (high or right) - low) for low, high in ranges.by_style]}
    bars |= {"marker": {"color": "var(--heat)", "opacity": 0.45}}
    bars |= {"hovertext": [f"{low:g} … {high or '∞'}" for low, high in ranges.by_style]}
    medians = [median for _low, median, _high in quartiles]
    points: dict[str, Any] = {
        "type": "scatter",
        "mode": "markers",
        "name": _("Middle half of reference texts"),
        "marker": marker(0, 7),
    }
    points |= {"x": medians, "y": bars["y"], "error_x": error_bars(medians, [q[::2] for q in quartiles], COLOURS[0])}
    points |= {"hovertext": [" – ".join(decimal(x, 1) for x in q) for q in quartiles]}
    lines = [
        {"type": "scatter", "mode": "lines", "name": title, "x": [x, x], "y": [-0.5, len(titles) - 0.5]}
        | {"line": {"color": COLOURS[1], "dash": dash, "width": 2}, "hovertext": decimal(x, 1)}
        for x, title, dash in marked
    ]
    layout: dict[str, Any] = {
        "height": 330,
        "xaxis": {"range": [min(0, 1.1 * value), right], "tickformat": ",~r"},
        "yaxis": {"tickvals": bars["y"], "ticktext": titles, "range": [len(titles) - 0.5, -0.5], "showgrid": False},
    }
    if name == "chi2_corrected":
        low, high = found["chi2_interval"]
        band = {"type": "rect", "x0": low, "x1": high, "yref": "paper", "y0": 0, "y1": 1, "line": {"width": 0}}
        layout["shapes"] = [band | {"fillcolor": COLOURS[1], "opacity": 0.15}]
    return figure(f"range-{name}", str(ranges.title), table, [bars, points, *lines], layout, note=str(ranges.note))


def detail_figures(found: Found) -> list[Figure]:
    return [draw(found) for draw in (_walk, _displacement, _deviation, _triples)]


def _filled(rows: list[list[Any]], *columns: str) -> Table:
    table = Table(*columns)
    for row in rows:
        table.add(*row)
    return table


def _axes(across: str, up: str, **more: Any) -> dict[str, Any]:
    return {"xaxis": {"title": {"text": across}} | more, "yaxis": {"title": {"text": up}} | more}


def _walk(found: Found) -> Figure:
    rows = found["details"]["walk"]
    steps, x, y = zip(*rows, strict=True)
    path: dict[str, Any] = {
        "type": "scatter",
        "mode": "lines",
        "x": x,
        "y": y,
        "line": {"color": COLOURS[0], "width": 1},
    }
    path |= {"hovertext": list(map(str, steps)), "showlegend": False}
    start = {"type": "scatter", "mode": "markers", "x": [0], "y": [0], "marker": marker(1, 11)}
    return figure(
        "walk",
        _("Where do its vowels walk?"),
        _filled(rows, _("Vowels read"), "x", "y"),
        [path, start | {"name": _("Start and finish"), "hoverinfo": "name"}],
        {"yaxis": {"scaleanchor": "x"}},
        note=_("Each vowel is a step in a direction of its own. The rarer the vowel, the longer the step."),
    )


def _displacement(found: Found) -> Figure:
    rows = found["details"]["displacement"]
    lags, measured, line, parabola = zip(*rows, strict=True)
    names = [_("Measured"), _("Line, 4Dt"), _("Parabola")]
    curve = {"type": "scatter", "mode": "lines", "x": lags, "hoverinfo": "x+y"}
    traces = [
        curve | {"name": names[0], "y": measured, "mode": "markers", "marker": marker(0, 6)},
        curve | {"name": names[1], "y": line, "line": {"color": COLOURS[1]}},
        curve | {"name": names[2], "y": parabola, "line": {"color": COLOURS[2], "dash": "dash"}},
    ]
    return figure(
        "displacement",
        _("Does the walk spread like diffusion?"),
        _filled(rows, _("Lag, in vowels"), *names),
        traces,
        _axes(_("Lag, in vowels"), _("Mean squared displacement"), rangemode="tozero", tickformat=",~r"),
        note=_("Independent vowels would follow the line, whose slope gives D. The parabola's bend gives RC."),
    )


def _deviation(found: Found) -> Figure:
    rows = [[*row, found["c"] / row[0] ** 0.5] for row in found["details"]["deviations"]]
    lengths, _counts, deviations, fitted = zip(*rows, strict=True)
    curve = {"type": "scatter", "x": lengths, "hoverinfo": "x+y"}
    traces = [
        curve | {"name": _("Measured"), "y": deviations, "mode": "markers", "marker": marker(0)},
        curve | {"name": "c/√n", "y": fitted, "mode": "lines", "line": {"color": COLOURS[1]}},
    ]
    across, up = _("Fragment length n, in vowels"), _("Deviation of χ²/n")
    layout = _axes(across, up, rangemode="tozero")
    layout["xaxis"] |= {"type": "log", "tickvals": lengths, "tickformat": ",d"}
    return figure(
        "deviation",
        _("How fast does χ² settle as fragments grow?"),
        _filled(rows, across, _("Fragments"), up, "c/√n"),
        traces,
        layout,
        note=_("A length is measured if the text holds at least four such fragments."),
    )


def _triples(found: Found) -> Figure:
    triples = found["details"]["triples"]
    rows = [[t["triple"], t["observed"], t["expected"], t["contribution"]] for t in triples]
    traces = []
    for series, (name, more) in enumerate([(_("More than expected"), True), (_("Fewer than expected"), False)]):
        own = [t for t in triples if (t["observed"] > t["expected"]) == more]
        traces.append(
            {"type": "bar", "orientation": "h", "name": name, "marker": {"color": COLOURS[series]}}
            | {"y": [t["triple"] for t in own], "x": [t["contribution"] for t in own], "hoverinfo": "x+y"}
            | {"text": [f"{t['observed']} / {decimal(t['expected'], 1)}" for t in own]}
            | {"textposition": "outside", "cliponaxis": False, "constraintext": "none"}
        )
    layout = {
        "barmode": "overlay",
        "xaxis": {"title": {"text": _("Contribution to χ²")}, "range": [0, 1.25 * triples[0]["contribution"] + 1]},
        "yaxis": {"categoryarray": [t["triple"] for t in triples], "autorange": "reversed"},
    }
    return figure(
        "triples",
        _("Which triples add most to χ²?"),
        _filled(rows, _("Triple"), _("Observed"), _("Expected"), _("Contribution to χ²")),
        traces,
        layout,
        note=_("Beside each bar: how often the three vowels follow each other, and how often they would by chance."),
    )
