"""Which encoders may be used, and getting their files. Light enough for the web process."""

import hashlib
import io
import json
import os
import re
from concurrent.futures import ThreadPoolExecutor, wait
from functools import lru_cache
from pathlib import Path
from threading import Event
from typing import Any, NamedTuple

from platformdirs import user_cache_path

from mlcore.model import Progress, silent
from mlcore.problem import Problem

DEFAULT = "DeepPavlov/rubert-base-cased"
MULTILINGUAL = "google-bert/bert-base-multilingual-cased"
SMALL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
SUGGESTED = {DEFAULT: 716_000_000, MULTILINGUAL: 716_000_000, SMALL: 480_000_000}  # bytes to download

FAMILIES = ("bert", "xlm-roberta")
VOCABULARIES = ("tokenizer.json", "vocab.txt")  # of each pair, the first that an encoder has is used
WEIGHTS = ("model.safetensors", "pytorch_model.bin")
HUB_NAME = re.compile(r"\w[\w.-]{0,95}(/\w[\w.-]{0,95})?", re.ASCII)


class Source(NamedTuple):
    folder: Path
    revision: str  # the hub's commit, or a digest of a folder's files


def failure(name: str, reason: Problem) -> Problem:
    return Problem(
        "The encoder {encoder} cannot be used. {reason} Other encoders: {others}.",
        encoder=name,
        reason=reason,
        others=", ".join(other for other in SUGGESTED if other != name),
    )


def failed_encoder(error: dict[str, Any] | None) -> str | None:
    """The encoder that a job's stored error blames, if it is a `failure`."""
    values = (error or {}).get("values", {})
    return values.get("encoder") if "others" in values else None


def cache_folder() -> Path:
    return Path(os.environ.get("KLAUZA_CACHE") or user_cache_path("klauza"))


def allow(name: str) -> str:
    """Accept what the administrator typed. A folder stays allowed, so that workers can retrain on it."""
    if not Path(name).is_dir():
        return name
    folder = Path(name).resolve()
    _permit(folder).parent.mkdir(parents=True, exist_ok=True)
    _permit(folder).write_text(str(folder), encoding="utf-8")
    return str(folder)


def check_allowed(name: str) -> None:
    """Refuse what is neither a hub name nor an allowed folder, without telling whether such a folder exists."""
    if HUB_NAME.fullmatch(name):
        return
    roots = [Path(root).resolve() for root in os.environ.get("KLAUZA_ENCODERS", "").split(os.pathsep) if root]
    folder = Path(name).resolve()
    if not (Path(name).is_absolute() and (any(map(folder.is_relative_to, roots)) or _permit(folder).exists())):
        reason = Problem("Give a name on the hub, or the full path of a folder that KLAUZA_ENCODERS allows.")
        raise failure(name, reason)


def download_size(name: str) -> int:
    """In bytes; 0 for a folder or a cached encoder. Asks the hub about any but the suggested ones."""
    check_allowed(name)
    if Path(name).is_absolute() or _cached(name, None):
        return 0
    if name in SUGGESTED:
        return SUGGESTED[name]
    try:
        return sum(_first_on_hub(name, choices, None)[1] for choices in (VOCABULARIES, WEIGHTS))
    except Exception as error:
        raise failure(name, _reason(error)) from error


def fetch(name: str, revision: str | None = None, progress: Progress = silent) -> Source:
    """The encoder's files, downloaded if need be. What is cached is used without asking the hub."""
    try:
        if Path(name).is_absolute():
            return _in_folder(Path(name), revision)
        folder = _cached(name, revision) or _download(name, revision, progress)
        return Source(folder, folder.name)
    except Problem as reason:
        raise failure(name, reason) from reason


def first_in(folder: Path, choices: tuple[str, ...]) -> Path | None:
    return next((folder / file for file in choices if (folder / file).is_file()), None)


def read_config(folder: Path) -> dict[str, Any]:
    try:
        config = dict(json.loads((folder / "config.json").read_text(encoding="utf-8")))
    except (OSError, ValueError, TypeError) as error:
        raise Problem("It has no readable {files}.", files="config.json") from error
    if config.get("model_type") not in FAMILIES:
        raise Problem("Its type is “{kind}”; only BERT and XLM-R are supported.", kind=config.get("model_type"))
    standard = {"hidden_act": "gelu", "position_embedding_type": "absolute", "is_decoder": False, "auto_map": None}
    for setting, usual in standard.items():
        if config.get(setting, usual) != usual:
            raise Problem("It departs from the standard architecture in “{setting}”.", setting=setting)
    return config


def _permit(folder: Path) -> Path:
    return cache_folder() / "allowed-encoders" / hashlib.sha256(os.fsencode(folder)).hexdigest()


def _in_folder(folder: Path, revision: str | None) -> Source:
    files = []
    for choices in (("config.json",), VOCABULARIES, WEIGHTS):
        if not (file := first_in(folder, choices)):
            raise Problem("It has no readable {files}.", files=" / ".join(choices))
        files.append((file, file.stat().st_mtime_ns))
    digest = _digest(tuple(files))
    if revision not in (None, digest):
        raise Problem("Its files have changed since the model was trained. Restore them, or train again.")
    return Source(folder, digest)


@lru_cache
def _digest(files: tuple[tuple[Path, int], ...]) -> str:
    digest = hashlib.sha256()
    for file, _changed in files:
        with file.open("rb") as content:
            digest.update(hashlib.file_digest(content, "sha256").digest())
    return digest.hexdigest()[:40]


def _cached(name: str, revision: str | None) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    try:
        config = try_to_load_from_cache(name, "config.json", revision=revision)
    except ValueError:  # not a name that the hub accepts; the download will say so
        return None
    if not isinstance(config, str):
        return None
    folder = Path(config).parent
    return folder if first_in(folder, VOCABULARIES) and first_in(folder, WEIGHTS) else None


def _first_on_hub(name: str, choices: tuple[str, ...], revision: str | None) -> tuple[str, int]:
    from huggingface_hub import get_hf_file_metadata, hf_hub_url
    from huggingface_hub.errors import EntryNotFoundError

    for file in choices:
        try:
            return file, get_hf_file_metadata(hf_hub_url(name, file, revision=revision)).size or 0
        except EntryNotFoundError:
            continue
    raise Problem("It has no readable {files}.", files=" / ".join(choices))


def _download(name: str, revision: str | None, progress: Progress) -> Path:
    """In a thread, so that a hub that does not answer cannot hold up Cancel."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError
    from tqdm import tqdm

    bars: list[tqdm] = []
    abandoned = Event()

    class Bar(tqdm):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options | {"file": io.StringIO(), "disable": False})
            bars.append(self)

        def update(self, n: float | None = 1) -> bool | None:
            if abandoned.is_set():
                raise InterruptedError
            return super().update(n)

    def get_files() -> Path:
        folder = Path(hf_hub_download(name, "config.json", revision=revision, tqdm_class=Bar)).parent
        read_config(folder)
        vocabulary, weights = (_first_on_hub(name, choices, folder.name)[0] for choices in (VOCABULARIES, WEIGHTS))
        for file in ["tokenizer_config.json"] * (vocabulary == "vocab.txt") + [vocabulary, weights]:
            try:
                hf_hub_download(name, file, revision=folder.name, tqdm_class=Bar)
            except EntryNotFoundError as error:
                if file != "tokenizer_config.json" or isinstance(error, FileNotFoundError):
                    raise
        return folder

    pool = ThreadPoolExecutor(1)
    download = pool.submit(get_files)
    try:
        while not wait([download], timeout=0.2).done:
            largest = max(bars, key=lambda bar: bar.total or 0, default=None)
            got, size = (int(largest.n), int(largest.total or 0)) if largest is not None else (0, 0)
            progress(0, stage="download", downloaded=got, download_size=size)
    finally:
        abandoned.set()
        pool.shutdown(wait=False)
    try:
        return download.result()
    except Exception as error:
        raise _reason(error) from error


def _reason(error: BaseException) -> Problem:
    """The hub's client wraps its errors, and its transports share no base class."""
    if isinstance(error, Problem):
        return error
    while error.__cause__ and not hasattr(error, "response"):
        error = error.__cause__
    status = getattr(getattr(error, "response", None), "status_code", None)
    if status in (401, 403, 404):
        return Problem(
            "The hub answered {status}: the name is wrong, or the model is closed to this server.", status=status
        )
    return Problem(
        "The download failed ({error}). Check the connection and the free disk space.",
        error=status or str(error)[:200] or type(error).__name__,
    )
