"""The names of the ways to choose what to label, and of the reasons they give. The web process imports this."""

from typing import Literal, get_args

STRATEGIES = ("default", "uncertainty", "margin", "entropy", "ranked-batch", "committee", "random")
RUNS = 8  # of a simulation, unless told otherwise

Reason = Literal["markers", "likely", "uncertain", "disputed", "diverse", "random"]
REASONS: tuple[Reason, ...] = get_args(Reason)
