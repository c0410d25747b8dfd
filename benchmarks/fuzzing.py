"""Schemathesis against the demo on a server of its own: `python -m benchmarks.fuzzing [--database URL] [OPTION…]`.

Other options go to `schemathesis run`, which loads this module again for its hooks.
"""

import argparse
import json
import os
import random
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import schemathesis

from benchmarks.server import ROOT, Server, eventually

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
API = "/api/projects/actions/"
REAL_SHARE = 0.8  # of generated ids, codes and names, which would almost never name anything
# In an address, the kind of thing that `{id}` stands for, by the word before it.
KINDS = {"units": "unit", "review": "unit", "adjudication": "unit", "documents": "document", "style": "document"}
KINDS |= dict.fromkeys(["versions", "layers", "markers"], "version") | {"labels": "label_id"}
FIELDS = {"units": "unit", "have": "unit", "documents": "document", "labels": "label", "hunt": "label"}
FIELDS |= {"into": "label_id", "predicted": "label", "people": "person", "one": "person", "other": "person"}
FATAL = ("/leave/", "/trash/project/")  # these get a spare project
STARTS_TRAINING = ("/train/", "/driver/", "/simulations/", "/inside/", "/comparison/", "/use/", "/review/")


def make_real(case: Any, known: dict[str, list[Any]], chance: random.Random) -> None:
    """Put things that exist in the place of most of those that were made up."""

    def real(kind: str, value: Any) -> Any:
        if isinstance(value, list):
            return [real(kind, item) for item in value]
        choices = known.get(kind)
        fits = choices and type(value) is type(choices[0]) and chance.random() < REAL_SHARE
        return chance.choice(choices) if choices and fits else value

    place, path = case.path_parameters or {}, case.operation.path
    if "slug" in place and chance.random() < 0.95:
        place["slug"] = known["spare"][0] if path.endswith(FATAL) else "actions"
    if "name" in place:
        place["name"] = real("spare", place["name"])
    if "id" in place:
        word = path.partition("/{id}")[0].rpartition("/")[2]
        place["id"] = real("spare_document" if "/trash/" in path else KINDS.get(word, word), place["id"])
    for given in (case.query, case.body):
        if isinstance(given, dict):
            given.update({name: real(FIELDS.get(name, str(name)), value) for name, value in given.items()})


def prepared(server: Server) -> dict[str, Any]:
    """A study under way: two people disagree, borders are proposed, and the quick analyses are done."""
    for slug in ("actions", "reasoning"):
        server.klauza("member", slug, "fuzzer", "--role", "manager")
    token = server.klauza("token", "fuzzer").strip()

    def call(route: str, body: Any = None, token: str = token) -> Any:
        return server.call(API + route, body, token)

    def newcomer(name: str) -> str:
        secret = call("invitations/", {})["link"].split("/")[-2]
        return server.call(f"/api/join/{secret}/", {"username": name, "password": "длинный пароль"})["token"]

    def settle() -> None:
        eventually(lambda: all(job["finished"] for job in call("jobs/")["jobs"]), 300)

    labels = call("labels/")["labels"]
    call("assignment/", {"overlap": 1})
    units = [line["unit"] for line in call("search/?state=unseen&split=train&size=12")["results"]]
    for number, own in enumerate(map(newcomer, ["anna", "boris"])):
        for item in call("leases/", {"units": units}, own)["items"]:
            call("answers/", {"unit": item["unit"], "labels": [labels[item["unit"] % (2 + number)]["code"]]}, own)
        for unit in units[:3]:
            call(f"units/{unit}/merge/", {}, own)
    settle()
    version = call("")["model"]
    for route in ("style/measure/", "comparison/", "review/", "archive/"):
        call(route, {})
    prediction = call("predict/", {"text": "Морфема — это часть слова. " * 200})
    settle()
    known = {
        "unit": units + [line["unit"] for line in call("search/?order=random")["results"]],
        "document": [document["id"] for document in call("documents/")["documents"]],
        "spare_document": [call("documents/")["documents"][-1]["id"]],
        "version": [version],
        "label": [label["code"] for label in labels],
        "label_id": [label["id"] for label in labels[-4:]],
        "jobs": [job["id"] for job in call("jobs/")["jobs"]],
        "predict": [prediction["id"]],
        "proposals": [proposal["id"] for proposal in call("proposals/")["proposals"]],
        "members": [member["id"] for member in call("members/")["members"] if member["username"] == "boris"],
        "invitations": [call("invitations/", {})["id"]],
        "tokens": [server.call("/api/account/tokens/", {}, token)["id"]],
        "person": ["anna", "boris"],
        "spare": ["reasoning"],
    }
    return {"known": known, "token": token, "url": server.url}


def add_hooks(known: dict[str, list[Any]], token: str, url: str) -> None:
    chance, server = random.Random(0), Server(Path())
    server.url = url

    @schemathesis.hook
    def before_call(context: Any, case: Any, kwargs: Any) -> None:
        make_real(case, known, chance)
        if case.operation.path.endswith(("tokens/{id}/", "members/{id}/")) and case.path_parameters["id"] in (1, "1"):
            case.path_parameters["id"] = 0  # the first are the fuzzer's own

    @schemathesis.hook
    def after_call(context: Any, case: Any, response: Any) -> None:
        if case.method == "POST" and response.status_code < 300 and case.operation.path.endswith(STARTS_TRAINING):
            for job in server.call(API + "jobs/", token=token)["jobs"]:
                if not job["finished"]:
                    server.call(job["url"] + "cancel/", {}, token)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", help="the address of an empty PostgreSQL database; by default SQLite is used")
    options, passed_on = parser.parse_known_args()
    with TemporaryDirectory() as folder:
        server = Server(Path(folder, "home"), "--demo")
        server.env |= {"HF_HUB_OFFLINE": "1", "HF_HOME": folder, "DATABASE_URL": options.database or ""}
        server.start()
        try:
            setting = prepared(server)
            command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/api/schema/", "--seed", "1"]
            command += ["--checks", CHECKS, "--header", f"Authorization: Token {setting['token']}", *passed_on]
            hooks = {"SCHEMATHESIS_HOOKS": "benchmarks.fuzzing", "FUZZING": json.dumps(setting)}
            return subprocess.call(command, cwd=folder, env=os.environ | hooks | {"PYTHONPATH": str(ROOT)})
        finally:
            server.stop()


if __name__ == "__main__":
    sys.exit(main())
elif "FUZZING" in os.environ:
    add_hooks(**json.loads(os.environ["FUZZING"]))
