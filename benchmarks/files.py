"""`klauza import` and `klauza export` on 100,000 short labelled texts, beside the least that the job could cost."""

import json
import os
import random
import sqlite3
import subprocess
import sys
import time
from argparse import ArgumentParser
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

TEXTS = 100_000


def write_texts(data: Path, target: Path) -> None:
    lines = (data / "reasoning.jsonl").read_text(encoding="utf-8").split("\n")
    words = [word for line in lines if line for word in json.loads(line)["text"].split()]
    draw = random.Random(0)
    with target.open("w", encoding="utf-8") as file:
        for number in range(TEXTS):
            record = {"id": str(number), "text": " ".join(draw.choices(words, k=14)), "labels": [draw.choice("ab")]}
            print(json.dumps(record, ensure_ascii=False), file=file)


def baseline(source: Path, home: Path) -> tuple[float, float]:
    """The standard library and one table, with no checks, splits, answers or indexes."""
    with closing(sqlite3.connect(home / "baseline.sqlite3")) as database, source.open(encoding="utf-8") as file:
        started = time.perf_counter()
        database.execute("CREATE TABLE texts (id, text, label)")
        rows = ((record["id"], record["text"], *record["labels"]) for record in map(json.loads, file))
        database.executemany("INSERT INTO texts VALUES (?, ?, ?)", rows)
        database.commit()
        imported = time.perf_counter()
        with (home / "baseline.jsonl").open("w", encoding="utf-8") as out:
            for name, text, label in database.execute("SELECT * FROM texts"):
                print(json.dumps({"id": name, "text": text, "labels": [label]}, ensure_ascii=False), file=out)
        return imported - started, time.perf_counter() - imported


def klauza(home: Path, *arguments: str | Path) -> tuple[float, float]:
    """The command's seconds, and the longest that another writer waited for the database meanwhile."""
    env = {name: value for name, value in os.environ.items() if name != "DATABASE_URL"} | {"KLAUZA_HOME": str(home)}
    path, longest, started = home / "klauza.sqlite3", 0.0, time.perf_counter()
    migrated = path.exists()
    with (home / "output").open("wb") as output:
        command = subprocess.Popen([sys.executable, "-m", "klauza", *arguments], env=env, stdout=output, stderr=output)
        while migrated and command.poll() is None:
            with closing(sqlite3.connect(path, timeout=30)) as database:
                asked = time.perf_counter()
                database.execute("BEGIN IMMEDIATE")
                longest = max(longest, time.perf_counter() - asked)
            time.sleep(0.02)
        if command.wait():
            raise SystemExit((home / "output").read_text(encoding="utf-8"))
    return time.perf_counter() - started, longest


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with reasoning.jsonl")
    with TemporaryDirectory() as folder:
        home = Path(folder)
        write_texts(parser.parse_args().data, home / "texts.jsonl")
        print("baseline: import {:.2f} s, export {:.2f} s".format(*baseline(home / "texts.jsonl", home)))
        klauza(home, "migrate")
        source = home / "texts.jsonl"
        for kind in ("jsonl", "csv", "xlsx"):
            if kind != "jsonl":
                klauza(home, "export", "jsonl", "--format", kind)
                source = (home / "output").rename(home / f"texts.{kind}")
            seconds, waited = klauza(home, "import", kind, source)
            exported, _ = klauza(home, "export", kind, "--format", kind)
            print(f"{kind}: import {seconds:.2f} s (a writer waited {waited:.2f} s at most), export {exported:.2f} s")


if __name__ == "__main__":
    main()
