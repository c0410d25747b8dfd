"""A clause's network for drawing, from the interactive worker, and the words that explain the drawing."""

from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from annotator.jobs.running import Run
from annotator.snapshots import corpus_of
from mlcore.corpus import Document, Example
from mlcore.language.network import network
from mlcore.problem import Problem


def of_unit(run: Run, unit: int, at: int) -> dict[str, Any]:
    """Of a unit with several sentences, only the first that ends after `at`."""
    with corpus_of(run.project) as corpus:
        if not (example := corpus.examples([unit]).get(unit)):
            raise Problem("This unit has been split or merged. Reload the page.")
        start = max(at, example.pieces[0][0])
        sentences = [sentence for sentence in example.document.parse if sentence.end > start][:1]
        return network(Example(Document(example.document.text, [example.pieces], known_parse=sentences), 0))


def of_text(run: Run, text: str, pieces: list[list[int]]) -> dict[str, Any]:
    return network(Example(Document(text, [tuple((start, end) for start, end in pieces)]), 0))


def network_words() -> dict[str, Any]:
    roles = {
        "agent": pgettext("role", "who acts"),
        "patient": pgettext("role", "what is acted on"),
        "experiencer": pgettext("role", "who perceives or feels"),
        "theme": pgettext("role", "what is described"),
        "attribute": pgettext("role", "what it is said to be"),
        "content": pgettext("role", "what is said or thought"),
        "addressee": pgettext("role", "to whom"),
        "instrument": pgettext("role", "by what means"),
        "topic": pgettext("role", "about what"),
        "place": pgettext("role", "where"),
        "time": pgettext("role", "when"),
        "source": pgettext("role", "from where or whom"),
        "goal": pgettext("role", "where to"),
        "cause": pgettext("role", "why"),
        "purpose": pgettext("role", "what for"),
        "manner": pgettext("role", "how"),
    }
    predicates = {
        "active": _("predicate"),
        "passive": _("passive predicate"),
        "copula": _("predicate with a copula"),
        "zero copula": _("zero copula"),
    }
    return {
        "roles": roles,
        "predicates": predicates,
        "outside": _("in another clause"),
        "empty": _("There are no words here."),
    }
