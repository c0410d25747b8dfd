"""The `klauza` command. It is `manage.py` under another name, so Django's own commands work too."""

import io
import os
import sys

COMMANDS = {
    "serve": "start the web server and the workers",
    "import": "add files to a project, creating it if it is new",
    "export": "print a project's texts and answers",
    "train": "train a model and print its scores",
    "predict": "label files with a project's model",
    "explain": "show which words a model's probability rests on",
    "parse": "find clauses and cognitive actions, with no project",
    "style": "measure the vowel statistics and likely style of texts, with no project",
    "simulate": "measure how many labels active learning saves on a labelled file",
    "report": "print a self-contained report of a model version",
    "archive": "save a project and its history to one file",
    "unarchive": "make a project from such a file",
    "backup": "save all the data to one file, while people work",
    "restore": "put such a file back",
    "member": "give a user a role in a project",
    "token": "print an API token for a user",
    "changepassword": "set a user's password",
    "worker": "run one worker, for a server with several machines",
}


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # results are the same bytes on every system
        sys.stdout.reconfigure(encoding="utf-8", newline="\n")
    if sys.argv[1:] in ([], ["-h"], ["--help"], ["help"]):
        lines = [f"  {name:16}{summary}" for name, summary in COMMANDS.items()]
        print("usage: klauza COMMAND …", "", *lines, "", "`klauza COMMAND --help` says more.", sep="\n")
        return
    os.environ["DJANGO_SETTINGS_MODULE"] = "klauza.settings"
    from django.core.management import execute_from_command_line

    try:
        execute_from_command_line(["klauza", *sys.argv[1:]])
    except BrokenPipeError:  # as after `| head`
        os._exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
