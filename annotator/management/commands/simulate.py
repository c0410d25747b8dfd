from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotator.formats import read
from annotator.management.base import KlauzaCommand
from mlcore.active.strategies import RUNS, STRATEGIES
from mlcore.problem import Problem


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
        from mlcore.active.simulation import simulate, trial_from

        if runs < 1:
            raise Problem("“{name}” takes a whole number from {low} to {high}.", name="--runs", low=1, high="∞")
        pool, test, scheme, names = trial_from(list(read(file)))
        report = simulate(pool, test, scheme, {}, strategy, runs=runs, progress=self.progress)
        self.print_lines([report | {"selected": [names[row] for row in report["selected"]]}])
