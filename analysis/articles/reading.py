"""A text with its labels and markers, laid out by the interactive worker."""

import json
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np

from analysis.articles.prose import owners, paragraphs, quoted, stretches
from annotator.jobs.running import Run
from annotator.models import Project, Unit
from annotator.snapshots import corpus_of
from annotator.suggestions import coded_scores
from annotator.versions import loaded
from mlcore.actions.matching import TemplateSet
from mlcore.actions.parser import TemplateModel, builtin_parser
from mlcore.corpus import Example, examples_of
from mlcore.language.parse import Sentence, Token
from mlcore.prediction import predicted_entries
from mlcore.problem import Problem
from mlcore.records import PARSE, Record, clause_entries, documents_from

SHOWN_TEMPLATES = 30
SHOWN_CHARACTERS = 300_000  # of one page; only a whole-text unit can be longer


def of_text(run: Run, record: Record, parse: str) -> dict[str, Any]:
    """By the built-in parser. `parse` is the one that came with the text, if any, in hexadecimal.

    The result's `record` is what `klauza parse` prints, as a string, which keeps its keys' order.
    """
    parser = builtin_parser()
    [document] = documents_from([record | {PARSE: bytes.fromhex(parse)} if parse else record], "clause")
    examples = examples_of([document])
    entries = predicted_entries(parser, examples)
    parsed = record | {"clauses": clause_entries(zip(document.units, entries, strict=True))}
    return laid_out(examples, entries, parser.templates) | {"record": json.dumps(parsed, ensure_ascii=False)}


def of_document(run: Run, units: list[int], hidden: list[int], source: str) -> dict[str, Any]:
    """These units of one document, labelled by the source: "templates", "model" or "answers"."""
    project, withheld = run.project, set(hidden)
    parser = TemplateModel(project.scheme, {"templates": project.template_source})
    with corpus_of(project) as corpus:
        examples = corpus.examples(units)
        shown = {unit: example for unit, example in examples.items() if unit not in withheld}
        if source == "answers":
            entries = _answers(project, list(shown))
        elif source == "model":
            entries = _by_model(project, list(shown.values()))
        else:
            entries = predicted_entries(parser, list(shown.values()))
        entry_of = dict(zip(shown, entries, strict=True))
        every = [{"id": unit} | entry_of.get(unit, {"labels": None, "hidden": True}) for unit in examples]
        return laid_out(list(examples.values()), every, parser.templates)


def _answers(project: Project, units: list[int]) -> list[dict[str, Any]]:
    labels = dict(Unit.objects.filter(pk__in=units).values_list("pk", "labels"))
    return [{"labels": None if (ids := labels[unit]) is None else project.coded(ids)} for unit in units]


def _by_model(project: Project, examples: list[Example]) -> list[dict[str, Any]]:
    if project.version is None:
        raise Problem("There is no model yet. Label some units first.")
    if not examples:
        return []
    model, ids = loaded(project.version.folder), project.version.label_ids
    scores = model.score(examples)
    predicted = model.decide(scores)
    return [
        {
            "labels": project.coded([ids[column] for column in np.flatnonzero(chosen)]),
            "scores": coded_scores(project, zip(ids, row, strict=True)),
            "marked": [int(start) for start, _ in words],
        }
        for row, chosen, words in zip(scores.tolist(), predicted, model.evidence(examples, predicted), strict=True)
    ]


def laid_out(examples: Sequence[Example], entries: Sequence[dict[str, Any]], templates: TemplateSet) -> dict[str, Any]:
    """`units` are the entries with the templates behind them. `paragraphs` are lists of runs, a unit's or a gap's."""
    if not examples:
        return {"units": [], "paragraphs": [], "cut": False}
    document = examples[0].document
    found, owner = templates.found(document), owners([example.pieces for example in examples])
    low, high = examples[0].pieces[0][0], max(example.pieces[-1][1] for example in examples)
    sentences = [sentence for sentence in document.parse if sentence.start < high and low < sentence.end]
    cut = len(examples) == 1 and high - low > SHOWN_CHARACTERS
    sentences = [sentence for sentence in sentences if not cut or sentence.start < low + SHOWN_CHARACTERS]
    tokens = {token.start: token for sentence in sentences for token in sentence.tokens}
    marked: set[int] = set()
    units = []
    for position, (example, entry) in enumerate(zip(examples, entries, strict=True)):
        words: dict[int, list[Token]] = {}
        for _, number, start, _ in [] if entry.get("hidden") else found.around(example.pieces).tolist():
            holder = owner(start)
            if start in tokens and holder is not None and not entries[holder].get("hidden"):
                words.setdefault(number, []).append(tokens[start])
                if holder == position and templates.templates[number].label in (entry["labels"] or ()):
                    marked.add(start)
        marked.update(entry.get("marked", ()))
        behind = [
            {"name": (t := templates.templates[n]).name, "label": t.label, "words": quoted(document.text, said)}
            for n, said in list(words.items())[:SHOWN_TEMPLATES]
        ]
        units.append(
            {key: entry[key] for key in ("id", "labels", "scores", "hidden") if key in entry} | {"templates": behind}
        )

    def runs(sentence: Sentence) -> list[dict[str, Any]]:
        # Counted from 1, since a space between two units gets False.
        keys = [(False if (n := owner(t.start)) is None else n + 1, t.start in marked) for t in sentence.tokens]
        parts = groupby(stretches(document.text, sentence.tokens, keys), lambda part: part[1][0])
        return [
            {
                "unit": number - 1 if number else None,
                "at": sentence.start,
                "parts": [[text, key[1]] for text, key in run],
            }
            for number, run in parts
        ]

    space = {"unit": None, "at": None, "parts": [[" ", False]]}
    laid = [
        [run for sentence in paragraph for run in (space, *runs(sentence))][1:]
        for paragraph in paragraphs(document.text, sentences)
    ]
    return {"units": units, "paragraphs": laid, "cut": cut}
