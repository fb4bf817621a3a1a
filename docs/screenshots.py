"""Remake the pictures in docs/images from the demo: `make screenshots`."""

import shutil
import tempfile
from pathlib import Path

import requests
from playwright.sync_api import sync_playwright

from tests.live import Server, wait_for

IMAGES = Path(__file__).parent / "images"
# Each picture's page, and how much of it to show.
PICTURES = {
    "private-board": ("/c/overfitting/leaderboard/private/", 960),
    "debrief": ("/c/overfitting/debrief/", 1090),
}


def take(url):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name, (address, height) in PICTURES.items():
            page = browser.new_page(viewport={"width": 1180, "height": height}, timezone_id="UTC")
            page.goto(url + address, wait_until="networkidle")
            page.screenshot(path=IMAGES / f"{name}.png")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        server = Server(folder).start("--demo")
        try:
            chart = f"{server.url}/c/overfitting/debrief/files/shake-up.svg"
            wait_for(lambda: requests.get(chart, timeout=30).ok, "the debrief")
            take(server.url)
        finally:
            server.stop()
