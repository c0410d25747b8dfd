import pytest

from tests.mlcore.bert.tiny import build_encoder


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """The folder of a tiny BERT."""
    folder = tmp_path_factory.mktemp("tiny")
    build_encoder(folder)
    return str(folder)


@pytest.fixture(autouse=True)
def cache(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("KLAUZA_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("KLAUZA_ENCODERS", str(tmp_path_factory.getbasetemp()))
    return tmp_path / "cache"
