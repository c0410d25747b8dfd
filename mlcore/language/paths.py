"""The files that an administrator names in the environment. Nothing is ever downloaded in their place."""

import os
from pathlib import Path

from mlcore.problem import Problem


def configured_file(variable: str) -> Path:
    if not os.environ.get(variable):
        raise Problem("The chosen analyser needs a file. Set {variable} to its path.", variable=variable)
    path = Path(os.environ[variable]).expanduser().absolute()
    if not path.is_file():
        raise Problem("{variable} names {path}, which is not a file. Correct the path.", variable=variable, path=path)
    return path
