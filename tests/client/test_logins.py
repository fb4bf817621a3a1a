import stat

import pytest
from shakeup import ShakeupError, logins
from shakeup.logins import Login

FIRST, SECOND = Login("https://first.invalid", "one"), Login("https://second.invalid", "two")


def test_each_server_keeps_its_token_in_a_private_file():
    logins.save(FIRST)
    logins.save(SECOND)

    assert (logins.find(), logins.find("FIRST.invalid:443/c/x/")) == (SECOND, FIRST)
    assert stat.S_IMODE(logins.path().stat().st_mode) == 0o600


@pytest.mark.parametrize("other", ["http://first.invalid", "first.invalid:8443", SECOND.url])
def test_a_token_goes_to_no_other_server(other, monkeypatch):
    logins.save(FIRST)
    monkeypatch.setenv("SHAKEUP_URL", other)
    with pytest.raises(ShakeupError, match="shakeup login"):
        logins.find()

    monkeypatch.setenv("SHAKEUP_URL", FIRST.url)
    monkeypatch.setenv("SHAKEUP_TOKEN", FIRST.token)
    with pytest.raises(ShakeupError, match="shakeup login"):
        logins.find(other)


def test_a_token_without_a_server_does_not_go_to_the_saved_one(monkeypatch):
    logins.save(FIRST)
    monkeypatch.setenv("SHAKEUP_TOKEN", SECOND.token)
    with pytest.raises(ShakeupError, match="SHAKEUP_URL"):
        logins.find()


def test_a_pasted_token_is_trimmed_or_refused_without_being_shown():
    assert logins.find(FIRST.url, " one\n") == FIRST
    with pytest.raises(ShakeupError, match=r"^That is not a token"):
        logins.find(FIRST.url, "“one”")
