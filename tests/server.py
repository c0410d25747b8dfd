"""A real `klauza serve`, with its workers, in a home of its own."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from urllib.request import Request, urlopen

ROOT = Path(__file__).parent.parent
ADMIN, PASSWORD = "admin", "три орешка для золушки"


def eventually(check, seconds=60):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(OSError):
            if result := check():
                return result
        time.sleep(0.05)
    raise TimeoutError(f"{check} never held")


class Server:
    def __init__(self, home, *options):
        self.home, self.options, self.process = home, options, None
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.env = {name: value for name, value in os.environ.items() if name not in ("DATABASE_URL", "REDIS_URL")}
        self.env |= {"KLAUZA_HOME": str(home), "PYTHONPATH": str(ROOT)}

    def klauza(self, *arguments):
        command = [sys.executable, "-m", "klauza", *map(str, arguments)]
        done = subprocess.run(command, env=self.env, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr
        return done.stdout

    def start(self, **options):
        command = [sys.executable, "-m", "klauza", "serve", "--no-browser", "--port", str(self.port), *self.options]
        self.process = subprocess.Popen(command, env=self.env, **options)
        eventually(lambda: self.call("/healthz"))

    def stop(self):
        self.process.terminate()
        self.process.wait(20)

    def call(self, path, body=None, token=None):
        headers = {"Content-Type": "application/json"} | ({"Authorization": f"Token {token}"} if token else {})
        data = None if body is None else json.dumps(body).encode()
        with urlopen(Request(self.url + path, data, headers), timeout=60) as reply:
            return json.load(reply)
