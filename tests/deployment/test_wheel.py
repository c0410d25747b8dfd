import subprocess
from pathlib import Path
from zipfile import ZipFile

from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[2]
PACKAGES, ASSETS = ["klauza", "annotator", "analysis", "mlcore"], ["templates", "static"]


def tracked(folders):
    return subprocess.check_output(["git", "ls-files", "-z", *folders], cwd=ROOT, encoding="utf-8").split("\0")[:-1]


def test_the_wheel_holds_every_file_of_the_product(tmp_path):
    needed = {*tracked(PACKAGES), *(f"klauza/{name}" for name in tracked(ASSETS))}
    assert {"mlcore/style/table/weights.npz", "klauza/locale/ru/core.po", "klauza/static/css/base.css"} <= needed
    (built,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with ZipFile(built) as wheel:
        assert needed - set(wheel.namelist()) == set()


def test_the_image_is_built_from_all_that_the_wheel_needs():
    let_in = {line[1:] for line in (ROOT / ".dockerignore").read_text().splitlines() if line.startswith("!")}
    assert {*PACKAGES, *ASSETS, "pyproject.toml", "requirements*.txt", "README.md"} <= let_in
