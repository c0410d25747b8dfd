"""Analysis and models for Russian text: plain Python, usable from a notebook."""
