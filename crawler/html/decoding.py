"""Bytes to text, for every reader and for the crawler."""

import re

from pagekin.core.errors import InputError

# The fewer there are to choose from, the surer the choice on a short file.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("gb18030", "big5hkscs", "cp932", "cp949", "cp1252"),
)
# Enough to tell by. One damaged byte in the sample rules out the true encoding, so it is no longer.
_SAMPLE = re.compile(rb"(?:[\0-\x7f]*+[\x80-\xff]){400}")
_MARKUP = re.compile(rb"[\1-\x7f]{22,}+")  # would drown the sample
_NOT_WESTERN = re.compile(rb"(?:([\x80-\xff])(?!\1)){5}")  # five accented letters or signs in a row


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

    sample = _MARKUP.sub(_shortened, start[0] if (start := _SAMPLE.match(body)) else body)
    found = chardet.detect(sample, include_encodings=_ENCODINGS, compat_names=False)["encoding"]
    if found == "cp1252" and b"\0" not in body and _NOT_WESTERN.search(body):
        raise InputError("Its encoding cannot be told. Save it as UTF-8, or name it with --encoding.")
    return found or "utf-8"


def _shortened(run: re.Match[bytes]) -> bytes:
    """It loses an even number of bytes, which keeps UTF-16 in step."""
    return run[0][:20] + run[0][len(run[0]) & ~1 :]
