"""The `klauza` command with gates in its jobs, where a test can hold a worker, kill it or make its job fail.

A gate is a file in the folder $GATES that says "hold", "die" or "fail". Each arrival adds a pid to its log.
"""

import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

import django


def arrive(name):
    gate = Path(os.environ["GATES"], name)
    with gate.with_suffix(".log").open("a") as log:
        print(os.getpid(), file=log)
    with suppress(FileNotFoundError):
        while (order := gate.read_text()) == "hold":
            time.sleep(0.005)
        if order == "die":
            os.kill(os.getpid(), signal.SIGKILL)
        raise ZeroDivisionError("boom")


def gate_before(owner, function, name):
    plain = getattr(owner, function)

    def gated(*args, **kwargs):
        arrive(name)
        return plain(*args, **kwargs)

    setattr(owner, function, gated)


def rig(lane):
    from annotator.jobs import worker

    gate_before(worker, "perform", f"{lane}-claim")
    if lane == "files":
        from annotator import parses, storing

        def write(writer, progress, plain=storing.Writer.write):
            plain(writer, lambda done: (arrive("importing"), progress(done)))

        storing.UNITS_AT_ONCE, storing.Writer.write = 10, write
        parses.analyse_some = lambda run: None  # slow to load, and other jobs analyse what they need
    if lane == "short":
        from annotator import model_files, training

        gate_before(model_files, "drafting", "trained")
        gate_before(training, "evaluate", "saved")


def prepare():
    """A small project, and its manager's token and session."""
    from django.contrib.auth.models import User
    from django.test import Client

    from annotator.access import new_token
    from annotator.importing import import_records
    from annotator.management.base import migrate
    from annotator.models import Job, Member
    from annotator.schemes import create_project

    migrate()
    project = create_project("p", preset="reasoning")
    texts = [f"Дождь идёт {n} дней, значит, земля мокрая." if n % 2 else f"Поезд {n} прибыл утром." for n in range(200)]
    import_records(project, [{"text": text, "split": "train"} for text in texts], "texts")
    Job.objects.all().delete()
    user, client = User.objects.create_user("vera"), Client()
    Member.objects.create(project=project, user=user, role="manager")
    client.force_login(user)
    print(new_token(user), client.session.session_key)


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "klauza.settings"
    django.setup()
    if sys.argv[1] == "prepare":
        prepare()
    else:
        from klauza.cli import main

        rig(sys.argv[2])
        main()
