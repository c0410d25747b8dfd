"""How long every page, route and command takes, and how much memory the server and its workers hold.

python -m benchmarks.pages DATA_FOLDER small|clauses|texts pages|commands|server… [--home FOLDER]

A home folder that is given keeps the project, and a later run uses it again. Memory is read from Linux's /proc.
"""

import argparse
import json
import os
import re
import resource
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from benchmarks import projects
from benchmarks.server import Server, eventually
from benchmarks.walk import addresses

SLUG = "big"
API = f"/api/projects/{SLUG}/"
UNITS = {"small": 2000, "clauses": 1_000_000, "texts": 1_000_000}
LIMIT = 0.5  # seconds
TEMPLATE = "template trial\n  label: 1.1\n  match: гипотеза"
SENTENCE = "Под ритмом мы понимаем чередование ударений."


class Timing(NamedTuple):
    cpu: float
    clock: float
    queries: int
    status: int


def build(folder: Path, size: str) -> None:
    from analysis.tasks import COMPARE, FIND_SUSPECTS, MEASURE_AGREEMENT, MEASURE_OVERVIEW, MEASURE_STYLE
    from annotator.tasks import INDEX, RETRAIN

    texts = list(map(projects.cut, projects.articles(folder)))
    tasks = [MEASURE_AGREEMENT, MEASURE_OVERVIEW]
    if size == "texts":
        short = [projects.Text(text[start:end], [(0, end - start)]) for text, spans, _ in texts for start, end in spans]
        project = projects.filled(SLUG, short, UNITS[size], preset="reasoning")
    else:
        project = projects.filled(SLUG, projects.analysed(texts[: UNITS[size] // 200]), UNITS[size])
        tasks += [RETRAIN, INDEX, COMPARE, FIND_SUSPECTS, MEASURE_STYLE]
    for task in tasks:
        task.enqueue_once(project)
    for name, seconds in projects.work().items():
        print(f"job {name}: {seconds:.1f} s of CPU")


def timed(request: Callable[[], Any]) -> Timing:
    """A file counts until its first bytes."""
    from django.db import connection
    from django.test.utils import CaptureQueriesContext

    with CaptureQueriesContext(connection) as queries:
        cpu, clock = time.process_time(), time.perf_counter()
        reply = request()
        if reply.streaming:
            next(iter(reply.streaming_content), None)
        return Timing(time.process_time() - cpu, time.perf_counter() - clock, len(queries), reply.status_code)


def undone(request: Callable[[], Any]) -> Timing:
    from django.db import transaction

    with transaction.atomic():
        timing = timed(request)
        transaction.set_rollback(True)
    return timing


def changes(project: Any) -> dict[str, dict[str, Any]]:
    """The posts that people wait for, by route."""
    from annotator.models import Unit

    units, label = Unit.objects.live(project).order_by("pk"), project.labels[0]
    free, disputed = units.filter(free=1, split="train")[0], units.filter(disputed=True)[0]
    some = list(units.values_list("pk", flat=True)[:20])
    return {
        "queue/": {"count": 5},
        "answers/": {"unit": free.pk, "labels": [label.code]},
        "leases/": {"units": some},
        "suggestions/": {"units": some},
        f"units/{free.pk}/merge/": {},
        f"adjudication/{disputed.pk}/": {"labels": [label.code]},
        "adjudication/look/": {},
        "assignment/": {"overlap": 0.1},
        "assignment/documents/": {"documents": [free.document_id], "people": ["anna"]},
        "reference-lists/": {"in_queue": True},
        f"labels/{label.pk}/": {"name": "Renamed"},
        f"labels/{label.pk}/recheck/": {"scope": "given"},
        f"labels/{label.pk}/retire/": {},
        f"trash/documents/{free.document_id}/": {},
        "trash/project/": {},
        "train/": {"model": "quick"},
        "archive/": {},
    }


def pages(_: Server) -> None:
    """In this process, with no worker. Each address is asked for three times."""
    from annotator.models import Project

    project, client = Project.objects.get(slug=SLUG), projects.client_of("linguist")
    client.get("/account/")
    requests = {name: partial(client.get, address) for name, address in addresses(project).items()}
    for route, body in changes(project).items():
        requests["POST " + re.sub(r"\d+", "N", route)] = partial(client.post, API + route, body, "application/json")
    found = {name: [undone(request) for _ in range(3)] for name, request in requests.items()}
    print("address | status | queries | CPU, ms: median | clock, ms: median | CPU, ms: the first time")
    for name, runs in sorted(found.items(), key=lambda item: -sorted(item[1])[1].cpu):
        figures = [*(statistics.median(run[part] for run in runs) for part in (0, 1)), runs[0].cpu]
        print(name, runs[0].status, runs[-1].queries, *(round(1000 * x) for x in figures), sep=" | ")
    served = [sorted(runs)[1].cpu for runs in found.values() if runs[0].status < 400]
    slow = sum(cpu > LIMIT for cpu in served)
    print(f"{len(served)} served of {len(found)}; median {1000 * statistics.median(served):.0f} ms; {slow} too slow")


def commands(server: Server) -> None:
    """`train` is of the project as it is, so this part suits a small one."""
    from klauza.cli import COMMANDS

    def run(*arguments: object) -> None:
        before, clock = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
        server.klauza(*arguments)
        after, clock = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter() - clock
        cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        print(" ".join(getattr(x, "name", str(x)) for x in arguments), f"{cpu:.2f}", f"{clock:.2f}", sep=" | ")

    file = server.home / "sentence.jsonl"
    file.write_text(json.dumps({"id": "sentence", "text": SENTENCE}), encoding="ascii")
    print("command | CPU, s | clock, s")
    run("--help")
    for name in COMMANDS:
        run(name, "--help")
    run("member", SLUG, "anna")
    run("token", "anna")
    run("import", f"new-{time.time_ns()}", file)
    for name in ("export", "train", "report"):
        run(name, SLUG)
    run("predict", SLUG, file)
    run("parse", file)
    run("style", file)


def print_memory(server: Server, when: str) -> None:
    own = Path(f"/proc/{server.process.pid}")
    workers = [Path("/proc", pid) for file in own.glob("task/*/children") for pid in file.read_text().split()]
    said = []
    for process in [own, *workers]:
        name = "server" if process == own else (process / "cmdline").read_text().split("\0")[-3]
        sizes = dict(re.findall(r"(VmRSS|VmHWM):\s+(\d+)", (process / "status").read_text()))
        ticks = sum(map(int, (process / "stat").read_text().rpartition(")")[2].split()[11:13]))
        cpu = ticks / os.sysconf("SC_CLK_TCK")
        said.append(f"{name} {int(sizes['VmRSS']) // 1024} MB (peak {int(sizes['VmHWM']) // 1024}), {cpu:.1f} s")
    print(f"memory and CPU time so far, {when}: {'; '.join(said)}")


def server(running: Server) -> None:
    """What workers answer, and the time from an answer to a new model's suggestions."""
    token = running.klauza("token", "linguist").strip()

    def call(route: str, body: Any = None) -> Any:
        return running.call(API + route, body, token)

    def seconds(action: Callable[[], Any]) -> str:
        began = time.perf_counter()
        action()
        return f"{time.perf_counter() - began:.2f} s"

    def answer_and_wait() -> None:
        version, began = call("")["model"], time.perf_counter()
        call("answers/", {"unit": call("queue/", {})["items"][0]["unit"], "labels": ["2.1"]})
        while call("")["model"] == version:
            time.sleep(min(1, (time.perf_counter() - began) / 20))

    running.start()
    try:
        time.sleep(10)  # the workers load
        print_memory(running, "at the start")
        for turn in ("first", "second"):
            eventually(lambda: all(job["finished"] for job in call("jobs/")["jobs"]), 3600)
            print(f"from the {turn} answer to fresh suggestions: {seconds(answer_and_wait)}")
            print_memory(running, "after it")
        item = call("queue/", {})["items"][0]
        asked = {
            "search/?q=%D0%B8": None,
            "counts/": None,
            f"documents/{item['document']['id']}/article/": None,
            f"units/{item['unit']}/network/": None,
            f"style/{item['document']['id']}/": None,
            "predict/": {"text": SENTENCE},
            "ablation/": {"text": SENTENCE},
            "templates/try/": {"text": TEMPLATE},
        }
        for route, body in asked.items():
            print(route, "first and second:", *(seconds(partial(call, route, body)) for _ in range(2)))
        print_memory(running, "after these")
    finally:
        running.stop()


def main() -> None:
    parts = {part.__name__: part for part in (pages, commands, server)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("size", choices=UNITS)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--home", type=Path)
    arguments = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    with TemporaryDirectory() as temporary:
        projects.open_home(home := arguments.home or Path(temporary))
        from annotator.models import Project

        if not Project.objects.filter(slug=SLUG).exists():
            build(arguments.folder, arguments.size)
        for name in arguments.parts:
            parts[name](Server(home))


if __name__ == "__main__":
    main()
