"""How soon the workbench answers through a real server, beside matching the same draft in parses held in memory.

python -m benchmarks.workbench DATA_FOLDER
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.data import read_records
from mlcore.actions.matching import TemplateSet
from mlcore.corpus import Document, examples_of
from mlcore.records import Record, clause_entries, documents_from
from tests.server import Server

CLAUSES = 20_000
PATTERNS = [
    "по !наш ..2 мнению/словам",
    "[NOUN Nom] .. — это .. [NOUN Nom]",
    "*ость ... являться",
    "предположить/считать{agent: мы}",
    "_",
    "[VERB]{obj: *ние}",
    "~метод>0.6",
]


def seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def main(folder: Path) -> None:
    records = read_records(folder, "articles")
    documents = documents_from(records, "clause")
    corpus: list[Record] = []
    used, size = [], 0
    while size < CLAUSES:  # the articles repeat if they are too few; every fifth clause is labelled 2.1
        document = documents[len(corpus) % len(documents)]
        units = [(pieces, {"labels": [] if n % 5 else ["2.1"]}) for n, pieces in enumerate(document.units)]
        corpus.append({"text": document.text, "split": "train", "clauses": clause_entries(units)})
        used.append(Document(document.text, document.units, known_parse=document.parse))
        size += len(units)
    with TemporaryDirectory() as home:
        server, file = Server(Path(home)), Path(home, "corpus.jsonl")
        file.write_text("\n".join(map(json.dumps, corpus)), encoding="utf-8")
        server.klauza("import", "bench", file, "--preset", "actions")
        server.klauza("member", "bench", "linguist", "--role", "researcher")
        call = partial(server.call, token=server.klauza("token", "linguist").strip())
        server.start()
        try:
            while not all(job["finished"] for job in call("/api/projects/bench/jobs/")["jobs"]):
                time.sleep(1)
            url = "/api/projects/bench/templates/"
            drafts = [f"template draft\n  label: 2.1\n  match: {pattern}" for pattern in PATTERNS]
            print(f"{size} clauses; the first trial: {seconds(lambda: call(url + 'try/', {'text': drafts[0]})):.1f} s")
            start = time.perf_counter()
            while call(url + "scores/")["pending"]:
                pass
            print(f"the whole built-in set: {time.perf_counter() - start:.1f} s")
            print("pattern | searched | matches, with / without the index | first, ms | median of 5 | without, ms")
            for pattern, text in zip(PATTERNS, drafts, strict=True):
                trial = partial(call, url + "try/", {"text": text})
                first, *later = (1000 * seconds(trial) for _ in range(6))
                match = partial(TemplateSet(text).matrix, examples_of(used))
                plain, found = seconds(match), trial()
                times = map(round, (first, statistics.median(later), 1000 * plain))
                print(pattern, found["searched"], f"{found['matches']} / {match().sum()}", *times, sep=" | ")
        finally:
            server.stop()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
