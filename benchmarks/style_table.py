"""Fits the table behind `klauza style` on styles.jsonl and writes it into the package.

python -m benchmarks.style_table DATA_FOLDER
"""

from pathlib import Path

import numpy as np

from benchmarks.data import read_records, run_parts
from mlcore.corpus import Scheme
from mlcore.model import STYLES
from mlcore.records import dataset_from
from mlcore.style.models import HabitModel
from mlcore.style.reading import TABLE
from mlcore.style.vowels import Statistics


def table(folder: Path) -> None:
    """Beside the weights go each style's quartiles of the parameters, which the page draws."""
    records = read_records(folder, "styles")
    model = HabitModel(Scheme(STYLES, False, "text"))
    model.fit(dataset_from(records, model.scheme))
    found = {
        style: [Statistics.of(record["text"]).parameters() for record in records if record["labels"] == [style]]
        for style in STYLES
    }
    model.report["quartiles"] = quartiles = {
        name: {s: np.quantile([text[name] for text in found[s]], [0.25, 0.5, 0.75]).round(1).tolist() for s in STYLES}
        for name in ("chi2", "chi2_corrected", "c", "D", "RC")
    }
    model.save(TABLE)
    for name, by_style in quartiles.items():
        print(name, by_style)


if __name__ == "__main__":
    run_parts(__doc__, table)
