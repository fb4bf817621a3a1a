import io
import zipfile

from scoring.leaks.tags import read_tags
from tests.client.test_cli import definition  # noqa: F401
from tests.tagged import PICTURES
from tests.zips import zipped

# ruff: noqa: F811


def test_tags_hold_the_launch_until_the_client_has_them_removed(definition, people, run, tmp_path):
    slug = definition.parent.name
    files = {f"{n % 2}/{n}.jpg": PICTURES["exif"](["cat", "owl"][n % 2], n) for n in range(40)}
    (definition.parent / "pets.zip").write_bytes(zipped(files))
    definition.write_text(
        f'slug = "{slug}"\ntitle = "Pets"\ndata = "pets.zip"\ntarget = "label"\n'
        'metric = "accuracy"\ncloses_at = 2099-07-01T18:00:00\n'
    )

    assert "ImageDescription" in run("create", definition)
    assert "tag_leak" in run("launch", slug, status=1)
    assert "ImageDescription" not in run("split", slug, "--strip-tags")

    assert run("launch", slug, "--json")["state"] == "open"
    released = people[0].call("GET", f"competitions/{slug}/files/test.zip").content
    with zipfile.ZipFile(io.BytesIO(released)) as packed:
        assert [read_tags(packed.read(name)) for name in packed.namelist()] == [{}] * 16
