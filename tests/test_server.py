"""The running product: its commands, its workers and its end."""

import json
import signal
import subprocess
import sys

from tests.server import Server, eventually


def test_the_fixed_commands_and_routes_make_a_loop(server, tmp_path):
    texts = [(f"Идёт дождь {n} дней, значит, земля мокрая.", f"Поезд номер {n} прибыл утром.") for n in range(20)]
    rows = [{"id": f"{n}{side}", "text": text} for n, pair in enumerate(texts) for side, text in enumerate(pair)]
    file = tmp_path / "texts.jsonl"
    file.write_text("".join(json.dumps(row | {"split": "train"}) + "\n" for row in rows))
    server.klauza("import", "fixed", file, "--preset", "reasoning")
    server.klauza("member", "fixed", "vera", "--role", "annotator")
    token = server.klauza("token", "vera").strip()

    def call(route, **body):
        return server.call(f"/api/projects/fixed/{route}/", body, token)

    def truth(text):
        return ["reasoning" if "значит" in text else "no-reasoning"]

    for n in range(10):
        (item,) = call("queue", count=1)["items"]
        call("answers", unit=item["unit"], labels=truth(item["text"]), key=f"key-{n}")
    eventually(
        lambda: all((i["suggestion"] or {}).get("labels") == truth(i["text"]) for i in call("queue", count=8)["items"])
    )

    assert json.loads(server.klauza("train", "fixed"))["method"] == "cross-validation"
    predicted = [json.loads(line) for line in server.klauza("predict", "fixed", file).splitlines()]
    assert [row["labels"] for row in predicted] == [truth(row["text"]) for row in rows]
    assert sum("answers" in json.loads(line) for line in server.klauza("export", "fixed").splitlines()) == 10


def test_parse_prints_clauses_with_their_actions(server, tmp_path):
    file = tmp_path / "article.txt"
    file.write_text("Мы предполагаем, что ударение\nускоряет чтение [3, с. 12].", encoding="cp1251")
    record = json.loads(server.klauza("parse", file))
    assert [(record["text"][c["start"] : c["end"]], c["labels"]) for c in record["clauses"]] == [
        ("Мы предполагаем,", ["3.1"]),
        ("что ударение\nускоряет чтение [3, с. 12].", ["3.1"]),
    ]


def test_ctrl_c_stops_the_workers_too(tmp_path):
    server = Server(tmp_path)
    server.start(stderr=subprocess.PIPE)
    eventually(lambda: server.call("/healthz")["workers"])
    server.process.send_signal(signal.SIGINT)
    # Workers inherit the pipe, so it closes only when all have ended.
    _, errors = server.process.communicate(timeout=20)
    assert (server.process.returncode, b"Traceback" in errors) == (0, False)


def test_the_web_process_loads_no_heavy_library(server):
    heavy = "{'torch', 'transformers', 'modAL', 'gensim', 'umap', 'sklearn', 'slovnet'}"
    code = f"import sys, klauza.urls; print({heavy} & sys.modules.keys())"
    command = [sys.executable, "-m", "klauza", "shell", "--no-imports", "-c", code]
    assert subprocess.check_output(command, env=server.env, text=True).strip() == "set()"
