"""A real `klauza serve`, with its workers, in a home of its own, for benchmarks and tests."""

import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.request import Request, urlopen

ROOT = Path(__file__).parent.parent


def eventually(check: Callable[[], Any], seconds: float = 180) -> Any:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(OSError):
            if result := check():
                return result
        time.sleep(0.05)
    raise TimeoutError(f"{check} never held")


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Server:
    def __init__(self, home: Path, *options: str, **env: str) -> None:
        """`env` adds settings, such as DATABASE_URL."""
        self.home, self.options = home, options
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.env = {name: value for name, value in os.environ.items() if name not in ("DATABASE_URL", "REDIS_URL")}
        self.env |= {"KLAUZA_HOME": str(home), "PYTHONPATH": str(ROOT)} | env

    def klauza(self, *arguments: object) -> str:
        command = [sys.executable, "-m", "klauza", *map(str, arguments)]
        done = subprocess.run(command, env=self.env, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr
        return done.stdout

    def start(self, under: Sequence[str] = (), **options: Any) -> None:
        """`under` is a command that runs the server's own."""
        command = [sys.executable, "-m", "klauza", "serve", "--no-browser", "--port", str(self.port), *self.options]
        self.process = subprocess.Popen([*under, *command], env=self.env, **options)
        eventually(lambda: self.call("/healthz"))

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait(20)

    def call(self, path: str, body: Any = None, token: str = "") -> Any:
        headers = {"Content-Type": "application/json"} | ({"Authorization": f"Token {token}"} if token else {})
        data = None if body is None else json.dumps(body).encode()
        with urlopen(Request(self.url + path, data, headers), timeout=60) as reply:
            return json.load(reply)
