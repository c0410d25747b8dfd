"""The frozen layers, and their output kept on disk for retraining and rescoring.

A window's output is one file, put in place by a rename, so processes need no lock and a kill leaves no half entry.
"""

import hashlib
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

import numpy as np
import torch
from torch import Tensor

from mlcore.bert.encoders import cache_folder
from mlcore.bert.network import Encoder, by_window
from mlcore.bert.windows import Window

GIGABYTES = 4.0  # unless KLAUZA_CACHE_GB says otherwise
SLACK = 0.05  # the share of the limit that a process writes between two trimmings


class Frozen:
    def __init__(self, encoder: Encoder, depth: int) -> None:
        self.encoder, self.depth = encoder, depth
        self.folder = cache_folder() / "frozen-layers"
        self.limit = float(os.environ.get("KLAUZA_CACHE_GB", GIGABYTES)) * 1e9
        self.room = 0.0

    @torch.no_grad()
    def output(self, pack: Sequence[Window], keep: bool = True) -> Tensor:
        """Tokens × width. It passes through fp16 whether stored or not, so the cache changes no result."""
        found = [self._read(window) for window in pack]
        if missing := [window for window, known in zip(pack, found, strict=True) if known is None]:
            x = self.encoder.embed(missing)
            for number in range(self.depth):
                x = self.encoder.run(self.encoder.layer(number), x, missing)
            fresh = by_window(x.half().cpu(), missing)
            if keep:
                for window, output in zip(missing, fresh, strict=True):
                    self._write(window, output)
            rest = iter(fresh)
            found = [next(rest) if known is None else known for known in found]
        return torch.cat([output for output in found if output is not None]).to(self.encoder.device).float()

    def has(self, window: Window) -> bool:
        return self._file(window).exists()

    def _file(self, window: Window) -> Path:
        about = f"{self.encoder.revision} {self.encoder.dtype} {self.depth} ".encode()
        key = hashlib.blake2b(about + window.ids.tobytes(), digest_size=16).hexdigest()
        return self.folder / key[:2] / key[2:]

    def _read(self, window: Window) -> Tensor | None:
        file = self._file(window)
        try:
            output = np.fromfile(file, dtype=np.float16).reshape(len(window.ids), self.encoder.width)
            os.utime(file)
        except (OSError, ValueError):  # never stored, trimmed meanwhile, or cut short by a power failure
            return None
        return torch.from_numpy(output)

    def _write(self, window: Window, output: Tensor) -> None:
        if output.nbytes > self.limit * SLACK:
            return
        if output.nbytes > self.room:
            self._trim()
        self.room -= output.nbytes
        file = self._file(window)
        draft = file.with_name(uuid4().hex)  # one that a kill leaves behind is trimmed like any old entry
        with suppress(OSError):  # a full disk costs only time
            file.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(output.numpy().tobytes())
            draft.replace(file)

    def _trim(self) -> None:
        """Drop the entries that were used longest ago, until there is room for the next stretch of writing."""
        entries = []
        for file in self.folder.glob("*/*"):
            with suppress(OSError):
                about = file.stat()
                entries.append((about.st_mtime_ns, about.st_size, str(file)))
        self.room = self.limit * SLACK
        excess = sum(size for _, size, _ in entries) + self.room - self.limit
        for _, size, name in sorted(entries):
            if excess <= 0:
                break
            with suppress(OSError):
                Path(name).unlink()
            excess -= size
