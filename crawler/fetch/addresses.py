"""Keeps a crawl of the public web out of the network that it runs in."""

import ipaddress
import socket
from collections.abc import Iterable
from typing import Any

from pagekin.core.urls import host_of

# An errno of our own, since only that survives when the errors of a host's several addresses are merged.
REFUSED_AS_PRIVATE = 0xFFFF
_NAT64 = ipaddress.ip_network("64:ff9b::/96")


def is_public(address: str) -> bool:
    try:
        parsed = ipaddress.ip_address(address)
    except ValueError:  # such as 127.1, which the system would accept
        return False
    if isinstance(parsed, ipaddress.IPv6Address):
        if parsed in _NAT64:
            parsed = ipaddress.IPv4Address(parsed.packed[-4:])
        elif parsed.is_site_local:
            return False
        else:
            parsed = parsed.ipv4_mapped or parsed.sixtofour or parsed
    return parsed.is_global and not (parsed.is_multicast or parsed.is_reserved)


def public_socket(address_info: Any) -> socket.socket:
    """Checks the very address about to be connected to, so that no later DNS answer can change it."""
    family, kind, protocol, _, address = address_info
    if not is_public(address[0]):
        raise OSError(REFUSED_AS_PRIVATE, f"{address[0]} is not public")
    return socket.socket(family, kind, protocol)


def addresses_of(host: str) -> list[str]:
    try:
        found = socket.getaddrinfo(host.strip("[]"), None, type=socket.SOCK_STREAM)
    except (OSError, ValueError):
        return []
    return [str(info[4][0]) for info in found]


def starts_in_public(urls: Iterable[str]) -> bool | None:
    """Whether any of the URLs has a public address. None if the first hosts have no address at all."""
    answer = None
    for tried, host in enumerate(dict.fromkeys(map(host_of, urls))):
        addresses = addresses_of(host)
        if any(map(is_public, addresses)):
            return True
        if addresses:
            answer = False
        elif answer is None and tried >= 10:  # only a proxy can resolve names here
            break
    return answer
