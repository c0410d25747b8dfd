from argparse import ArgumentParser
from pathlib import Path
from typing import Any

import numpy as np

from annotator.formats import read
from annotator.management.base import KlauzaCommand
from mlcore.active.strategies import RUNS, STRATEGIES
from mlcore.evaluation.splits import in_test
from mlcore.problem import Problem
from mlcore.records import Record, dataset_from, entries, scheme_from


class Command(KlauzaCommand):
    help = "Replay the labelling of a file, and print as JSON how many labels a strategy saves against random choice."
    uses_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--strategy", choices=STRATEGIES, default="default")
        parser.add_argument(
            "--runs", type=int, default=RUNS, metavar="N", help=f"seeds on each side; {RUNS} by default"
        )

    def handle(self, file: Path, strategy: str, runs: int, **options: Any) -> None:
        from mlcore.active.simulation import simulate

        if runs < 1:
            raise Problem("“{name}” takes a whole number from {low} to {high}.", name="--runs", low=1, high="∞")
        records = list(read(file))
        scheme = scheme_from(records)
        data = dataset_from(records, scheme)
        units = [(record, entry) for record in records for entry in entries(record) if "labels" in entry]
        held = held_out(units, data.groups)
        pool = np.flatnonzero(~held)
        test = data.take(np.flatnonzero(held))
        report = simulate(data.take(pool), test, scheme, {}, strategy, runs=runs, progress=self.progress)
        chosen = [units[row] for row in pool[report["selected"]]]
        self.print_lines([report | {"selected": [[record["id"], entry.get("start", 0)] for record, entry in chosen]}])


def held_out(units: list[tuple[Record, Record]], groups: np.ndarray) -> np.ndarray:
    """The units marked "test", or else the groups that a project holds out; if those are all or none, a fifth."""
    from mlcore.active.verdicts import folds_or_passages

    marked = np.array([entry.get("split", record.get("split")) == "test" for record, entry in units], dtype=bool)
    if marked.any():
        return marked
    hashed = np.array([in_test(group) for group in groups], dtype=bool)
    return hashed if hashed.any() and not hashed.all() else folds_or_passages(groups, 5) == 0
