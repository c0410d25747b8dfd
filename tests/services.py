"""A PostgreSQL and a Redis of a test's own, from the installed programs. Each listens on one free loopback port."""

import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from benchmarks.server import eventually, free_port


def unavailable(reason):
    """A laptop skips the test. Where CI is set, as .ci/run sets it, nothing may be skipped."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def program(name):
    """Debian keeps PostgreSQL's programs off PATH."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), key=lambda folder: -float(folder.parent.name))
    path = shutil.which(name, path=os.pathsep.join([*map(str, debian), os.environ["PATH"]]))
    if path is None or os.name != "posix":
        unavailable(f"this test needs {name}, on Linux or macOS")
    return path


class Service:
    """`with Redis() as redis:` starts it, and in the end stops it and deletes its data. `url` is for the settings."""

    stop_signal = signal.SIGTERM
    user = None

    def __enter__(self):
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="klauza-"))  # pytest's folders are closed to other users
        self.process = None
        try:
            self.prepare()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self.folder)

    def prepare(self):
        pass

    def start(self):
        log = self.folder / "log"
        with log.open("ab") as file:
            self.process = subprocess.Popen(self.command(), cwd=self.folder, user=self.user, stdout=file, stderr=file)
        eventually(lambda: self.process.poll() is not None or self.ready())
        assert self.process.poll() is None, log.read_text()

    def stop(self):
        """Abruptly, as in a crash."""
        if self.process:
            self.process.send_signal(self.stop_signal)
            self.process.wait(60)

    def restart(self):
        self.stop()
        self.start()


class Postgres(Service):
    stop_signal = getattr(signal, "SIGQUIT", None)  # the immediate shutdown: the next start replays the log

    @property
    def url(self):
        return self.url_of("postgres")

    def url_of(self, database):
        return f"postgres://klauza@127.0.0.1:{self.port}/{database}"

    def prepare(self):
        initdb = program("initdb")
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            self.user = "nobody"
            shutil.chown(self.folder, self.user)
        options = ["-D", "data", "-U", "klauza", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8", "--no-sync"]
        subprocess.run([initdb, *options], cwd=self.folder, user=self.user, check=True, stdout=subprocess.DEVNULL)

    def command(self):
        # Only processes are killed here, so nothing need reach the disk.
        return [program("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", "", "-F"]

    def ready(self):
        command = [program("pg_isready"), "-q", "-h", "127.0.0.1", "-p", str(self.port), "-U", "klauza"]
        return subprocess.run([*command, "-d", "postgres"]).returncode == 0

    def new_database(self, name):
        """Its URL."""
        subprocess.run([program("createdb"), "-h", "127.0.0.1", "-p", str(self.port), "-U", "klauza", name], check=True)
        return self.url_of(name)


class Redis(Service):
    """It keeps nothing on disk, so a restart loses every message."""

    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def command(self):
        return [program("redis-server"), "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]

    def ready(self):
        command = [program("redis-cli"), "-h", "127.0.0.1", "-p", str(self.port), "ping"]
        return subprocess.run(command, capture_output=True).stdout.strip() == b"PONG"
