"""The labelling loop through a real server: how long a save, the next item and fresh suggestions take.

python -m benchmarks.loop DATA_FOLDER
"""

import json
import statistics
import sys
import tempfile
import time
import uuid
from pathlib import Path
from typing import Any

from benchmarks.server import Server
from mlcore.records import Record

LABELLED, ROUNDS = 2_000, 30


def corpus(folder: Path) -> list[Record]:
    """relations.jsonl with its first labels kept, and the unlabelled articles.jsonl."""
    records = [json.loads(line) for line in (folder / "relations.jsonl").read_bytes().splitlines()]
    kept = 0
    for clause in (clause for record in records for clause in record["clauses"]):
        kept += "labels" in clause
        if kept > LABELLED:
            clause.pop("labels", None)
    return records + [json.loads(line) for line in (folder / "articles.jsonl").read_bytes().splitlines()]


def main(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as home:
        server = Server(Path(home))
        file = Path(home) / "corpus.jsonl"
        file.write_text("".join(json.dumps(record) + "\n" for record in corpus(folder)), encoding="ascii")
        server.klauza("import", "bench", file)
        server.klauza("member", "bench", "anna", "--role", "manager")
        token = server.klauza("token", "anna").strip()
        server.start()

        def call(route: str, body: Any = None) -> Any:
            return server.call(f"/api/projects/bench/{route}", body, token)

        def wait_until_idle() -> None:
            while not all(job["finished"] for job in call("jobs/")["jobs"]):
                time.sleep(0.3)

        try:
            wait_until_idle()
            about = call("")
            cycles, delays = [], []
            item = call("queue/", {"count": 1})["items"][0]
            for turn in range(ROUNDS):
                version, began = call("")["model"], time.perf_counter()
                code = about["labels"][turn % len(about["labels"])]["code"]
                call("answers/", {"unit": item["unit"], "labels": [code], "key": str(uuid.uuid4())})
                item = call("queue/", {"count": 1})["items"][0]
                cycles.append(time.perf_counter() - began)
                while call("")["model"] == version:
                    time.sleep(0.05)
                delays.append(time.perf_counter() - began)
                wait_until_idle()
        finally:
            server.stop()
    print(f"{about['progress']['units']} clauses, {about['progress']['labelled']} labelled, {ROUNDS} answers")
    for name, seconds in (("save and get the next item", cycles), ("answer to fresh suggestions", delays)):
        print(f"{name}: median {statistics.median(seconds) * 1000:.0f} ms, worst {max(seconds) * 1000:.0f} ms")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
