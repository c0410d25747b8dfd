"""The analyses of a version, in the order in which one job runs them. A new analysis adds a line to STEPS."""

from typing import NamedTuple


class Step(NamedTuple):
    name: str  # of its stored result
    function: str  # dotted path of `function(study: analysis.inside.job.Study) -> dict`, which gives that result
    kinds: tuple[str, ...] = ()  # of the models that it suits; empty for all

    def suits(self, kind: str) -> bool:
        return not self.kinds or kind in self.kinds


STEPS = [
    Step("layers", "analysis.layers.computing.compute", ("bert",)),
    Step("markers", "analysis.ablation.corpus.compute"),
]
