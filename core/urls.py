"""URLs as ids, as sites, and as people paste them. No function here raises."""

import re
import string
from urllib.parse import quote, unquote_to_bytes

_DEFAULT_PORTS = {"http": "80", "https": "443"}
_UNRESERVED = frozenset(string.ascii_letters + string.digits + "-._~")

_WEB_URL = re.compile(r"https?://[^\s/?#]", re.IGNORECASE | re.ASCII)
_PARTS = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*)://([^/?#]*)([^?#]*)(?:\?([^#]*))?")
_SCHEME_AND_REST = re.compile(r"\A(?:([A-Za-z][A-Za-z0-9+.-]*+):)?(.*)", re.DOTALL)
_HOST_AND_PORT = re.compile(r"(.*?)(?::([0-9]*))?", re.DOTALL)
_ESCAPE_OR_UNSAFE = re.compile(r"%[0-9A-Fa-f]{2}|%|[^A-Za-z0-9\-._~!$&'()*+,;=:@/?\[\]%]+")
# Most links are this simple, and need no normalising.
_PLAIN_URL = re.compile(r"https?://(?:www\.)?+([a-z0-9.-]++(?:/[\w~-][\w.~-]*+)*+)/?", re.ASCII)
_LONGEST_HOST = 253


def is_url(text: str) -> bool:
    """Whether the text starts as an http or https URL does."""
    return _WEB_URL.match(text) is not None


def normalise_url(url: str) -> str:
    """The one spelling of a URL that serves as an id. Text that is no URL is only trimmed."""
    url = url.strip()
    parts = _PARTS.match(url)
    if parts is None:
        return url
    scheme = parts[1].lower()
    user, host, port = _split_authority(parts[2])
    port = "" if port in ("", _DEFAULT_PORTS.get(scheme)) else ":" + port
    path = _without_dot_segments(_escaped(parts[3])) or "/"
    query = "?" + _escaped(parts[4]) if parts[4] else ""
    return f"{scheme}://{user}{host}{port}{path}{query}"


def join_url(base: str, address: str) -> str:
    """Resolves an address as RFC 3986 does. `urljoin` would turn `/a//b/` into another page, `/a/b/`."""
    parts, (scheme, rest) = _PARTS.match(base), _SCHEME_AND_REST.findall(address)[0]
    if parts is None or (scheme and scheme.lower() != parts[1].lower()):
        base, parts = address, _PARTS.match(address)
    elif rest.startswith("//"):
        base = f"{parts[1]}:{rest}"
        parts = _PARTS.match(base)
    else:
        if not rest.startswith("/"):
            is_same_path = rest[:1] in ("", "?", "#")
            lead = parts[3] if is_same_path else parts[3].rpartition("/")[0] + "/"
            rest = lead + ("?" + parts[4] if parts[4] and rest[:1] in ("", "#") else "") + rest
        base = f"{parts[1]}://{parts[2]}{rest}"
        parts = _PARTS.match(base)
    if parts is None:
        return base
    return f"{parts[1].lower()}://{parts[2]}{_without_dot_segments(parts[3])}{base[parts.end(3) :]}"


def route_of(url: str) -> str:
    """The fragment, if it is of the kind by which a web app tells its pages apart, such as `#/news/1`."""
    fragment = url.strip().partition("#")[2]
    return "#" + fragment if fragment[:1] in ("/", "!") and len(fragment) > 1 else ""


def host_of(url: str) -> str:
    """The lower-case host; empty if there is none."""
    parts = _PARTS.match(url.strip())
    return _split_authority(parts[2])[1] if parts else ""


def site_of(url: str) -> str:
    """The host, with the port unless that is the scheme's default; empty if there is no host."""
    parts = _PARTS.match(url.strip())
    if parts is None:
        return ""
    _, host, port = _split_authority(parts[2])
    return host if port in ("", _DEFAULT_PORTS.get(parts[1].lower())) else f"{host}:{port}"


def site_filter(text: str) -> str:
    """A site as people name it, in the spelling of `site_filters`. A port that is written out is kept."""
    text = text.strip()
    return site_of("any://" + (text.partition("://")[2] if _PARTS.match(text) else text.lstrip("*.")))


def site_filters(site: str) -> list[str]:
    """Every filter that takes in this site: its host or a domain above it, with its port or without."""
    _, host, port = _split_authority(site)
    levels = host.split(".")
    is_address = host.startswith("[") or levels[-1].isdecimal()
    domains = [host] if is_address else [".".join(levels[n:]) for n in range(len(levels))]
    ports = [port] if port else _DEFAULT_PORTS.values()
    return [*domains, *(f"{domain}:{own}" for domain in domains for own in ports)] if host else []


def loose_url(url: str) -> str:
    """A key that is the same whatever the scheme, `www.`, anchor, last slash or escaping."""
    if plain := _PLAIN_URL.fullmatch(url):
        return plain[1]
    url = url.strip()
    if not _PARTS.match(url):
        url = "http://" + url.removeprefix("//")
    address, mark, query = normalise_url(url).partition("://")[2].partition("?")
    key = address.removeprefix("www.").rstrip("/") + mark + query.replace("+", "%20") + route_of(url)
    return unquote_to_bytes(key.encode(errors="replace")).decode(errors="backslashreplace")


def _split_authority(authority: str) -> tuple[str, str, str]:
    user, at, host = authority.rpartition("@")
    port = ""
    if ":" in host and (found := _HOST_AND_PORT.fullmatch(host)) and found[2] is not None:
        host, port = found[1], found[2].lstrip("0") or found[2][:1]
    return user + at, _ascii_host(host.lower()), port


def _ascii_host(host: str) -> str:
    # Punycode takes quadratic time, so a host too long to exist is left as it is.
    if host.isascii() or len(host) > _LONGEST_HOST:
        return host
    try:
        return host.encode("idna").decode()
    except UnicodeError:
        return host


def _escaped(part: str) -> str:
    return _ESCAPE_OR_UNSAFE.sub(_uniform_escape, part)


def _uniform_escape(found: re.Match[str]) -> str:
    # Escapes are taken a byte at a time, so that those of GBK sites survive.
    piece = found[0]
    if len(piece) == 3 and piece[0] == "%":
        character = chr(int(piece[1:], 16))
        return character if character in _UNRESERVED else piece.upper()
    return quote(piece, errors="surrogatepass")


def _without_dot_segments(path: str) -> str:
    if "/." not in path:
        return path
    segments = path.split("/")[1:]
    kept: list[str] = []
    for segment in segments:
        if segment == "..":
            del kept[-1:]
        elif segment != ".":
            kept.append(segment)
    if segments[-1] in (".", ".."):
        kept.append("")
    return "/" + "/".join(kept)
