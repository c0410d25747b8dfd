"""A server and rigged workers, as real processes, and the means to watch them."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
import uuid
from contextlib import closing
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import psycopg
import pytest

from tests.server import Server, eventually

RIGGED = [sys.executable, "-m", "tests.faults.rigged"]
API = "/api/projects/p/"


class Lab:
    """`under` is a command that runs each process. `files` is where the test sees their home."""

    def __init__(self, folder, *options, under=(), **env):
        if os.name != "posix":
            pytest.skip("these tests kill processes with signals")
        self.gates, self.under, self.workers, self.files = folder / "gates", list(under), [], folder / "home"
        self.gates.mkdir()
        self.log = folder / "log"
        self.server = Server(self.files, *options, GATES=str(self.gates), KLAUZA_SILENCE="3", **env)
        self.acknowledged = []  # keys

    def __enter__(self):
        prepared = subprocess.check_output([*self.under, *RIGGED, "prepare"], env=self.server.env, text=True)
        self.token, self.session = prepared.split()
        self.output = self.log.open("ab")
        return self

    def __exit__(self, *error):
        for process in filter(None, [*self.workers, getattr(self.server, "process", None)]):
            process.kill()
            process.wait()
        self.output.close()

    def start(self, *lanes):
        for lane in lanes:
            self.add_worker(lane)
        self.server.start(self.under, stderr=self.output)

    def add_worker(self, lane):
        command = [*self.under, *RIGGED, "worker", lane, "--attached"]
        env = self.server.env | ({"KLAUZA_SILENCE": "2"} if lane == "files" else {})  # these die most often
        self.workers.append(subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stderr=self.output))

    def gate(self, name, order):
        (self.gates / f"{name}.log").write_text("")
        (self.gates / "draft").write_text(order)
        (self.gates / "draft").replace(self.gates / name)

    def open(self, name):
        (self.gates / name).unlink()

    def arrivals(self, name):
        return [int(pid) for pid in (self.gates / f"{name}.log").read_text().split()]

    def kill_at(self, name):
        os.kill(eventually(lambda: self.arrivals(name))[0], signal.SIGKILL)

    def request(self, path, body=None, **headers):
        """The status, and the text of the reply."""
        headers |= {"Content-Type": "application/json", "Authorization": f"Token {self.token}"}
        data = None if body is None else json.dumps(body).encode()
        try:
            reply = urlopen(Request(self.server.url + path, data, headers), timeout=60)
        except HTTPError as error:
            reply = error
        with reply:
            return reply.status, reply.read().decode()

    def page(self, path):
        return self.request(path, Cookie=f"klauza_session={self.session}; django_language=ru")

    def call(self, route, body=None):
        status, text = self.request(API + route, body)
        assert status < 300, text
        return json.loads(text)

    def answers(self, count):
        """For the next units, not yet sent."""
        items = self.call("queue/", {"count": count})["items"]
        labels = [["reasoning" if "значит" in item["text"] else "no-reasoning"] for item in items]
        return [{"unit": i["unit"], "labels": x, "key": uuid.uuid4().hex} for i, x in zip(items, labels, strict=True)]

    def save(self, answer):
        status, text = self.request(API + "answers/", answer)
        if status < 300:
            self.acknowledged.append(answer["key"])
        return status, text

    def label(self, count=1):
        assert [self.save(answer)[0] for answer in self.answers(count)] == [201] * count

    def stored_keys(self):
        return {item["answer"]["key"] for item in self.call("answers/?limit=1000")["items"]}

    def start_import(self, count, tail=""):
        mark = uuid.uuid4().hex
        text = "\n".join(json.dumps({"id": f"{mark}-{n}", "text": f"Сказка {n} {mark}.{tail}"}) for n in range(count))
        return self.call("import/", {"text": text, "readings": [{"format": "jsonl"}]})["id"]

    def documents(self):
        return self.call("documents/")["count"]

    def ended(self, job):
        return eventually(lambda: (found := self.call(f"jobs/{job}/"))["finished"] and found)

    def retrainings(self):
        """The newest first."""
        return [job for job in self.call("jobs/")["jobs"] if job["task"] == "retrain"]

    def settled(self):
        """The last retraining, once none waits or runs."""
        return eventually(lambda: (jobs := self.retrainings()) and all(job["finished"] for job in jobs) and jobs[0])

    def learns(self):
        """One more answer gives a model that has learnt from all of them."""
        self.label()
        assert self.settled()["state"] == "done"
        version = self.call(f"versions/{self.call('')['model']}/")
        return version["snapshot"]["train"] == len(self.stored_keys())

    def model_folders(self):
        return {folder.name for folder in (self.files / "models").glob("?" * 32)}

    def sql(self, query):
        """The first column."""
        url = self.server.env.get("DATABASE_URL")
        with closing(psycopg.connect(url) if url else sqlite3.connect(self.files / "klauza.sqlite3", 30)) as database:
            cursor = database.execute(query)
            rows = cursor.fetchall() if cursor.description else []
            database.commit()
        return [row[0] for row in rows]


def small_disk(folder, megabytes):
    """A process that holds a private file system of this size at `folder`, which takes no special rights on Linux.

    Gives it, a command that runs others beside it, and the path by which outsiders see the folder.
    """
    folder.mkdir()
    script = f'mount -t tmpfs -o size={megabytes}m none "$0" && echo mounted && exec cat'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, folder]
    holder = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    if not holder.stdout.readline():
        raise OSError("cannot mount")
    under = ["nsenter", f"--target={holder.pid}", "--user", "--mount", "--preserve-credentials"]
    return holder, under, Path(f"/proc/{holder.pid}/root{folder}")
