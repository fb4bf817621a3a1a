from django.test import Client

from competition.models import User
from tests import world
from tests.calls import Calls


def test_a_token_is_shown_once_and_can_be_revoked(db):
    owner = Calls("student1")
    made = owner.post("/tokens/", {"name": "Laptop"}, expect=201)
    laptop = Client(headers={"Authorization": f"Bearer {made['token']}"})
    assert laptop.get("/api/v1/me/").json()["username"] == "student1"
    assert made["token"] not in str(owner.get("/tokens/"))

    Calls("student2").send("DELETE", f"/tokens/{made['id']}/", expect=404)
    owner.send("DELETE", f"/tokens/{made['id']}/", expect=204)
    assert laptop.get("/api/v1/me/").status_code == 401

    owner.send("DELETE", "/me/?confirm=student1", expect=204)
    owner.get("/me/", expect=401)


def test_the_administrator_manages_people(contest):
    admin = Calls("admin")
    admin.get("/people/", expect=403)
    admin.send("PUT", f"/people/{admin.user.pk}/organizer/", {"organizer": True}, expect=403)
    User.objects.filter(username="admin").update(is_superuser=True)

    added = admin.form("/people/", username="teacher1", expect=201)
    at = f"/people/{added['id']}"
    assert not added["organizer"]
    assert admin.send("PUT", f"{at}/organizer/", {"organizer": True})["organizer"]
    assert [found["id"] for found in admin.get("/people/?q=teach")["results"]] == [added["id"]]
    assert "teacher1" in world.browser().get(admin.post(f"{at}/reset-link/")["link"]).text
    admin.send("DELETE", f"{at}/?confirm=teacher1", expect=204)

    admin.get("", expect=404)
    assert admin.post("take-over/")["role"] == "organizer"
