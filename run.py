"""Install Klauza into .venv and run it.

python run.py           the server, with the demo projects
python run.py test      the tests
python run.py ARGS…     klauza ARGS…
"""

import hashlib
import os
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(extra: str) -> None:
    """Does nothing until the requirements change."""
    lists = [ROOT / name for name in ("pyproject.toml", "requirements.txt", "requirements-test.txt")]
    digest = hashlib.sha256(os.fsencode(ROOT) + b"".join(file.read_bytes() for file in lists)).hexdigest()
    stamp = VENV / "installed"
    if stamp.exists() and stamp.read_text("ascii") in (digest + extra, digest + "[test]"):
        return
    print("Installing into .venv. The first time takes a few minutes.", file=sys.stderr)
    if not PYTHON.exists():
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    # Standard output is kept for the command's own results.
    if subprocess.call([PYTHON, "-m", "pip", "install", "--editable", "." + extra], cwd=ROOT, stdout=sys.stderr):
        sys.exit("The installation failed; pip says why above. Mend that and run this again.")
    stamp.write_text(digest + extra, "ascii")


def main() -> None:
    if not (3, 11) <= sys.version_info[:2] <= (3, 13):
        sys.exit(f"Klauza needs Python 3.11, 3.12 or 3.13, and this is {sys.version.split()[0]}.")
    arguments = sys.argv[1:] or ["serve", "--demo"]
    if arguments[0] == "test":
        install("[test]")
        os.chdir(ROOT)
        command = [str(PYTHON), "-m", "pytest", "-n", "2", "--dist", "loadfile", *arguments[1:]]
    else:
        install("")
        command = [str(PYTHON), "-P", "-m", "klauza", *arguments]
    if os.name != "nt":
        os.execv(PYTHON, command)
    # Windows cannot replace a process. There Ctrl+C reaches the child too, and this one waits for it.
    signal.signal(signal.SIGINT, lambda *_: None)
    sys.exit(subprocess.call(command))


if __name__ == "__main__":
    main()
