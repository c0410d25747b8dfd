import signal
import socket
import sys
import threading
import webbrowser
from argparse import ArgumentParser
from contextlib import nullcontext
from ipaddress import ip_address
from typing import Any

from django.conf import settings
from django.core.servers.basehttp import get_internal_wsgi_application

from annotator.accounts import needs_first_account, setup_code
from annotator.backup.presence import present
from annotator.jobs.crew import crew
from annotator.management.base import KlauzaCommand
from mlcore.problem import Problem

THREADS = 16


class Command(KlauzaCommand):
    help = "Start the web server and the workers."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--demo", action="store_true", help="add the demo projects if they are missing")
        parser.add_argument("--host", default="127.0.0.1", help="any other needs KLAUZA_URL")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument(
            "--proxy", type=ip_address, metavar="ADDRESS", help="believe the X-Forwarded-For header from this address"
        )
        parser.add_argument("--no-browser", action="store_true")
        parser.add_argument("--no-workers", action="store_true", help="they run elsewhere, as `klauza worker`")

    @present()
    def handle(
        self, host: str, port: int, proxy: Any, demo: bool, no_browser: bool, no_workers: bool, **options: Any
    ) -> None:
        if host not in ("127.0.0.1", "localhost", "::1") and not settings.PUBLIC_URL:
            raise Problem("To serve on {host}, set KLAUZA_URL to the address that people will open.", host=host)
        if demo:
            from annotator.demo import add_demo

            add_demo()
        server = web_server(host, port, proxy)
        url = (settings.PUBLIC_URL or f"http://{'localhost' if ':' in host else host}:{port}") + "/"
        if settings.PUBLIC_URL and needs_first_account():
            url += f"first-account/?code={setup_code()}"
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, signal.default_int_handler)
        with nullcontext() if no_workers else crew():
            print(f"Klauza is at {url} and keeps its data in {settings.HOME}. Ctrl+C stops it.", file=sys.stderr)
            if not no_browser:
                threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
            server.run()


def web_server(host: str, port: int, proxy: object) -> Any:
    from waitress import create_server

    try:  # waitress's own socket would share a busy port on Windows
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise Problem(
            "Cannot listen on port {port} ({error}). Choose another with --port.", port=port, error=error
        ) from error
    # The client is the header's last address, which the proxy wrote. From any other peer the header is dropped.
    trust = {"trusted_proxy": str(proxy), "trusted_proxy_headers": {"x-forwarded-for"}} if proxy else {}
    scheme = "https" if settings.HTTPS else "http"
    return create_server(
        get_internal_wsgi_application(), sockets=[listener], threads=THREADS, url_scheme=scheme, **trust
    )
