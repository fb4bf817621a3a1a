from tests.calls import Calls


def test_teams_merge_and_part(contest):
    Calls("organizer").send("PATCH", "", {"max_team_size": 2})
    contest.join("a", "b")
    host, guest = Calls("a"), Calls("b")
    assert host.send("PUT", "team/", {"team_name": "Pair"})["name"] == "Pair"

    declined = host.post("team/invitations/", {"team_name": "b"}, expect=201)
    guest.send("DELETE", f"team/invitations/{declined['id']}/", expect=204)
    assert host.get("team/")["invitations_sent"] == []

    invitation = host.post("team/invitations/", {"team_name": "b"}, expect=201)
    assert guest.get("team/")["invitations_received"] == [invitation]
    host.post(f"team/invitations/{invitation['id']}/accept/", expect=404)
    assert guest.post(f"team/invitations/{invitation['id']}/accept/")["members"] == ["a", "b"]
    assert guest.post("team/leave/")["members"] == ["b"]
