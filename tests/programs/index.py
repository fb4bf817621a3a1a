"""Made-up packages, for pip to install without a network."""

import io
import tarfile
import zipfile


class Index:
    """A folder of wheels, which is all that pip is set up to see."""

    def __init__(self, folder):
        self.folder = folder

    def add(self, name, version="1.0", *, needs=(), code="", files=None):
        info = f"{name}-{version}.dist-info"
        members = {
            f"{name}/__init__.py": f"VERSION = {version!r}\n{code}",
            f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
            + "".join(f"Requires-Dist: {need}\n" for need in needs),
            f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            **(files or {}),
        }
        members[f"{info}/RECORD"] = "".join(f"{member},,\n" for member in members)
        with zipfile.ZipFile(self.folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
            for member, text in members.items():
                wheel.writestr(member, text)

    def add_source(self, name, code):
        members = {
            "pyproject.toml": '[build-system]\nrequires = []\nbuild-backend = "backend"\n'
            'backend-path = ["."]\n',
            "backend.py": code,
        }
        path = self.folder / f"{name}-1.0.tar.gz"
        with tarfile.open(path, "w:gz") as source:
            for member, text in members.items():
                entry = tarfile.TarInfo(f"{name}-1.0/{member}")
                entry.size = len(text)
                source.addfile(entry, io.BytesIO(text.encode()))
        return path
