from tests import world
from tests.calls import Calls


def test_an_assistant_comes_helps_and_goes(contest):
    organizer, assistant = Calls("organizer"), Calls("assistant")
    revoked = organizer.post("staff/invitations/", {"role": "organizer"}, expect=201)
    invitation = organizer.post("staff/invitations/", {"role": "assistant"}, expect=201)
    organizer.send("DELETE", f"staff/invitations/{revoked['id']}/", expect=204)
    assert organizer.get("staff/invitations/")["results"] == [invitation]

    assistant.post("/staff/accept/", {"token": revoked["token"]}, expect=404)
    assert assistant.post("/staff/accept/", {"token": invitation["token"]})["role"] == "assistant"
    assert [one["role"] for one in organizer.get("staff/")["results"]] == ["organizer", "assistant"]
    assistant.post("close/", expect=403)
    student = contest.join("student1").user
    link = assistant.post(f"participants/{student.pk}/reset-link/")["link"]
    assert "student1" in world.browser().get(link).text
    assistant.post(f"participants/{organizer.user.pk}/reset-link/", expect=403)

    organizer.send("DELETE", f"staff/{assistant.user.pk}/", expect=204)
    assistant.get("", expect=404)
