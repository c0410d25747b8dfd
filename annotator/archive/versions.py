"""Restoring model versions and their files."""

import json
import re
import shutil
from collections import defaultdict
from zipfile import ZipFile

import numpy as np

from annotator import model_files
from annotator.archive import layout
from annotator.archive.reading import LONGEST_ROW, Archive, Ids, Row, require, whole
from annotator.models import ModelVersion, Project
from annotator.scoring import evaluation
from mlcore.bert import encoders
from mlcore.model import MODELS, checked_settings
from mlcore.problem import Problem

REVISION = re.compile(r"[0-9a-f]{1,128}")


class Versions:
    def __init__(self, archive: Archive, project: Project, labels: Ids) -> None:
        self.archive, self.project, self.labels = archive, project, labels
        self.ids = Ids()
        self.refused: set[str] = set()  # encoders in folders that this server does not allow

    def store(self, units: Ids) -> None:
        """A version's row comes before its files, so that erasing the project finds them."""
        files = defaultdict(list)
        for member in self.archive.zipped.namelist():
            if member.startswith("models/") and not member.endswith("/"):
                self.archive.place = "models/"
                named = layout.MODEL_FILE.fullmatch(member)
                require(named)
                if named and not layout.RECOMPUTED.fullmatch(named[2]):
                    files[int(named[1])].append(named[2])
        for row in self.archive.rows(layout.VERSIONS):
            self.archive.place = layout.VERSIONS.file
            version = self._version(row)
            self.ids.expect(row["id"])
            self.ids.new.append(version.pk)
            usable = not row["pruned"] and self._unpack(version, row["id"], files[row["id"]], units)
            if usable:
                model_files.flush(version.folder)
            else:
                shutil.rmtree(version.folder, ignore_errors=True)
            state = {"pruned": not usable, "in_use": usable and row["in_use"], "created": row["created"]}
            ModelVersion.objects.filter(pk=version.pk).update(**state)

    def link(self, answers: Ids) -> None:
        """Give the snapshots the new ids of answers and of other versions."""
        self.archive.place = layout.VERSIONS.file
        for pk in self.ids.new:
            version = ModelVersion.objects.only("snapshot").get(pk=pk)
            version.snapshot["last_answer"] = answers.up_to(version.snapshot["last_answer"])
            if rival := version.snapshot.get("beaten_by"):
                rival["version"] = self.ids[rival["version"]]
            version.save(update_fields=["snapshot"])

    def asked(self, kind: str, settings: Row) -> Row:
        """Settings that training will use."""
        require(kind in MODELS)
        checked_settings(kind, settings)
        return settings if self._allowed(settings) else {k: v for k, v in settings.items() if k != "encoder"}

    def _version(self, row: Row) -> ModelVersion:
        snapshot = {name: value for name, value in row["snapshot"].items() if name != "pool_revision"}
        for name in ("last_answer", "train", "test", "next_after"):
            whole(snapshot[name])
        require(type(snapshot["digest"]) is str and type(row["scores"] or {}) is dict)
        return ModelVersion.objects.create(
            project=self.project,
            **{name: row[name] for name in layout.VERSIONS.plain} | {"in_use": False},
            label_ids=[self.labels[label] for label in row["label_ids"]],
            settings=dict(row["settings"]),
            libraries=dict(row["libraries"]),
            snapshot=snapshot | {"asked": self.asked(row["kind"], snapshot.get("asked", {}))},
            scores=row["scores"],
        )

    def _unpack(self, version: ModelVersion, old_id: int, names: list[str], units: Ids) -> bool:
        """False if the model may not be loaded here."""
        version.folder.mkdir(parents=True)
        for name in names:
            member = self.archive.place = f"models/{old_id}/{name}"
            require(not name.endswith(".json") or self.archive.zipped.getinfo(member).file_size <= LONGEST_ROW)
            with self.archive.zipped.open(member) as source, (version.folder / name).open("wb") as copy:
                shutil.copyfileobj(source, copy)
            if name.endswith(".npz"):
                with ZipFile(version.folder / name) as arrays:
                    self.archive.count_unpacked(arrays)
        self.archive.place = f"models/{old_id}/"
        require("model.json" in names)
        about = json.loads((version.folder / "model.json").read_bytes())
        require(about["kind"] == version.kind and len(about["scheme"]["labels"]) == len(version.label_ids))
        if scored := evaluation(version):
            scored.unit_ids = np.array([units.get(unit) or 0 for unit in scored.unit_ids.tolist()], dtype=np.int64)
            np.savez(version.folder / "evaluation.npz", **vars(scored))
        return self._allowed(about["settings"]) and self._allowed(version.settings)

    def _allowed(self, settings: Row) -> bool:
        """Loading a model opens whatever folder its settings name."""
        if "encoder" not in settings:
            return True
        require(REVISION.fullmatch(settings.get("revision", "0")))
        try:
            encoders.check_allowed(settings["encoder"])
        except Problem:
            self.refused.add(settings["encoder"])
            return False
        return True
