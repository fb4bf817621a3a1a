"""What a server says as it starts."""

from competition.accounts.actions import accounts


def text(address: str) -> str:
    said = [f"Shakeup is at {address}/"]
    if token := accounts.setup_token():
        said.append(f"Create the administrator, once, at {address}/setup/{token}/")
    return "\n".join(said)
