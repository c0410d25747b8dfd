"""Klauza, doccano and Label Studio behind one interface, each driven by the calls that its own pages make."""

import json
import os
import secrets
import signal
import subprocess
import uuid
from abc import ABC, abstractmethod
from http.client import HTTPConnection
from http.cookies import SimpleCookie
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from urllib3 import encode_multipart_formdata

from benchmarks.server import eventually, free_port

OWNER, PASSWORD = "owner@example.org", secrets.token_urlsafe()
LABELS = ["причина", "цель", "условие", "уступка", "время"]
PATIENCE = 600  # seconds


class Person:
    """One signed-in client. Each request has its own connection: Label Studio's server stalls on kept ones."""

    def __init__(self, port: int, **headers: str) -> None:
        self.port, self.headers, self.cookies = port, headers, SimpleCookie()
        self.place = 0  # in the list of texts, where a tool has no queue

    def fetch(self, path: str, body: bytes | None = None, kind: str = "application/json") -> bytes:
        jar = {name: cookie.value for name, cookie in self.cookies.items()}
        headers = {"Cookie": "; ".join(map("=".join, jar.items())), "X-CSRFToken": jar.get("csrftoken", "")}
        connection = HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        connection.request(
            "GET" if body is None else "POST", path, body, headers | self.headers | {"Content-Type": kind}
        )
        with connection.getresponse() as reply:
            content = reply.read()
        connection.close()
        for cookie in reply.headers.get_all("Set-Cookie", []):
            self.cookies.load(cookie)
        if reply.status >= 400:
            raise OSError(f"{reply.status} from {path}")
        return content

    def __call__(self, path: str, body: Any = None) -> Any:
        return json.loads(self.fetch(path, None if body is None else json.dumps(body).encode()) or "null")

    def upload(self, path: str, field: str, name: str, content: bytes) -> bytes:
        return self.fetch(path, *encode_multipart_formdata({field: (name, content)}))


class Tool(ABC):
    name: str
    owner: Person

    def __init__(self, venv: Path, home: Path) -> None:
        self.venv, self.home, self.port = venv, home, free_port()
        self.env = {"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8"}
        self.servers: list[subprocess.Popen[Any]] = []

    def run(self, program: str, *arguments: object) -> str:
        command = [str(self.venv / "bin" / program), *map(str, arguments)]
        return subprocess.run(command, env=self.env, cwd=self.home, check=True, capture_output=True, text=True).stdout

    def serve(self, program: str, *arguments: object) -> None:
        with (self.home / "log").open("ab") as log:
            command = [str(self.venv / "bin" / program), *map(str, arguments)]
            options: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            self.servers.append(subprocess.Popen(command, env=self.env, cwd=self.home, process_group=0, **options))

    def stop(self) -> None:
        for server in self.servers:
            os.killpg(server.pid, signal.SIGKILL)
            server.wait()

    def memory(self) -> dict[str, int]:
        """Megabytes by process, with shared pages divided among those that share them. Linux only."""
        found, waiting = {}, [server.pid for server in self.servers]
        for pid in waiting:
            process = Path("/proc", str(pid))
            waiting += [int(child) for file in process.glob("task/*/children") for child in file.read_text().split()]
            words = (process / "cmdline").read_text().split("\0")
            name = words[words.index("worker") + 1] if "worker" in words else "server"
            found[f"{name} {pid}"] = int((process / "smaps_rollup").read_text().split("Pss:")[1].split()[0]) >> 10
        return found

    @abstractmethod
    def start(self) -> None:
        """With an empty project, in which whole texts take one of `LABELS`."""

    @abstractmethod
    def join(self, name: str) -> Person: ...

    @abstractmethod
    def add(self, texts: list[str]) -> None:
        """Upload and import, and return when labelling can start."""

    @abstractmethod
    def next(self, person: Person) -> int: ...

    @abstractmethod
    def save(self, person: Person, item: int) -> None: ...

    @abstractmethod
    def export(self) -> bytes:
        """Every text, as JSON."""


def json_lines(texts: list[str]) -> bytes:
    return "".join(json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in texts).encode()


class Klauza(Tool):
    name = "Klauza"
    api = "/api/projects/bench/"

    def start(self) -> None:
        self.env |= {"KLAUZA_HOME": str(self.home), "PYTHONPATH": str(Path(__file__).parent.parent)}
        self.serve("klauza", "serve", "--no-browser", "--port", self.port)
        eventually(lambda: Person(self.port)("/healthz"))
        self.owner = Person(self.port)
        self.owner.fetch("/first-account/")
        form = urlencode({"username": OWNER, "password": PASSWORD}).encode()
        self.owner.fetch("/first-account/", form, "application/x-www-form-urlencoded")
        self.owner("/api/projects/", {"name": "bench", "unit": "text", "labels": [{"code": x} for x in LABELS]})

    def join(self, name: str) -> Person:
        self.run("klauza", "member", "bench", name, "--role", "annotator")
        return Person(self.port, Authorization=f"Token {self.run('klauza', 'token', name).strip()}")

    def add(self, texts: list[str]) -> None:
        job = json.loads(self.owner.upload(self.api + "import/", "files", "texts.jsonl", json_lines(texts)))
        eventually(lambda: self.owner(job["url"])["state"] == "done", PATIENCE)

    def next(self, person: Person) -> int:
        return person(self.api + "queue/", {"count": 1})["items"][0]["unit"]

    def save(self, person: Person, item: int) -> None:
        person(self.api + "answers/", {"unit": item, "labels": [LABELS[item % 5]], "key": str(uuid.uuid4())})

    def export(self) -> bytes:
        return self.owner.fetch(self.api + "export/json/")


class Doccano(Tool):
    name = "doccano"

    def start(self) -> None:
        self.env["DOCCANO_HOME"] = str(self.home)
        self.run("doccano", "init")
        self.run("doccano", "createuser", "--username", OWNER, "--email", OWNER, "--password", PASSWORD)
        # `doccano webserver` listens on every interface, so its gunicorn is started directly, with its settings.
        self.env |= {"STANDALONE": "True", "DJANGO_SETTINGS_MODULE": "config.settings.production"}
        self.env |= {"DATABASE_URL": f"sqlite:///{self.home}/db.sqlite3", "MEDIA_ROOT": str(self.home / "media")}
        [code] = self.venv.glob("lib/*/site-packages/backend")
        workers = f"--workers={2 * (os.cpu_count() or 1) + 1}"
        self.serve("gunicorn", f"--bind=127.0.0.1:{self.port}", workers, "--preload", f"--chdir={code}", "config.wsgi")
        self.serve("doccano", "task")
        eventually(lambda: " ready." in (self.home / "log").read_text(), PATIENCE)
        self.owner = eventually(lambda: self.signed_in(OWNER))
        kind = {"project_type": "DocumentClassification", "resourcetype": "TextClassificationProject"}
        self.project = self.owner("/v1/projects", {"name": "bench", "description": "-", "tags": []} | kind)["id"]
        self.api = f"/v1/projects/{self.project}/"
        self.labels = [self.owner(self.api + "category-types", {"text": text})["id"] for text in LABELS]

    def signed_in(self, name: str) -> Person:
        person = Person(self.port)
        person("/v1/auth/login/", {"username": name, "password": PASSWORD})
        return person

    def join(self, name: str) -> Person:
        self.owner("/v1/users/create", {"username": name, "email": name, "password1": PASSWORD, "password2": PASSWORD})
        user = max(user["id"] for user in self.owner("/v1/users"))
        [role] = (role["id"] for role in self.owner("/v1/roles") if role["name"] == "annotator")
        self.owner(self.api + "members", {"user": user, "role": role})
        person = self.signed_in(name)
        person.place = 1000 * user  # it has no queue, so people agree on separate stretches
        return person

    def task(self, route: str, **body: Any) -> str:
        task = self.owner(self.api + route, body)["task_id"]
        eventually(lambda: self.owner(f"/v1/tasks/status/{task}")["ready"], PATIENCE)
        return task

    def add(self, texts: list[str]) -> None:
        upload = self.owner.upload("/v1/fp/process/", "filepond", "texts.jsonl", json_lines(texts)).decode()
        columns = {"column_data": "text", "column_label": "label", "encoding": "utf_8"}
        self.task("upload", format="JSONL", task="DocumentClassification", uploadIds=[upload], **columns)

    def next(self, person: Person) -> int:
        [example] = person(f"{self.api}examples?limit=1&offset={person.place}&confirmed=&ordering=&q=")["results"]
        person.place += 1
        person(f"{self.api}examples/{example['id']}/categories")
        return example["id"]

    def save(self, person: Person, item: int) -> None:
        """A label, then the tick that counts the text as done; the page reloads what each changed."""
        example = f"{self.api}examples/{item}"
        person(example + "/categories", {"label": self.labels[item % 5]})
        person(example + "/categories")
        person(example + "/states", {})
        person(example)
        person(self.api + "metrics/progress")

    def export(self) -> bytes:
        task = self.task("download", format="JSON", exportApproved=False)
        return self.owner.fetch(f"{self.api}download?taskId={task}")


class LabelStudio(Tool):
    name = "Label Studio"

    def start(self) -> None:
        self.env |= dict.fromkeys(["COLLECT_ANALYTICS", "LATEST_VERSION_CHECK"], "false")
        self.env |= {"FEATURE_FLAGS_OFFLINE": "true", "SENTRY_DSN": "", "FRONTEND_SENTRY_DSN": ""}
        place = ("--internal-host=127.0.0.1", f"--port={self.port}", f"--data-dir={self.home}")
        self.serve("label-studio", "start", "--no-browser", *place, f"--username={OWNER}", f"--password={PASSWORD}")
        self.owner = eventually(lambda: self.through("/user/login/", OWNER), PATIENCE)
        choices = "".join(f'<Choice value="{label}"/>' for label in LABELS)
        view = f'<View><Text name="text" value="$text"/><Choices name="label" toName="text">{choices}</Choices></View>'
        self.project = self.owner("/api/projects", {"title": "bench", "label_config": view})["id"]
        self.api = f"/api/projects/{self.project}/"
        self.tab = self.owner("/api/dm/views", {"project": self.project, "data": {"title": "All"}})["id"]

    def through(self, page: str, name: str) -> Person:
        person = Person(self.port)
        person.fetch(page)
        form = urlencode({"email": name, "password": PASSWORD, "how_find_us": "Other"}).encode()
        person.fetch(page, form, "application/x-www-form-urlencoded")
        return person

    def join(self, name: str) -> Person:
        return self.through("/user/signup/", name)

    def add(self, texts: list[str]) -> None:
        file = json.dumps([{"text": text} for text in texts], ensure_ascii=False).encode()
        sent = json.loads(self.owner.upload(self.api + "import?commit_to_project=false", "file", "texts.json", file))
        self.owner(self.api + "reimport", {"file_upload_ids": sent["file_upload_ids"], "files_as_tasks_list": False})

    def next(self, person: Person) -> int:
        task = person(f"/api/dm/actions?id=next_task&tabID={self.tab}&project={self.project}", {})
        person(f"/api/label_links?project={self.project}&expand=label")
        return task["id"]

    def save(self, person: Person, item: int) -> None:
        choice = {"from_name": "label", "to_name": "text", "type": "choices", "value": {"choices": [LABELS[item % 5]]}}
        person(f"/api/tasks/{item}/annotations?project={self.project}", {"result": [choice], "lead_time": 1})

    def export(self) -> bytes:
        return self.owner.fetch(self.api + "export?exportType=JSON&download_all_tasks=true")
