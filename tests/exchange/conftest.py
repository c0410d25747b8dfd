from tests.files.conftest import exported, load, read, write

__all__ = ["exported", "load", "read", "write"]
