"""A page that stays open, and whose forms are sent as a browser would send them."""

from bs4 import BeautifulSoup


class Tab:
    def __init__(self, client, address):
        self.client, self.address = client, address
        self.page = BeautifulSoup(client.get(address).text, "html.parser")

    def send(self, having, **typed):
        """Send the form that has a field of this name."""
        form = self.page.find(attrs={"name": having}).find_parent("form")
        return self.client.post(form.get("action", self.address), {**values(form), **typed})


def values(form):
    found = {}
    for field in form.select("input[name], textarea[name], select[name]"):
        kind, given = field.get("type"), found.setdefault(field["name"], [])
        if field.name == "select":
            given.append((field.select_one("[selected]") or field.option)["value"])
        elif field.name == "textarea":
            given.append(field.text)
        elif kind in ("checkbox", "radio"):
            given += [field.get("value", "on")] * field.has_attr("checked")
        elif kind != "file":
            given.append(field.get("value", ""))
    return found
