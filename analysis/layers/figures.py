"""Probes and silhouettes by layer, as figures."""

from typing import Any

from django.utils.translation import gettext as _

from analysis.figures import Figure, Table, error_bars, figure, marker, with_interval

SHIFT = {"tuned": 0, "untuned": 0.12, "shuffled": -0.12}  # along the axis, so that intervals do not hide each other


def layer_figures(curves: dict[str, Any], frozen: int, column: int, multi: bool, caveat: str) -> list[Figure]:
    """F1 and the silhouette, then precision, recall and accuracy. `column` is a label's, or -1 for all labels."""
    folds = _("{n} folds by document or group") if curves["folded"] == "groups" else _("{n} folds by text")
    drawn = _("documents or groups") if curves["resampled"] == "groups" else _("single texts")
    intervals = _("Bars are 95% intervals from resampling {what}.").format(what=drawn)
    probes = _("A logistic regression on [CLS], {folds}.").format(folds=folds.format(n=curves["folds"]))
    on_vectors = _("Measured on the vectors, not on the map: 0 is no separation, 1 is complete.")
    if multi or column >= 0:
        on_vectors += " " + _("The texts with a label are set against those without it.")
    mean = _("mean over labels") if column < 0 else ""
    wholly = _("texts wholly right") if column < 0 else ""
    about = [
        ("f1", _("At which layer can the label be read off?"), "F1", mean, probes),
        ("silhouette", _("At which layer do the labels move apart?"), _("Silhouette"), mean * multi, on_vectors),
        ("precision", _("The probe's precision"), _("Precision"), mean, probes),
        ("recall", _("The probe's recall"), _("Recall"), mean, probes),
        ("accuracy", _("The probe's accuracy"), _("Accuracy"), wholly, probes),
    ]
    figures = []
    for number, (name, title, measure, detail, method) in enumerate(about):
        table = Table(_("Layer"), _("Series"), measure, _("Interval from"), _("Interval to"), _("Frozen"))
        traces = _traces(curves, name, column, frozen, table)
        layout = _layout(len(curves["tuned"]), frozen, f"{measure}, {detail}" if detail else measure)
        layout["height"] = 380 if number < 2 else 330
        figures.append(figure(f"layers-{name}", title, table, traces, layout, caveat=f"{method} {intervals} {caveat}"))
    return figures


def _traces(curves: dict[str, Any], measure: str, column: int, frozen: int, table: Table) -> list[dict[str, Any]]:
    names = {"tuned": _("Fine-tuned"), "untuned": _("Before fine-tuning"), "shuffled": _("Shuffled labels")}
    traces = []
    for series, (side, name) in enumerate(names.items()):
        points = []
        for layer, measures in enumerate(curves[side], 1):
            value, interval = measures[measure][column]["value"], measures[measure][column]["interval"]
            row = table.add(layer, name, value, *(interval or (None, None)), _("yes") if layer <= frozen else _("no"))
            if value is not None and (side != "untuned" or layer > frozen):  # frozen layers are the same in both
                points.append((layer, value, interval, row))
        if not points:
            continue
        layers, values, intervals, rows = zip(*points, strict=True)
        look = marker(series, 7) | ({"color": "var(--muted)"} if side == "shuffled" else {})
        hover = [f"{name}\n{_('Layer')} {layer}: {with_interval(*found)}" for layer, *found, _row in points]
        traces.append(
            {
                "name": name,
                "mode": "lines+markers",
                "x": [layer + SHIFT[side] for layer in layers],
                "y": values,
                "customdata": rows,
                "hovertext": hover,
                "marker": look,
                "line": {"color": look["color"], "width": 2 - series / 2, "dash": ["solid", "dash", "dot"][series]},
                "error_y": error_bars(values, intervals, look["color"]),
            }
        )
    return traces


def _layout(depth: int, frozen: int, measure: str) -> dict[str, Any]:
    layout: dict[str, Any] = {
        "showlegend": True,
        "xaxis": {"title": {"text": _("Layer")}, "dtick": 1, "range": [0.5, depth + 0.5], "showgrid": False},
        "yaxis": {"title": {"text": measure}},
    }
    if frozen:
        band = {"type": "rect", "x0": 0.5, "x1": frozen + 0.5, "yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
        name = {"text": _("frozen layers"), "font": {"color": "var(--muted)", "size": 11}}
        layout["shapes"] = [band | {"fillcolor": "var(--edge)", "opacity": 0.2, "line": {"width": 0}}]
        corner = {"x": 0.5, "xanchor": "left", "y": 1, "yref": "paper", "yanchor": "top", "showarrow": False}
        layout["annotations"] = [corner | name]
    return layout
