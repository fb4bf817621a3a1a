"""The lines that a server prints as it starts."""

from competition.accounts.actions import accounts


def text(address: str) -> str:
    lines = [f"Shakeup is at {address}/"]
    if token := accounts.setup_token():
        lines.append(f"Create the administrator, once, at {address}/setup/{token}/")
    return "\n".join(lines)
