"""The product's settings, in a scratch home."""

import atexit
import os
import shutil
import tempfile

os.environ["KLAUZA_HOME"] = tempfile.mkdtemp(prefix="klauza-tests-")
atexit.register(shutil.rmtree, os.environ["KLAUZA_HOME"], ignore_errors=True)
# Playwright keeps an event loop in the main thread, which Django mistakes for async code.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"
# Tests run in two processes, and threads that wait for a busy core slow small models many times over.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

from klauza.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
