import json
from dataclasses import replace

import numpy as np
import pytest
from django.core.management import CommandError, call_command

from mlcore.active.simulation import labels_needed, simulate
from mlcore.problem import Problem


@pytest.fixture(scope="module")
def split(data):
    return data.take(range(48)), data.take(range(160, 240))


@pytest.fixture(scope="module")
def report(scheme, split):
    return simulate(*split, scheme, {}, runs=2)


def test_the_saving_is_read_off_the_random_curve(report):
    ours, theirs = report["curves"]["strategy"], report["curves"]["random"]
    assert report["budget"] == ours["labels"][-1] == len(set(report["selected"])) == 12
    assert theirs["labels"][-1] == 48
    goal, curve = ours["macro_f1"]["mean"][-1], theirs["macro_f1"]["mean"]
    assert not report["saving_is_lower_bound"]
    assert np.interp(report["saving"] * 12, theirs["labels"], curve) == pytest.approx(goal)
    assert all(f1 < goal for size, f1 in zip(theirs["labels"], curve, strict=True) if size < report["saving"] * 12)
    json.dumps(report, allow_nan=False)


def test_choices_depend_on_neither_the_test_set_nor_answers_not_yet_given(scheme, data, split, report):
    hidden = 1 - split[0].targets
    hidden[report["selected"]] = split[0].targets[report["selected"]]
    again = simulate(replace(split[0], targets=hidden), data.take(range(80, 120)), scheme, {}, runs=1)
    assert again["selected"] == report["selected"]


def test_a_goal_that_is_never_reached_has_no_number_of_labels():
    curve = np.array([0.2, 0.4, 0.3, 0.6])
    assert [labels_needed([10, 20, 30, 40], curve, goal) for goal in (0.1, 0.3, 0.5, 0.7)] == pytest.approx(
        [10, 15, 30 + 20 / 3, None]
    )


def test_too_few_answers_are_refused(scheme, data):
    with pytest.raises(Problem, match="there are 5"):
        simulate(data.take(range(5)), data, scheme, {})
    with pytest.raises(Problem, match="No unit of the test set"):
        simulate(data, data.take([0]), scheme, {})


def test_the_command_names_training_units_and_random_ties_with_itself(scheme, data, tmp_path, capsys):
    records = {}
    for example, targets in zip(data.examples[:60], data.targets, strict=False):
        fresh = {"id": f"d{len(records)}", "text": example.document.text, "split": "train" if records else "test"}
        [(start, end)] = example.pieces
        records.setdefault(example.document, fresh | {"clauses": []})["clauses"].append(
            {"start": start, "end": end, "labels": np.array(scheme.labels)[targets == 1].tolist()}
        )
    file = tmp_path / "texts.jsonl"
    file.write_text("\n".join(map(json.dumps, records.values())))
    call_command("simulate", file, "--runs", 1, "--strategy", "random")
    printed = json.loads(capsys.readouterr().out)
    known = [[record["id"], clause["start"]] for record in list(records.values())[1:] for clause in record["clauses"]]
    assert len(printed["selected"]) == 10
    assert all(unit in known for unit in printed["selected"])
    ours, theirs = (printed["curves"][side]["macro_f1"]["mean"] for side in ("strategy", "random"))
    assert ours == theirs[: len(ours)]
    with pytest.raises(CommandError, match="--runs"):
        call_command("simulate", file, "--runs", 0)
