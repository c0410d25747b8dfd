"""Problems as they are stored on a job and shown to a reader."""

from typing import Any

from django.utils.translation import gettext

from mlcore.problem import Problem


class Outage(Problem):
    """The fault is the server's, and the same request may succeed later."""


def stored(problem: Problem) -> dict[str, Any]:
    def plain(value: Any) -> Any:
        if isinstance(value, Problem):
            return stored(value)
        if isinstance(value, int | float):
            return value
        return str(value).replace("\0", "?").encode(errors="replace").decode()  # PostgreSQL takes only sound text

    values = {name: plain(value) for name, value in problem.values.items()}
    return {"message": problem.message, "values": values} | ({"outage": True} if isinstance(problem, Outage) else {})


def restored(data: dict[str, Any]) -> Problem:
    values = {name: restored(value) if isinstance(value, dict) else value for name, value in data["values"].items()}
    return (Outage if data.get("outage") else Problem)(data["message"], **values)


def shown(problem: Problem) -> str:
    """In the reader's language."""
    return problem.worded(gettext)
