import signal
import subprocess
import sys
import threading
from typing import Any

from django.conf import settings
from django.core.management import call_command
from django.core.management.base import BaseCommand, CommandParser

from competition.actions import accounts


class Command(BaseCommand):
    help = "Run the web server, the workers and the sweeper together."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--demo", action="store_true", help="add the demo competitions")

    def handle(self, *, host: str, port: int, demo: bool, **options: Any) -> None:
        call_command("migrate", verbosity=0)
        settings.BROKER_DIR.mkdir(exist_ok=True)
        parts = [
            ["web", "--host", host, "--port", str(port)],
            ["worker", "live"],
            ["worker", "bulk"],
            ["sweeper"],
        ]
        running = [subprocess.Popen([sys.executable, "-m", "competition", *p]) for p in parts]
        if token := accounts.setup_token():
            print(f"Create the administrator: http://{host}:{port}/setup/{token}/", flush=True)
        stopping = threading.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: stopping.set())
        stopping.wait()
        for process in running:
            process.terminate()
        for process in running:
            process.wait()
