"""What a person does in a tab, once the page's scripts are ready for it."""

import os
from pathlib import Path

from django.conf import settings
from playwright.sync_api import expect

from tests.browser.tabs import DESKTOP, PHONE, flaws
from tests.live import wait_for
from tests.world import browser

LONGEST_POLL_MS = 20_000

expect.set_options(timeout=60_000)


def sign_in(page, url, user):
    name = settings.SESSION_COOKIE_NAME
    page.context.add_cookies(
        [{"name": name, "value": browser(user).cookies[name].value, "url": url}]
    )


def ready(element):
    """The element, once it is there and the scripts listen to it. It shows before they do."""
    element.wait_for()
    element.page.wait_for_load_state()
    expect(element.page.locator(".htmx-added, .htmx-settling")).to_have_count(0)
    return element


def press(page, name):
    ready(page.get_by_role("button", name=name, exact=True)).click()


def polled(element):
    """Hurry the page's polls until the element shows. The tab needs `page.clock.install()`."""

    def shows():
        return element.is_visible() or element.page.clock.fast_forward(LONGEST_POLL_MS)

    wait_for(shows, str(element))
    return ready(element)


def flaws_on_both_screens(page, name):
    """The page's flaws on a dark phone and on a wide light screen, which it is left on.

    With SCREENSHOTS set to a folder, it also leaves a picture of each there.
    """
    found = []
    for viewport, scheme in ((PHONE, "dark"), (DESKTOP, "light")):
        page.set_viewport_size(viewport)
        page.emulate_media(color_scheme=scheme)
        found += [f"{name}, {scheme}: {flaw}" for flaw in flaws(page)]
        if folder := os.environ.get("SCREENSHOTS"):
            # Hiding the caret leaves a style on each input, which the content policy then reports.
            picture = Path(folder, f"{name}-{scheme}.png")
            page.screenshot(path=picture, full_page=True, caret="initial")
    return found


def look(page, name):
    assert flaws_on_both_screens(page, name) == []
