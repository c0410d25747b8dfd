"""Real exports of doccano and Label Studio through `klauza import` and `export`: python -m benchmarks.exchange FOLDER.

The folder holds doccano/, label-studio/ and expected.json, a list of texts with each annotator's `labels` and `spans`.
A file's name starts with "classification" or "spans". Label Studio numbers the annotators in alphabetical order.
Each file is then sent round through our own exports for both tools, and compared again.
"""

import io
import json
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from mlcore.records import Record

Answers = dict[tuple[str, str], tuple[list[str], list[tuple[int, int, str]]]]


def expected_answers(expected: list[Record], path: Path, numbered: bool) -> Answers:
    people = sorted({name for item in expected for name in item["labels"]})
    answers = {}
    for item in expected:
        for name, labels in item["labels"].items():
            spans = item["spans"][name] if path.name.startswith("spans") else []
            marked = sorted((span["start"], span["end"], span["label"]) for span in spans)
            labels = sorted({label for _, _, label in marked} or labels)
            answers[item["text"], str(people.index(name) + 1) if numbered else name] = labels, marked
    return answers


def found_answers(records: list[Record]) -> Answers:
    return {
        (record["text"], answer["annotator"]): (
            sorted(answer["labels"]),
            sorted((span["start"], span["end"], span["label"]) for span in answer.get("spans", ())),
        )
        for record in records
        for answer in record.get("answers", ())
        if "labels" in answer
    }


def klauza(*arguments: str | Path) -> str:
    from django.core.management import call_command

    call_command(*map(str, arguments), stdout=(output := io.StringIO()))
    return output.getvalue()


def check(project: str, files: list[Path], expected: list[Record], wanted: Answers) -> tuple[bool, str]:
    klauza("import", project, *files)
    records = [json.loads(line) for line in klauza("export", project).split("\n") if line]
    sources = {item["text"]: item["source"] for item in expected}
    texts = [record["text"] for record in records if record["meta"] == {"source": sources.get(record["text"])}]
    found = found_answers(records)
    skips = sum("skipped" in answer for record in records for answer in record.get("answers", ()))
    right = found == wanted and len(set(texts)) == len(records)
    return (
        right,
        f"{len(records)} texts, {len(found)} answers, {sum(len(s) for _, s in found.values())} spans, {skips} skips",
    )


def main(folder: Path, home: Path) -> None:
    os.environ.pop("DATABASE_URL", None)
    os.environ.update(KLAUZA_HOME=str(home), DJANGO_SETTINGS_MODULE="klauza.settings")
    import django

    django.setup()
    expected = json.loads((folder / "expected.json").read_bytes())
    paths, wrong = sorted([*folder.glob("doccano/*"), *folder.glob("label-studio/*")]), 0
    for number, path in enumerate(paths):
        wanted = expected_answers(expected, path, numbered=path.parent.name == "label-studio")
        results = [check(f"p{number}", sorted(path.iterdir()) if path.is_dir() else [path], expected, wanted)]
        for tool in ("doccano", "label-studio"):
            (home / "export").write_bytes(klauza("export", f"p{number}", "--format", tool).encode())
            results.append(check(f"p{number}-{tool}", [home / "export"], expected, wanted))
        right = results[0][0] and len(set(results)) == 1
        wrong += not right
        print(f"{path.relative_to(folder)}: {results[0][1]}: {'as expected' if right else f'WRONG {results}'}")
    print(f"{len(paths) - wrong} of {len(paths)} read as expected")
    sys.exit(bool(wrong or not paths))


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]), Path(temporary))
