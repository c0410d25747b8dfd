from benchmarks.server import Server, eventually

__all__ = ["ADMIN", "PASSWORD", "Server", "eventually"]

ADMIN, PASSWORD = "admin", "три орешка для золушки"
