"""Undoes the compression of an HTTP body. aiohttp and warcio take a cut body for a whole one."""

import zlib

from pagekin.core.errors import InputError

ACCEPTED = "gzip, deflate, br"


def decompress(body: bytes, encoding: str, limit: int) -> bytes:
    """The plain body, cut just past `limit` bytes. Raises InputError if it is damaged or cut short."""
    encoding = encoding.strip().lower()
    if not body or encoding not in _DECOMPRESSORS:
        return body
    plain, is_whole = _DECOMPRESSORS[encoding](body, limit + 1)
    if not is_whole and max(len(plain), len(body)) <= limit:
        raise InputError(f"Its {encoding} content is damaged or cut short. Fetch the page again.")
    return plain


def _zlib(body: bytes, room: int) -> tuple[bytes, bool]:
    """gzip in any number of members, or deflate, which servers send with or without zlib's header."""
    has_header = body.startswith(b"\x1f\x8b") or (body[0] & 15 == 8 and int.from_bytes(body[:2]) % 31 == 0)
    window = zlib.MAX_WBITS | 32 if has_header else -zlib.MAX_WBITS
    plain, position, inflater = bytearray(), 0, zlib.decompressobj(window)
    while position < len(body) and len(plain) < room:
        if inflater.eof:
            if not body.startswith(b"\x1f\x8b", position):
                break
            inflater = zlib.decompressobj(window)
        piece = body[position : position + 4096]
        try:
            plain += inflater.decompress(piece, room - len(plain))
        except zlib.error:
            return b"", False
        position += len(piece) - len(inflater.unused_data)
    return bytes(plain), inflater.eof


def _brotli(body: bytes, room: int) -> tuple[bytes, bool]:
    import brotlicffi

    decompressor = brotlicffi.Decompressor()
    try:
        return decompressor.decompress(body, output_buffer_limit=room), decompressor.is_finished()
    except brotlicffi.error:
        return b"", False


_DECOMPRESSORS = {"gzip": _zlib, "x-gzip": _zlib, "deflate": _zlib, "br": _brotli}
