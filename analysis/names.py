"""Labels as a figure names them."""

from collections import Counter
from collections.abc import Sequence

from django.utils.translation import gettext as _

from annotator.models import Label


def label_names(labels: Sequence[Label]) -> list[str]:
    """All different, since an axis merges equal names. A code is shown if it is a number, or if titles repeat."""
    titles = Counter(label.title for label in labels)
    return [
        f"{label.code} {label.title}"
        if label.code != label.title and (label.code[:1].isdigit() or titles[label.title] > 1)
        else label.title
        for label in labels
    ]


def no_label() -> str:
    return _("(no label)")
