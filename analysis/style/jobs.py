"""What workers compute for the style pages."""

import re
from typing import Any

import numpy as np

from analysis.style.corpus import COLUMNS, table_file
from annotator import problems
from annotator.jobs.running import Run
from annotator.model_files import remove_earlier
from annotator.models import Document
from mlcore.batching import by_size
from mlcore.style.reading import builtin_model, verdict
from mlcore.style.vowels import FEWEST, VOWELS, Statistics

WALK_POINTS = 1500
TRIPLES_SHOWN = 15
CHARACTERS_AT_ONCE = 2_000_000
DOCUMENTS_AT_ONCE = 2000
YEAR = re.compile(r"(?<!\d)[12]\d{3}(?!\d)")


def of_text(run: Run, text: str = "", document: int | None = None) -> dict[str, Any]:
    """What `klauza style` prints, and under "details" what the figures need."""
    if document is not None:
        text = Document.objects.of(run.project).values_list("text", flat=True).filter(pk=document).first() or ""
    statistics, judged = Statistics.of(text), verdict(text)
    warning = judged["warning"] and problems.stored(judged["warning"])
    details = _details(statistics) if len(statistics.vowels) >= FEWEST else None
    return statistics.parameters() | judged | {"warning": warning, "details": details}


def _details(statistics: Statistics) -> dict[str, Any]:
    walk = statistics.walk
    kept = np.unique(np.linspace(0, len(walk.points) - 1, WALK_POINTS).astype(int))
    return {
        "walk": [[int(n * walk.lags[0]), round(walk.points[n].real, 1), round(walk.points[n].imag, 1)] for n in kept],
        "displacement": np.column_stack(
            [walk.lags, walk.displacement, walk.slope * walk.lags, np.polyval([*walk.parabola, 0], walk.lags)]
        ).tolist(),
        "deviations": statistics.deviations,
        "triples": [
            {
                "triple": "".join(VOWELS[place] for place in np.unravel_index(number, (9, 9, 9))),
                "observed": int(statistics.observed[number]),
                "expected": float(statistics.expected[number]),
                "contribution": float(statistics.contributions[number]),
            }
            for number in np.argsort(-statistics.contributions, kind="stable")[:TRIPLES_SHOWN]
        ],
        "quartiles": builtin_model().report["quartiles"],
    }


def year_of(meta: dict[str, Any]) -> int | None:
    given = {name.lower(): value for name, value in meta.items()}
    found = YEAR.search(" ".join(str(given.get(name, "")) for name in ("year", "год", "date", "дата")))
    return int(found[0]) if found else None


def measure(run: Run) -> None:
    """The parameters of every document go to a file, a few documents at a time."""
    documents = Document.objects.of(run.project).order_by("pk")
    listed = np.array(documents.values_list("pk", "length"), dtype=np.int64).reshape(-1, 2)
    ids, table = listed[:, 0], np.full((len(listed), len(COLUMNS)), np.nan)
    for rows in by_size(range(len(ids)), listed[:, 1].tolist().__getitem__, CHARACTERS_AT_ONCE, DOCUMENTS_AT_ONCE):
        run.progress(rows[0] / len(ids))
        for pk, text, meta in documents.filter(pk__in=ids[rows].tolist()).values_list("pk", "text", "meta"):
            found = Statistics.of(text).parameters()
            found |= found["frequencies"] | {"year": year_of(meta)}
            table[np.searchsorted(ids, pk)] = [found[name] for name in COLUMNS]
    path = table_file(run.job)
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savez(path, ids=ids, table=table)
    with run.publishing() as result:
        result["documents"] = len(ids)
    remove_earlier(path)
