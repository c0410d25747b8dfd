"""Problems as they are stored on a job and shown to a reader."""

from typing import Any

from django.utils.translation import gettext

from mlcore.problem import Problem


def stored(problem: Problem) -> dict[str, Any]:
    def plain(value: Any) -> Any:
        if isinstance(value, Problem):
            return stored(value)
        return value if isinstance(value, int | float) else str(value)

    return {"message": problem.message, "values": {name: plain(value) for name, value in problem.values.items()}}


def restored(data: dict[str, Any]) -> Problem:
    values = {name: restored(value) if isinstance(value, dict) else value for name, value in data["values"].items()}
    return Problem(data["message"], **values)


def shown(problem: Problem) -> str:
    """In the reader's language."""
    return problem.worded(gettext)
