"""What the manual points to is there."""

import re

from tests.live import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *(ROOT / "docs").rglob("*.md")]

def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

def test_every_link_leads_to_a_file_and_a_heading():
    links = [
        (page.parent / path if path else page, anchor)
        for page in PAGES
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text())
    ]

    assert [target for target, _ in links if not target.exists()] == []
    assert [(to.name, anchor) for to, anchor in links if anchor and anchor not in anchors(to)] == []

def test_the_files_to_deploy_are_those_that_it_names():
    manual = "".join(page.read_text() for page in PAGES if page.name != "CHANGELOG.md")

    named = set(re.findall(r"deploy/([\w.-]*\w)", manual))

    assert named == {path.name for path in (ROOT / "deploy").iterdir()}

def test_ubuntu_gets_a_profile_that_lets_bubblewrap_make_user_namespaces():
    profile = (ROOT / "deploy/bwrap.apparmor").read_text()

    assert re.search(r"^profile \w+ /usr/bin/bwrap .*\{\s+userns,", profile, re.M)
