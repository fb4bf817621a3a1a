"""The source of the `shakeup` client, as an archive that pip installs."""

import io
import zipfile
from functools import cache

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import FileResponse, HttpRequest
from django.urls import path
from django.views.decorators.http import require_safe

CONTENTS = ("pyproject.toml", "src/shakeup/*.py", "src/shakeup/py.typed")


@cache
def _archive() -> bytes:
    # Inside the package in a wheel, beside it in a checkout.
    packaged = settings.PACKAGE / "client"
    root = packaged if packaged.is_dir() else settings.PACKAGE.parent / "client"
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in sorted(file for pattern in CONTENTS for file in root.glob(pattern)):
            archive.writestr(f"shakeup/{file.relative_to(root).as_posix()}", file.read_bytes())
    return content.getvalue()


@login_not_required
@require_safe
def client_zip(request: HttpRequest) -> FileResponse:
    return FileResponse(io.BytesIO(_archive()), as_attachment=True, filename="client.zip")


urlpatterns = [path("client.zip", client_zip, name="client_zip")]
