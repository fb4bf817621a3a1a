"""The names under which a server can be reached."""

import ipaddress
import socket

import psutil


def names(listener: socket.socket) -> list[str]:
    """Host names and IP addresses in URL form. The first is the one to show to people."""
    bound = ipaddress.ip_address(listener.getsockname()[0])
    if bound.is_loopback:
        return [_in_url(str(bound))]
    addresses = [str(bound)]
    if bound.is_unspecified:
        addresses = [
            entry.address.partition("%")[0]
            for entries in psutil.net_if_addrs().values()
            for entry in entries
            if entry.family == listener.family
        ]
        addresses.sort(key=lambda address: ipaddress.ip_address(address).is_loopback)
        addresses.append(str(bound))
    machine = socket.gethostname()
    return [*map(_in_url, addresses), machine, f"{machine}.local", socket.getfqdn()]


def _in_url(address: str) -> str:
    return f"[{address}]" if ":" in address else address
