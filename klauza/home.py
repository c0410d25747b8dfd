"""The folder that holds a Klauza's data, and what is made there on first use."""

import os
import secrets
import sys
from hashlib import blake2b
from pathlib import Path

from filelock import FileLock
from platformdirs import user_data_path

HOME = Path(os.environ.get("KLAUZA_HOME") or user_data_path("klauza", appauthor=False)).expanduser().resolve()
try:
    HOME.mkdir(parents=True, exist_ok=True, mode=0o700)
except OSError as error:
    sys.exit(f"Klauza cannot keep its data in {HOME}: {error.strerror}. Set KLAUZA_HOME to another folder.")


def secret_key() -> str:
    path = HOME / "secret-key"
    with FileLock(HOME / "setup.lock"):
        if not path.exists() or not path.stat().st_size:
            path.touch(mode=0o600)
            path.write_text(secrets.token_urlsafe(50), encoding="ascii")
        return path.read_text(encoding="ascii")


def compiled_translations() -> Path:
    """Merge the Russian catalogues into the one file that Django reads, so that no gettext tools are needed."""
    sources = sorted((Path(__file__).parent / "locale" / "ru").glob("*.po"))
    digest = blake2b(b"".join(source.read_bytes() for source in sources), digest_size=8).hexdigest()
    folder = HOME / "locale" / digest
    target = folder / "ru" / "LC_MESSAGES" / "django.mo"
    if not target.exists():
        import polib

        merged = polib.POFile()
        merged.metadata = {
            "Content-Type": "text/plain; charset=UTF-8",
            "Plural-Forms": "nplurals=3; plural=n%10==1 && n%100!=11 ? 0 : "
            "n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20) ? 1 : 2;",
        }
        merged.extend({e.msgid_with_context: e for source in sources for e in polib.pofile(str(source))}.values())
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(secrets.token_hex(8))
        merged.save_as_mofile(str(draft))
        with FileLock(HOME / "setup.lock"):  # Windows cannot replace a file that another process is reading
            if not target.exists():
                draft.replace(target)
        draft.unlink(missing_ok=True)
    return folder
