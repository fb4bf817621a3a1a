import io
import subprocess
import sys
import sysconfig
import venv
import zipfile

import pytest
import requests

from tests.live import ROOT, Server


def install(folder):
    """Build the wheel from the source distribution, and install it beside our dependencies."""
    subprocess.run(
        [sys.executable, "-m", "build", "--no-isolation", "--outdir", folder / "dist", ROOT],
        check=True,
        capture_output=True,
    )
    venv.create(folder / "venv", symlinks=True)
    (wheel,) = (folder / "dist").glob("*.whl")
    pip = [sys.executable, "-m", "pip", "--python", folder / "venv/bin/python"]
    subprocess.run([*pip, "install", "--no-deps", wheel], check=True, capture_output=True)
    # A path file adds the packages there, but not the checkout that a path file there points to.
    (packages,) = folder.glob("venv/lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "venv/bin/shakeup-server"


@pytest.mark.processes
def test_the_install_takes_an_earlier_wheel_where_the_newest_release_has_none(tmp_path):
    with zipfile.ZipFile(tmp_path / "cipher-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr(
            "cipher-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: cipher\nVersion: 1"
        )
        wheel.writestr("cipher-1.dist-info/WHEEL", "Wheel-Version: 1.0")
    (tmp_path / "cipher-2.tar.gz").write_text("It cannot be built here.")
    wanted = tmp_path / "requirements.txt"
    wanted.write_text((ROOT / "requirements.txt").read_text().replace("-e .", "cipher"))

    pip = [sys.executable, "-m", "pip", "install", "--dry-run", "--no-index"]
    said = subprocess.check_output([*pip, "--find-links", tmp_path, "-r", wanted], text=True)

    assert "Would install cipher-1" in said


@pytest.mark.processes
def test_the_installed_wheel_serves_the_demo_outside_the_checkout(tmp_path):
    server = Server(tmp_path / "run", command=[install(tmp_path)])
    where = "import competition, scoring; print(competition.__file__, scoring.__file__)"
    assert str(ROOT) not in server.run("shell", "-v0", "-c", where)

    try:
        server.start("--demo")
        (newcomer,) = server.people(1)
        newcomer.post("competitions/penguins/join/")
        entry = newcomer.submit("penguins", newcomer.download("penguins", "sample_submission.csv"))
        pages = [server.setup_link, f"{server.url}/static/shakeup/shakeup.css"]
        statuses = [requests.get(page, timeout=30).status_code for page in pages]
        client = zipfile.ZipFile(io.BytesIO(requests.get(f"{server.url}/client.zip").content))
    finally:
        server.stop()

    assert entry["status"] == "scored"
    assert statuses == [200, 200]
    assert any(name.endswith("shakeup/__init__.py") for name in client.namelist())
    assert server.process.returncode == 0
