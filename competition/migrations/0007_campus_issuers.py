"""0.2.0 knew a campus login by its subject alone."""

import hashlib
from typing import Any

from django.db import migrations


def tie_logins_to_issuers(apps: Any, editor: Any) -> None:
    logins = apps.get_model("socialaccount", "SocialAccount").objects.using(editor.connection.alias)
    for pk, subject, answer in list(logins.values_list("pk", "uid", "extra_data")):
        issuer = answer.get("id_token", {}).get("iss", "")
        logins.filter(pk=pk).update(uid=hashlib.sha256(f"{issuer} {subject}".encode()).hexdigest())


class Migration(migrations.Migration):
    dependencies = [
        ("competition", "0006_stored_programs"),
        ("socialaccount", "0006_alter_socialaccount_extra_data"),
    ]

    operations = [migrations.RunPython(tie_logins_to_issuers)]
