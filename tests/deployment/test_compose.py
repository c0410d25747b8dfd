"""The compose file, as Compose itself reads it, with its commands run as plain processes."""

import os
import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
import yaml

from annotator.jobs.tasks import LANES
from tests.deployment.labelling import TEXTS, back_up_during_saves, check_restored, offered, truth
from tests.server import Server, eventually
from tests.services import Postgres, Redis, program

ROOT = Path(__file__).parents[2]
REQUIRED = {"KLAUZA_URL": "https://klauza.example.org", "POSTGRES_PASSWORD": "first", "REDIS_PASSWORD": "second"}


def parsed(variables):
    """These variables win over those in a docker/.env."""
    command = [program("docker-compose"), "--file", ROOT / "docker/compose.yaml", "config"]
    return subprocess.run(command, env={"PATH": os.environ["PATH"], **variables}, capture_output=True, text=True)


@pytest.fixture(scope="module")
def services():
    done = parsed(REQUIRED)
    assert done.returncode == 0, done.stderr
    return yaml.safe_load(done.stdout)["services"]


@pytest.fixture(scope="module")
def postgres():
    with Postgres() as running:
        yield running


@pytest.mark.parametrize("secret", ["POSTGRES_PASSWORD", "REDIS_PASSWORD"])
def test_no_secret_has_a_default(secret):
    done = parsed(REQUIRED | {secret: ""})
    assert done.returncode and "set it to a random string" in done.stderr


def test_nothing_runs_as_root_and_only_the_hosts_proxy_gets_in(services):
    users = re.findall(r"^USER (.+)", (ROOT / "docker/Dockerfile").read_text(), re.MULTILINE)
    for name, service in services.items():
        assert service.get("user", users[-1] if "build" in service else "root") != "root"
        assert ["127.0.0.1" in str(port) for port in service.get("ports", [])] == [True] * (name == "web")


class Stack(Server):
    """Each service has its own working, temporary and user's folder. Its volumes alone are shared."""

    def __init__(self, services, folder, postgres):
        super().__init__(folder)
        self.services, self.redis = services, Redis()
        self.places = {"/data": str(folder / "volume"), "0.0.0.0": "127.0.0.1", "8000": str(self.port)}
        self.places |= {"database:5432/klauza": f"127.0.0.1:{postgres.port}/klauza", "5432": str(postgres.port)}
        self.redis.command = lambda: [*self.here(services["redis"]["command"]), "--bind", "127.0.0.1"]
        self.redis.ready = lambda: self.healthy("redis")

    def here(self, words):
        port = str(getattr(self.redis, "port", ""))
        places = self.places | {"redis:6379": f"127.0.0.1:{port}", "6379": port}
        return [re.sub("|".join(map(re.escape, places)), lambda found: places[found[0]], word) for word in words]

    def setting(self, name):
        service, own = self.services[name], self.home / name
        own.mkdir(exist_ok=True)
        if "build" in service:
            assert [(v["source"], v["target"]) for v in service["volumes"]] == [("home", "/data")]
        path = [Path(sys.executable).parent, Path(program("pg_isready")).parent, os.environ["PATH"]]
        env = {"PATH": os.pathsep.join(map(str, path)), "HOME": str(own), "TMPDIR": str(own)}
        declared = service["environment"]
        return {"cwd": own, "env": env | dict(zip(declared, self.here(declared.values()), strict=True))}

    def up(self, name):
        return subprocess.Popen(self.here(self.services[name]["command"]), **self.setting(name))

    def healthy(self, name):
        kind, *command = self.here(self.services[name]["healthcheck"]["test"])
        assert kind == "CMD"
        return subprocess.run(command, **self.setting(name), capture_output=True).returncode == 0


def test_the_services_import_label_retrain_and_back_up_over_redis(services, postgres, tmp_path):
    postgres.new_database("klauza")
    stack, backup = Stack(services, tmp_path, postgres), tmp_path / "lab.backup"
    with stack.redis, ExitStack() as running:
        stack.env = stack.setting("web")["env"]
        assert not stack.healthy("web")
        for name in [name for name in services if "build" in services[name]]:  # at once, on an empty database
            running.callback(running.enter_context(stack.up(name)).kill)
        eventually(lambda: stack.call("/healthz")["workers"] == sorted(LANES), 180)
        assert [name for name in services if not stack.healthy(name)] == []

        token = stack.klauza("shell", "--no-imports", "-c", NEW_PROJECT).strip()
        job = stack.call("/api/projects/rain/import/", {"text": TEXTS, "readings": [{"format": "jsonl"}]}, token)
        assert eventually(lambda: (now := stack.call(job["url"], token=token))["finished"] and now)["state"] == "done"
        before, saved = back_up_during_saves(stack, token, backup)
        eventually(
            lambda: all((i["suggestion"] or {}).get("labels") == truth(i["text"]) for i in offered(stack, token, 4))
        )
        job = stack.call("/api/projects/rain/train/", {"model": "quick"}, token)
        assert eventually(lambda: (now := stack.call(job["url"], token=token))["finished"] and now)["state"] == "done"

        statistics = ["redis-cli", "-p", str(stack.redis.port), "info", "commandstats"]
        sent = re.search(rb"lpush:calls=(\d+)", subprocess.check_output(statistics, **stack.setting("redis")))
        assert int(sent[1]) > 6

        with pytest.raises(AssertionError, match="Klauza is running"):
            Server(tmp_path / "elsewhere", DATABASE_URL=stack.env["DATABASE_URL"]).klauza(
                "restore", backup, "--replace"
            )

    laptop = Server(tmp_path / "laptop")
    laptop.klauza("restore", backup)
    check_restored(laptop, before, saved)


NEW_PROJECT = """
from annotator.access import new_token
from annotator.accounts import user_named
from annotator.models import Member
from annotator.schemes import create_project
Member.objects.create(project=create_project("rain", preset="reasoning"), user=user_named("vera"), role="manager")
print(new_token(user_named("vera")))
"""


def test_machines_that_share_only_the_database_migrate_it_at_once(postgres, tmp_path):
    url, command = postgres.new_database("raced"), [sys.executable, "-m", "klauza", "migrate"]
    machines = [Server(tmp_path / name, DATABASE_URL=url) for name in "ab"]
    racing = [subprocess.Popen(command, env=machine.env, stdout=subprocess.PIPE) for machine in machines]
    idle = [b"No migrations to apply" in process.communicate()[0] for process in racing]
    assert ([process.returncode for process in racing], sorted(idle)) == ([0, 0], [False, True])


def test_a_backup_of_sqlite_during_saves_opens_on_postgresql(postgres, tmp_path):
    laptop, backup, texts = Server(tmp_path / "laptop"), tmp_path / "laptop.backup", tmp_path / "texts.jsonl"
    texts.write_text(TEXTS)
    laptop.klauza("import", "rain", texts, "--preset", "reasoning")
    laptop.klauza("member", "rain", "vera", "--role", "manager")
    token = laptop.klauza("token", "vera").strip()
    laptop.start()
    try:
        before, saved = back_up_during_saves(laptop, token, backup)
        with pytest.raises(AssertionError, match="Klauza is running"):
            laptop.klauza("restore", backup, "--replace")
    finally:
        laptop.stop()

    lab = Server(tmp_path / "lab", DATABASE_URL=postgres.new_database("moved"))
    lab.klauza("restore", backup)
    check_restored(lab, before, saved)
