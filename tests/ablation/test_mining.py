from dataclasses import replace

import numpy as np
import pytest

from mlcore.actions.groups import removals
from mlcore.actions.matching import TemplateSet
from mlcore.actions.mining import mine
from mlcore.actions.notation import builtin_source
from mlcore.actions.parser import TemplateModel, builtin_parser
from mlcore.bert import markers
from mlcore.bert.deletion import without
from mlcore.bert.markers import Marker, Survey
from mlcore.corpus import Dataset, Document, examples_of
from mlcore.model import model_class
from mlcore.records import dataset_from, documents_from, scheme_from
from tests.ablation.stories import story
from tests.mlcore.bert.conftest import cache, tiny  # noqa: F401


@pytest.fixture(scope="module")
def learnt():
    records = [story(number) for number in range(12)]
    model = model_class("quick")(scheme_from(records))
    data = dataset_from(records, model.scheme)
    model.fit(data)
    return model, data


def test_each_label_is_led_by_its_marker_even_on_a_small_budget(learnt, monkeypatch):
    model, data = learnt
    monkeypatch.setattr(markers, "CHARACTERS", 40_000)
    survey = Survey(model, data.examples)
    found = survey.find_markers()
    leaders = [max(found, key=lambda marker: marker.weight[0, label]) for label in range(2)]
    assert [(marker.lemma, len(marker.drops)) for marker in leaders] == [("поскольку", 12), ("чтобы", 12)]
    assert sum(len(marker.drops) for marker in found) < sum(len(marker.places) for marker in found)
    assert all(leaders[c.label].lemma in c.lemmas for c in survey.find_combinations())


def test_one_large_drop_does_not_outweigh_a_steady_one():
    lucky, steady = (Marker("", [], [np.full((2, 1), x) for x in drops]) for drops in ([0.9, 0.01], [0.1] * 6))
    assert lucky.mean[0, 0] > steady.mean[0, 0] and lucky.weight[0, 0] < steady.weight[0, 0]


def test_markers_become_templates_that_read_and_match_their_example(learnt):
    model, data = learnt
    drafts = mine(model, data)
    assert [(d.label, d.pattern, d.precision, d.recall) for d in drafts] == [(0, "поскольку", 1, 1), (1, "чтобы", 1, 1)]
    for draft in drafts:
        templates = TemplateSet(draft.text)
        assert templates.templates[0].label == model.scheme.labels[draft.label]
        assert templates.matches(Document(templates.templates[0].examples[0], []))


def test_a_covered_marker_is_not_proposed_and_a_blind_unit_is_not_quoted(learnt):
    model, data = learnt
    [draft] = mine(model, data, "template чтобы\n label: cause\n match: поскольку", unquoted=range(len(data)))
    assert draft.text == "template чтобы-2\n  label: purpose\n  strength: strong\n  match: чтобы"


def test_nothing_is_mined_from_shuffled_labels(learnt):
    model, data = learnt
    assert mine(model, replace(data, targets=np.random.default_rng(0).permutation(data.targets))) == []


def test_muting_a_group_predicts_as_deleting_its_templates_does():
    parser = builtin_parser()
    templates = parser.templates.templates
    text = " ".join(template.examples[0] for template in templates[::6])
    examples = examples_of(documents_from([{"text": text}], "clause"))
    data = Dataset(examples, np.zeros((len(examples), 9)), np.zeros(len(examples)))
    full, found = removals(parser.scheme, builtin_source(), data)
    assert (full == parser.decide(parser.score(examples))).all()
    for removal in [removal for removal in found if (removal.predicted != full).any()][::8] or [None]:
        source = builtin_source()
        for template in templates:
            source = source.replace(template.source, "") if template.name in removal.templates else source
        lesser = TemplateModel(parser.scheme, {"templates": source})
        assert (removal.predicted == lesser.decide(lesser.score(examples))).all()


def test_bert_is_surveyed_on_clauses_in_their_context(learnt, tiny, monkeypatch):  # noqa: F811
    monkeypatch.setenv("KLAUZA_BF16", "0")
    scheme, data = learnt[0].scheme, learnt[1].take(range(24))
    model = model_class("bert")(scheme, {"encoder": tiny, "epochs": 1})
    model.fit(data)
    [marker] = [marker for marker in Survey(model, data.examples).find_markers() if marker.lemma == "поскольку"]
    examples = [data.examples[row] for row, _ in marker.places]
    changed = [without(example, [word]) for example, (_, word) in zip(examples, marker.places, strict=True)]
    falls = model.log_odds(examples) - model.log_odds(changed)
    assert abs(falls).max() > 1e-3 and np.allclose(np.array(marker.drops)[:, 1], falls, atol=1e-4)
