"""Getting encoders: from a hub played by a server on loopback, and from folders."""

import hashlib
import json
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from django.core.management import call_command
from huggingface_hub import constants

from annotator.models import Project
from annotator.problems import stored
from mlcore.bert import encoders
from mlcore.bert.model import BertModel
from mlcore.bert.network import load_encoder
from mlcore.model import load
from mlcore.problem import Problem
from tests.mlcore.bert.tiny import REASONING, texts

OLD, NEW = "a" * 40, "b" * 40


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        hub = self.server
        revision, file = self.path.split("/")[-2:]
        hub.open.wait()
        content = hub.files.get(file)
        self.send_response(hub.status or (404 if content is None else 200))
        if content is None and not hub.status:
            self.send_header("X-Error-Code", "EntryNotFound")
        self.send_header("X-Repo-Commit", hub.main if revision == "main" else revision)
        self.send_header("ETag", hashlib.sha256(content or b"").hexdigest())
        self.send_header("Content-Length", str(len(content or b"")))
        self.end_headers()
        return file

    def do_GET(self):
        file = self.do_HEAD()
        if "/resolve/" in self.path:
            self.server.sent.append(file)
        self.wfile.write(self.server.files.get(file, b""))

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(tiny, tmp_path, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.files = {file.name: file.read_bytes() for file in Path(tiny).iterdir()}
    server.files |= {"pytorch_model.bin": b"large", "modeling.py": b"raise SystemExit"}
    server.sent, server.status, server.main, server.open = [], None, OLD, threading.Event()
    server.open.set()
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setattr(constants, "ENDPOINT", address)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    yield server
    server.shutdown()
    server.server_close()


def test_the_size_is_known_first_and_only_what_is_needed_is_fetched(hub):
    assert encoders.download_size(encoders.DEFAULT) > 700e6
    assert encoders.download_size("lab/tiny") == len(hub.files["model.safetensors"] + hub.files["tokenizer.json"])
    assert hub.sent == []
    assert load_encoder("lab/tiny").revision == OLD
    assert sorted(hub.sent) == ["config.json", "model.safetensors", "tokenizer.json"]
    hub.status = 403
    assert encoders.download_size("lab/tiny") == 0 and encoders.fetch("lab/tiny").revision == OLD


def test_a_repository_in_the_old_layout_is_fetched(hub):
    del hub.files["model.safetensors"], hub.files["tokenizer.json"]
    hub.files["vocab.txt"] = b"[CLS]"
    encoders.fetch("lab/old")
    assert sorted(hub.sent) == ["config.json", "pytorch_model.bin", "vocab.txt"]


def test_a_version_fetches_the_revision_that_it_was_trained_on(hub, tmp_path):
    model = BertModel(REASONING, {"encoder": "lab/tiny", "epochs": 1})
    model.fit(texts(8))
    model.save(tmp_path / "model")
    shutil.rmtree(tmp_path / "hub")
    hub.main = NEW
    assert encoders.fetch("lab/tiny").revision == NEW
    assert load(tmp_path / "model").encoder.revision == OLD


@pytest.mark.parametrize("status", [401, 403, 404])
def test_a_refusal_says_why_and_names_the_others(hub, status):
    hub.status = status
    with pytest.raises(Problem, match=f"The hub answered {status}.*{encoders.SMALL}") as failure:
        BertModel(REASONING).fit(texts(8))
    assert encoders.failed_encoder(stored(failure.value)) == encoders.DEFAULT
    assert encoders.failed_encoder(stored(Problem("No label {code}.", code="a"))) is None
    with pytest.raises(Problem, match=f"The hub answered {status}"):
        encoders.download_size("lab/tiny")


@pytest.mark.parametrize("change", [{"model_type": "gpt2"}, {"auto_map": {"AutoModel": "modeling.Own"}}])
def test_another_architecture_is_refused_before_its_weights_are_fetched(hub, change):
    hub.files["config.json"] = json.dumps(json.loads(hub.files["config.json"]) | change).encode()
    with pytest.raises(Problem, match=r"gpt2|auto_map"):
        encoders.fetch("lab/other")
    assert hub.sent == ["config.json"]


def test_a_download_from_a_silent_hub_can_be_cancelled(hub):
    def cancel(done, **details):
        assert details["stage"] == "download"
        raise KeyboardInterrupt

    hub.open.clear()
    before = set(threading.enumerate())
    with pytest.raises(KeyboardInterrupt):
        encoders.fetch("lab/tiny", progress=cancel)
    hub.open.set()
    for thread in set(threading.enumerate()) - before:
        thread.join(5)
    assert "model.safetensors" not in hub.sent


def test_only_allowed_folders_are_read(tiny, tmp_path, monkeypatch):
    (tmp_path / "allowed").mkdir()
    (tmp_path / "allowed" / "link").symlink_to(tiny)
    shutil.copytree(tiny, tmp_path / "allowed" / "copy")
    monkeypatch.setenv("KLAUZA_ENCODERS", str(tmp_path / "allowed"))
    assert encoders.download_size(str(tmp_path / "allowed" / "copy")) == 0
    for name in (tiny, f"{tmp_path}/allowed/link", f"{tmp_path}/allowed/../cache", "../tiny", "a b"):
        with pytest.raises(Problem, match="KLAUZA_ENCODERS"):
            BertModel(REASONING, {"encoder": name}).fit(texts(8))


def test_a_changed_or_damaged_folder_is_noticed(tiny, tmp_path):
    folder = shutil.copytree(tiny, tmp_path / "copy")
    revision = load_encoder(str(folder)).revision
    assert revision == load_encoder(tiny).revision
    (folder / "model.safetensors").write_bytes(b"half")
    with pytest.raises(Problem, match="have changed"):
        load_encoder(str(folder), revision)
    with pytest.raises(Problem, match="damaged"):
        load_encoder(str(folder))


def test_a_folder_named_to_the_command_stays_the_projects_encoder(transactional_db, tiny, tmp_path, monkeypatch, capfd):
    monkeypatch.delenv("KLAUZA_ENCODERS")
    monkeypatch.chdir(Path(tiny).parent)
    data, file = texts(60), tmp_path / "texts.jsonl"
    labels = [REASONING.labels[row.argmax()] for row in data.targets]
    records = [{"text": example.text, "labels": [label]} for example, label in zip(data.examples, labels, strict=True)]
    file.write_text("\n".join(map(json.dumps, records)))
    call_command("import", "ice", str(file))
    call_command("train", "ice", "--model", "bert", "--encoder", Path(tiny).name, "--epochs", "1")
    call_command("train", "ice", "--model", "bert", "--recipe", "paper", "--epochs", "2")
    versions = Project.objects.get().modelversion_set.filter(kind="bert").order_by("pk")
    assert [(v.settings["encoder"], v.settings["epochs"]) for v in versions] == [(tiny, 1), (tiny, 2)]
    capfd.readouterr()
    call_command("predict", "ice", str(file), "--model", "bert")
    assert set(json.loads(capfd.readouterr().out.splitlines()[0])["scores"]) == set(REASONING.labels)


def test_the_list_of_encoders_is_light_to_import():
    code = "import sys, mlcore.bert.encoders; assert not {'torch', 'transformers', 'sklearn'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
