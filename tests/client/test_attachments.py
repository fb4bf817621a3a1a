import re

from tests.client.test_cli import definition  # noqa: F401

# ruff: noqa: F811


def test_a_held_file_is_named_listed_and_released(definition, run):
    slug = definition.parent.name
    (definition.parent / "Words.rds").write_bytes(b"X\n\0\0\0\3")
    settings = re.sub(
        r"(?m)^files = .*", 'files = ["Words.rds"]', definition.read_text("utf-8-sig")
    )
    definition.write_text(settings, "utf-8")

    assert "Words.rds is held. It is of a kind that is not opened." in run("create", definition)
    assert "1 unopened file (.rds)" in run("attachments", slug)
    assert "Released Words.rds." in run("release", slug, "Words.rds", "--reason", "A vocabulary")
    assert [file["status"] for file in run("attachments", slug, "--json")] == ["released"]
