"""Bytes to text, for every reader and for the crawler."""

import re

from pagekin.core.errors import InputError

# The fewer there are to choose from, the surer the choice on a short file.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("gb18030", "big5hkscs", "cp932", "cp949", "cp1252"),
)
_BLOCK_BYTES, _FIRST_BLOCKS = 16, 4
_BLOCKS = 26  # enough to tell by, and few enough that damage among them is rare
_ASCII = bytes(range(128))
_DAMAGED_SHARE = 0.25  # of the bytes beyond ASCII; far more of any other encoding's are invalid as UTF-8
_CLUSTER = re.compile(rb"(?:([\x80-\xff])(?!\1)){3,}")  # Western accents and signs stand alone or in pairs


def decode_response(body: bytes, content_type: str) -> tuple[str, str]:
    """The text and encoding of an HTTP response, as a browser finds them: by BOM, header, then meta tag."""
    from w3lib.encoding import html_to_unicode

    encoding, text = html_to_unicode(content_type, body)
    return text, encoding


def decode_file(body: bytes) -> tuple[str, str]:
    """The text and encoding of a saved file, whose meta tag an editor may have left out of date."""
    encoding = encoding_of(body)
    return body.decode(encoding, "replace").lstrip("\ufeff"), encoding


def encoding_of(body: bytes) -> str:
    """The name of the codec that reads a file, or its first part. Raises InputError if none fits."""
    import chardet

    sample = _sample(body)
    beyond_ascii, mended = sample.translate(None, _ASCII), sample.decode("utf-8", "ignore").encode()
    # One damaged byte makes chardet rule out the true encoding, and settle for one that takes any bytes.
    if len(sample) - len(mended) <= _DAMAGED_SHARE * len(beyond_ascii):
        sample = mended
    found = chardet.detect(sample, include_encodings=_ENCODINGS, compat_names=False)["encoding"]
    if (
        found == "cp1252"
        and b"\0" not in body
        and 2 * len(_CLUSTER.sub(b"", sample).translate(None, _ASCII)) < len(beyond_ascii)
    ):
        raise InputError("Its encoding cannot be told. Save it as UTF-8, or name it with --encoding.")
    return found or "utf-8"


def _sample(body: bytes) -> bytes:
    """The opening, and the first blocks with bytes beyond ASCII, which markup would otherwise drown."""
    import numpy as np

    words = np.frombuffer(body + bytes(-len(body) % _BLOCK_BYTES), np.uint64).reshape(-1, 2)
    kept = (words[:, 0] | words[:, 1]) & np.uint64(0x8080808080808080) > 0
    kept[1:] |= kept[:-1].copy()  # a character may end in the next block
    kept[:_FIRST_BLOCKS] = True
    return b"".join(
        body[start : start + _BLOCK_BYTES]
        for start in (np.flatnonzero(kept)[:_BLOCKS] * _BLOCK_BYTES).tolist()
    )
