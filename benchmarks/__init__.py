"""Measurements of quality and speed, each beside a baseline: `python -m benchmarks.NAME DATA_FOLDER`."""
