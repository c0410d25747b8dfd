"""A column of many numbers, from the database straight into an array."""

from typing import Any

import numpy as np
from django.db.models import Aggregate, QuerySet, TextField


class Joined(Aggregate):
    template = "GROUP_CONCAT(%(expressions)s)"
    output_field = TextField()

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        return self.as_sql(compiler, connection, template="STRING_AGG(%(expressions)s::text, ',')")


def column(rows: QuerySet[Any], field: str = "pk") -> np.ndarray:
    """In no order. It comes as one string, which is several times quicker than a row for each number."""
    return np.fromstring(rows.aggregate(joined=Joined(field))["joined"] or "", dtype=np.int64, sep=",")
