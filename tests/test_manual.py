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


def text_of(*patterns):
    return "".join(path.read_text() for pattern in patterns for path in ROOT.glob(pattern))


def test_every_page_and_picture_is_linked_to():
    linked = {
        (page.parent / path).resolve()
        for page in PAGES
        for path in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    }

    assert {*ROOT.glob("docs/*/*.md"), *ROOT.glob("docs/images/*")} - linked == set()


def test_the_pages_that_the_source_names_are_there():
    source = text_of("competition/**/*.py", "deploy/*", "docker-compose.yml")

    named = set(re.findall(r"docs/[\w/-]+\.md", source))

    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []


def test_the_guide_uses_the_words_of_the_buttons_and_fields():
    source = text_of("competition/**/*.py", "scoring/**/*.py", "templates/**/*.html")
    product = " ".join(source.split())

    bold = re.findall(r"\*\*(.+?)\*\*", " ".join(text_of("docs/guide/*.md").split()))

    assert bold
    assert [name for names in bold for name in names.split(" → ") if name not in product] == []


def test_the_files_to_deploy_are_those_that_it_names():
    manual = "".join(page.read_text() for page in PAGES if page.name != "CHANGELOG.md")

    named = set(re.findall(r"deploy/([\w.-]*\w)", manual))

    assert named == {path.name for path in (ROOT / "deploy").iterdir()}


def test_ubuntu_gets_a_profile_that_lets_bubblewrap_make_user_namespaces():
    profile = (ROOT / "deploy/bwrap.apparmor").read_text()

    assert re.search(r"^profile \w+ /usr/bin/bwrap .*\{\s+userns,", profile, re.M)
