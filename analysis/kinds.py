"""What the pages call each kind of model in mlcore.model.MODELS."""

from typing import Any, NamedTuple

from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _


class Kind(NamedTuple):
    title: Any  # both are translated lazily
    description: Any


KINDS = {
    "quick": Kind(
        _("Quick model"),
        format_lazy(
            "{} {}",
            _("Logistic regression on lemmas, grammar and neighbours. Trains in seconds and needs no download."),
            _("For styles and long texts: a discriminant on words, grammar and rhythm."),
        ),
    ),
    "bert": Kind("BERT", _("A pretrained encoder, fine-tuned on the answers. Once trained, it retrains as they grow.")),
    "templates": Kind(
        _("Template rules"),
        _("Patterns of words and syntax that mark a label. They make suggestions before the first answer."),
    ),
    "paper": Kind(
        _("The paper's model"),
        format_lazy(
            "{} {}",
            _("Classifiers on template matches and word features, with settings chosen by a grid search."),
            _("For styles and long texts: a classifier on five factors of the vowel statistics."),
        ),
    ),
    "stacking": Kind(
        _("Stacking ensemble"),
        _("XGBoost, CatBoost and a random forest on TF-IDF, joined by a logistic regression. Needs no download."),
    ),
    "lstm": Kind("BiLSTM", _("A small recurrent network over frozen word vectors. Needs no download.")),
}


def described(kind: str) -> Kind:
    return KINDS.get(kind, Kind(kind, ""))
