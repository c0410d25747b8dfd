"""Errors that a user can put right."""

from collections.abc import Callable
from typing import Any


class Problem(Exception):
    """Says what is wrong and what to do about it.

    The English message is kept apart from its values, so that a page can show it in the reader's
    language: `Problem("No label {code}.", code=code)`. A value may itself be a Problem.
    """

    def __init__(self, message: str, /, **values: Any) -> None:
        super().__init__(message)
        self.message = message
        self.values = values

    def __str__(self) -> str:
        return self.worded(str)

    def worded(self, translate: Callable[[str], str]) -> str:
        values = {name: v.worded(translate) if isinstance(v, Problem) else v for name, v in self.values.items()}
        return translate(self.message).format(**values)
