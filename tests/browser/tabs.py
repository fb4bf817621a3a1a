"""A browser tab that notices what a person would: errors, foreign requests, a page too wide."""

from contextlib import contextmanager

from axe_playwright_python.sync_playwright import Axe

DESKTOP = {"width": 1280, "height": 800}
PHONE = {"width": 360, "height": 740}


@contextmanager
def tab(chromium, url, *, viewport=DESKTOP, **options):
    """A fresh profile at the server. Leaving fails on a script error or a blocked resource."""
    context = chromium.new_context(base_url=url, viewport=viewport, **options)
    page, faults = context.new_page(), []
    page.set_default_timeout(60_000)
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("console", lambda m: "Content Security" in m.text and faults.append(m.text))
    page.on("request", lambda r: r.url.startswith((url, "data:")) or faults.append(r.url))
    page.on("response", lambda r: r.status >= 500 and faults.append(f"{r.status} {r.url}"))
    page.on("dialog", lambda dialog: dialog.accept())
    try:
        yield page
    finally:
        context.close()
    assert faults == []


def drop(page, name, text):
    """Drag a file onto the page's drop zone."""
    carried = page.evaluate_handle(
        """([name, text]) => {
            const carried = new DataTransfer();
            carried.items.add(new File([text], name));
            return carried;
        }""",
        [name, text],
    )
    page.dispatch_event(".dropzone", "drop", {"dataTransfer": carried})


def flaws(page):
    """What is wrong with the page as it stands: serious axe findings, and sideways scrolling."""
    options = {"reporter": "no-passes", "preload": False}
    axe = Axe("") if page.evaluate("'axe' in window") else Axe()
    found = [
        f"{violation['id']}: {violation['nodes'][0]['html'][:120]}"
        for violation in axe.run(page, options=options).response["violations"]
        if violation["impact"] in ("serious", "critical")
    ]
    if page.evaluate("document.documentElement.scrollWidth > window.innerWidth"):
        found.append("wider than the screen")
    return found
